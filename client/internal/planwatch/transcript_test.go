package planwatch

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

const printedPlan = "  # a.b will be destroyed\n      Plan: a value\n\x1b[1mPlan:\x1b[0m 0 to add, 0 to change, 1 to destroy.\n"

// inPieces writes text as a terminal might deliver it, in every way that seeds
// give, and requires want each time.
func inPieces(t *testing.T, text, want string, prepare func(*transcript, *bytes.Buffer)) {
	t.Helper()
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var out bytes.Buffer
		script := &transcript{out: &out}
		prepare(script, &out)
		for rest := []byte(text); len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(1+int(seed)))
			script.write(rest[:n])
			rest = rest[n:]
		}
		if strings.HasSuffix(want, "value: ") && out.String() != want {
			t.Fatalf("seed %d: a prompt is held back:\n%q", seed, out.String())
		}
		if script.close(); out.String() != want {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, out.String(), want)
		}
	}
}

func TestFindingsGoJustBeforeThePrompt(t *testing.T) {
	prepare := func(script *transcript, out *bytes.Buffer) {
		script.beforePrompt = func() { out.WriteString("FINDINGS\n") }
	}
	const prompt = "\x1b[1mDo you want to perform these actions?\x1b[0m\n\n  Enter a value: "
	inPieces(t, printedPlan+"Done\n"+prompt, printedPlan+"Done\nFINDINGS\n"+prompt, prepare)
	for _, other := range []string{printedPlan + "Do you agree? Enter a value: ", printedPlan + "Do you", "var.name\n  Enter a value: "} {
		inPieces(t, other, other, prepare)
	}
}

func TestACheckReadsWhatWasShownWithoutItsColour(t *testing.T) {
	const want = "  # a.b will be destroyed\n      Plan: a value\nPlan: 0 to add, 0 to change, 1 to destroy.\n"
	const applying = printedPlan + "a.b: Destroying...\n"
	inPieces(t, applying, applying, func(script *transcript, _ *bytes.Buffer) {
		script.afterSummary = func() {
			if got := script.printed.text(); got != want {
				t.Fatalf("the check read %q", got)
			}
		}
	})
}

func TestOutputThatComesByteByByteIsKeptInFewBlocks(t *testing.T) {
	var kept printed
	text := strings.Repeat("      + name = 1\n", 10_000)
	for i := range len(text) {
		kept.keep([]byte{text[i]})
	}
	if kept.text() != text || len(kept.blocks) != len(text)/blockSize+1 {
		t.Errorf("%d of %d bytes were kept, in %d blocks", len(kept.text()), len(text), len(kept.blocks))
	}
}

func TestAPlanPastTheLimitIsPassedOnAndSaidToBeUnchecked(t *testing.T) {
	var stdout, stderr bytes.Buffer
	w := &Watch{stderr: &stderr, state: &storedState{}}
	w.output = &transcript{out: &stdout, afterSummary: w.checkPrinted}
	line := strings.Repeat(" ", 1000) + "+ name = 1\n"
	text := strings.Repeat(line, longestPrinted/len(line)+2) + printedPlan
	w.output.write([]byte(text))
	if stdout.String() != text || len(w.output.printed.blocks) > 0 || !strings.Contains(stderr.String(), "over 16 MiB") {
		t.Errorf("passed on %d of %d bytes, kept %d blocks, and said %q", stdout.Len(), len(text), len(w.output.printed.blocks), &stderr)
	}
}

func TestAWarningsTextIsNotTheSummary(t *testing.T) {
	script := &transcript{out: new(bytes.Buffer)}
	script.write([]byte(printedPlan + "Warning: Check block assertion failed\n\nPlan: 1 to add, 0 to change, 0 to destroy.\n"))
	if !strings.Contains(script.summary, "1 to destroy") {
		t.Errorf("the summary is %q", script.summary)
	}
}
