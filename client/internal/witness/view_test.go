//go:build linux

package witness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"

	"github.com/tfwho/tfwho/client/internal/phase"
	"github.com/tfwho/tfwho/internal/testing/rig"
)

// holdingView returns a view of a run with one resource in flight, whose wrapper
// has sent that one event, and the engine's end of its pty.
func holdingView(t *testing.T) (*view, *os.File) {
	master, slave, err := pty.Open()
	rig.Must(t, err)
	shared, err := os.Create(filepath.Join(t.TempDir(), "tether"))
	rig.Must(t, err)
	t.Cleanup(func() {
		slave.Close()
		shared.Close()
	})
	v := &view{
		masters: []*os.File{master}, shared: shared, changed: make(chan struct{}, 1),
		tracker: phase.NewTracker(phase.Rules{Locking: true, Applies: true}),
	}
	v.Observe([]phase.Event{{Kind: phase.Started, Address: "a.b"}})
	mark{events: 1}.store(shared)
	return v, slave
}

func (v *view) provenHolding() bool {
	progress, whole := v.look()
	return whole && progress.Holding()
}

func TestUnreadOutputProvesNothing(t *testing.T) {
	v, engine := holdingView(t)
	if !v.provenHolding() {
		t.Fatal("not holding to begin with")
	}
	_, err := engine.WriteString("a.b: Creation complete after 0s\n")
	rig.Must(t, err)
	if v.provenHolding() {
		t.Error("holding, with bytes waiting in the pty")
	}
}

func TestAWrapperThatDiesWithBytesLeavesNoStaleHolding(t *testing.T) {
	for name, last := range map[string]mark{
		"in the middle of a read":  {events: 1, unsettled: true},
		"with an event on its way": {events: 2},
	} {
		v, _ := holdingView(t)
		if last.store(v.shared); v.provenHolding() {
			t.Errorf("%s: holding", name)
		}
		v.takeOver()
		v.Observe([]phase.Event{{Kind: phase.Started, Address: "a.c"}})
		if v.provenHolding() {
			t.Errorf("%s: holding after the takeover", name)
		}
	}
}

func TestAWitnessReadsOnWhereAnIdleWrapperStopped(t *testing.T) {
	v, engine := holdingView(t)
	if v.takeOver(); !v.provenHolding() {
		t.Fatal("not holding after the takeover")
	}
	_, err := engine.WriteString("Error: boom\n")
	rig.Must(t, err)
	rig.Eventually(t, "the error has been read", func() bool {
		progress, whole := v.look()
		return whole && progress.Saw(phase.Error) && !progress.Holding()
	})
}
