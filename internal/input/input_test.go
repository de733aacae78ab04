package input

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestInputIsReadWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "five")
	rig.WriteFile(t, path, "12345")
	if data, err := ReadRegular(path, 5); string(data) != "12345" || err != nil {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if data, err := ReadRegular(path, 4); data != nil || !errors.Is(err, ErrTooLarge) {
		t.Errorf("a file over the limit: %q, %v", data, err)
	}
	if data, err := Read("", strings.NewReader("12345"), 4); data != nil || !errors.Is(err, ErrTooLarge) {
		t.Errorf("a stream over the limit: %q, %v", data, err)
	}
}

func TestTextComesOutAsUTF8(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "é": "é", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "\xff\xfe\xe9\x00x": "é\ufffd", "a\xe9": "a\xe9",
	} {
		if got := string(UTF8([]byte(saved))); got != want {
			t.Errorf("%q gives %q, want %q", saved, got, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestARefusalTakesLittleMoreMemoryThanTheLimit(t *testing.T) {
	const limit = 64 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read("", endless{}, limit)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || taken > limit+limit/10 {
		t.Errorf("it took %d MiB: %v", taken>>20, err)
	}
}

func TestAStreamOfManyBlocksComesOutWhole(t *testing.T) {
	text := strings.Repeat("0123456", 3*largestBlock/7)
	if data, err := Read("", iotest.HalfReader(strings.NewReader(text)), int64(len(text))); string(data) != text || err != nil {
		t.Errorf("got %d of %d bytes: %v", len(data), len(text), err)
	}
}
