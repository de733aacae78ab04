package phase

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func FuzzAnEndedRunIsNotHoldingAndCanBeReported(f *testing.F) {
	for _, c := range holdingCases {
		f.Add(c.output, creating)
	}
	f.Add("a.b[\"\xff\"]: Creating...\n", approval)
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before, "Warning") {
			t.Skip("after a warning the line may be its text, which a prompt disproves")
		}
		// The first line ends any line or ID that was begun, or answers a prompt.
		output := before + "]\nReleasing state lock. This may take a few moments...\n" + after
		var status pb.RunStatus
		follow(apply, output).Describe(&status, nil)
		if status.GetHolding() {
			t.Error("it is holding after it has begun to unlock")
		}
		if _, err := proto.Marshal(&status); err != nil {
			t.Error(err)
		}
		for _, address := range slices.Concat(status.GetResources().GetInFlight(), status.GetResources().GetFinished()) {
			if len(address) > 1024 {
				t.Errorf("the daemon would refuse an address of %d bytes", len(address))
			}
		}
	})
}

func FuzzARememberedLabelHidesNothing(f *testing.F) {
	const label = "\x1b[0m\x1b[1ma.b (local-exec):"
	f.Add(label, " Error: x\n"+creating)
	f.Add(label, "\n"+approval)
	f.Add(`a.b[" (local-exec):`, `"]: Creating...`)
	f.Add("a.b: Reading... (remote-exec):", "\na.b: Reading...")
	f.Fuzz(func(t *testing.T, start, rest string) {
		var remembers, forgets Scanner
		for line := range bytes.Lines([]byte(start + "\n" + strings.Repeat(start+rest, 2) + "\n")) {
			forgets.label = nil
			if got, want := remembers.Scan(line, time.Time{}), forgets.Scan(line, time.Time{}); !slices.Equal(got, want) {
				t.Fatalf("%q meant %v, not %v", line, got, want)
			}
		}
	})
}
