package witness

import (
	"os"
	"sync"

	"github.com/tfwho/tfwho/client/internal/journal"
	"github.com/tfwho/tfwho/client/internal/phase"
	"github.com/tfwho/tfwho/client/internal/relay"
)

// view is the witness's picture of the engine's output. The wrapper supplies it
// for as long as it lives; after that the witness reads the ptys itself.
type view struct {
	masters []*os.File
	// shared has the wrapper's mark.
	shared  *os.File
	changed chan struct{}

	mu      sync.Mutex
	tracker *phase.Tracker
	// own counts the events taken in, and is the only mark after a takeover.
	own      mark
	tookOver bool
	// unrecorded are the events that the journal has not had.
	unrecorded []phase.Event
}

// Observe takes in events.
func (v *view) Observe(events []phase.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, event := range events {
		if v.tracker.Apply(event); v.tracker.CanBeChanging() {
			v.unrecorded = append(v.unrecorded, event)
		}
	}
	v.own.events += int64(len(events))
	poke(v.changed)
}

// Settled records whether the witness's own relay is between reads.
func (v *view) Settled(settled bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.own.unsettled = !settled
}

// takeOver is for when the wrapper has gone, and all that it sent has been
// observed. If it took bytes with it, they may have said that the lock was let
// go, so the run never counts as holding again.
func (v *view) takeOver() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if loadMark(v.shared) != v.own {
		v.tracker.Apply(phase.Event{Kind: phase.Gap})
	}
	v.tookOver = true
	relay.Drain(v.masters, v.tracker.Scanner(), v)
}

// look returns what the output has shown. Whole says that this covers every
// byte written before the call.
func (v *view) look() (progress *phase.Tracker, whole bool) {
	// In this order: a byte that has left the ptys is then either in the mark's
	// count, or has made the mark unsettled.
	empty := relay.Empty(v.masters)
	v.mu.Lock()
	defer v.mu.Unlock()
	caughtUp := !v.own.unsettled && (v.tookOver || len(v.masters) == 0 || loadMark(v.shared) == v.own)
	return v.tracker.Clone(), empty && caughtUp
}

// record writes new events to the journal, outside the lock that reading needs.
func (v *view) record(entry *journal.Writer) {
	v.mu.Lock()
	events := v.unrecorded
	v.unrecorded = nil
	v.mu.Unlock()
	entry.Events(events)
}
