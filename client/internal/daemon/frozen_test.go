package daemon

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// parse refuses a key that it does not know.
func TestFrozenSettingsAreReadWhole(t *testing.T) {
	for _, frozen := range rig.Frozen(t) {
		read := func(folder string) Saved {
			text, err := os.ReadFile(filepath.Join(frozen, folder, "config.json"))
			rig.Must(t, err)
			saved, err := parse(text)
			rig.Must(t, err)
			return saved
		}
		if pasted := read("home"); pasted.Server == "" || pasted.Token == "" || !pasted.Wait {
			t.Errorf("%s: got %+v", frozen, pasted)
		}
		if signedIn := read("signed-in"); signedIn.Expires.IsZero() || signedIn.CAFile != "/home/ana/ca.pem" {
			t.Errorf("%s: got %+v", frozen, signedIn)
		}
	}
}
