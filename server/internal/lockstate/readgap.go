package lockstate

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// A run's lock could be removed by hand and replaced by a waiter's with the same
// Who, and the second lock would fit the run just as well. So the daemon reads a
// state often, from a run's start until a lock shows that could be the run's. If
// those reads have a gap, the run's death does not make the lock DEAD.

// maxReadGap is the longest gap that those reads may have.
const maxReadGap = 2 * time.Second

// beginFrequentReads starts those reads, when the daemon first hears that a run has
// started.
func (t *Tracker) beginFrequentReads(r *run, now time.Time) {
	// A new run that says it was heard promptly was heard before a restart, so there has
	// been a gap.
	fresh := r.Status.GetStartTime() != nil && !r.Status.GetHeardPromptly()
	if fresh && r.Locking() && t.watches(r) && len(r.Info.GetStores()) > 0 {
		r.gapStart = now
	}
}

// checkReadGap follows a finished read. A read shows the state at some moment between its
// beginning and its end, so a gap counts from the beginning of one read to the end of the
// next.
func (t *Tracker) checkReadGap(r *run, ticket Ticket, now time.Time) {
	switch {
	case r.gapStart.IsZero() || t.readFailed(r):
	case now.Sub(r.gapStart) > maxReadGap:
		r.gapStart = time.Time{}
	case slices.ContainsFunc(t.locks, func(l *lock) bool { return verdict.FitsSoFar(l.Lock, r.Run) }):
		r.gapStart, r.ReadWithoutGap = time.Time{}, true
		t.changed()
	case ticket.began.After(r.gapStart):
		r.gapStart = ticket.began
	}
}

// endFrequentReads stops them for runs that can gain nothing from more.
func (t *Tracker) endFrequentReads(now time.Time) {
	for _, r := range t.runs {
		if r.gapStart.IsZero() {
			continue
		}
		fieldless := slices.ContainsFunc(t.locks, func(l *lock) bool { return l.Unreadable != "" && verdict.Blocks(l.Lock, r.Run) })
		if fieldless || r.Unbindable || r.ReadAt != verdict.NotEnded || r.Silent(now) || now.Sub(r.gapStart) > maxReadGap {
			r.gapStart = time.Time{}
		}
	}
}
