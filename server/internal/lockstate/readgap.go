package lockstate

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// A run's lock could be removed by hand and replaced by a waiter's with the same
// Who, and nothing in the second would show it. So the daemon reads a run's state
// from its start until a lock shows that could be its own. Without that view,
// its death proves nothing.

// maxReadGap is the longest that a lock can go unseen in an unbroken view.
const maxReadGap = 2 * time.Second

// beginFrequentReads is for a run whose start has just been heard of.
func (t *Tracker) beginFrequentReads(r *run, now time.Time) {
	// A run that has been answered already was heard by a daemon that has forgotten it.
	fresh := r.Status.GetStartTime() != nil && !r.Status.GetHeardPromptly()
	if fresh && r.Locking() && t.watches(r) && len(r.Info.GetStores()) > 0 {
		r.gapStart = now
	}
}

// checkReadGap takes a finished read. That shows the state at some moment between
// its beginning and its end, so a gap counts from the beginning of one read to
// the end of the next.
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

// endFrequentReads stops reading for a run whose lock can no longer show.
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
