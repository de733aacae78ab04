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

// maxViewGap is the longest that a lock can go unseen in an unbroken view.
const maxViewGap = 2 * time.Second

// beginView is for a run whose start has just been heard of.
func (l *Tracker) beginView(r *run, now time.Time) {
	// A run that has been answered already was heard by a daemon that has forgotten it.
	fresh := r.Status.GetStartTime() != nil && !r.Status.GetHeardPromptly()
	if fresh && r.Locking() && l.watches(r) && len(r.Info.GetStores()) > 0 {
		r.viewedAt = now
	}
}

// extendView takes a finished read. That shows the state at some moment between
// its beginning and its end, so a gap counts from the beginning of one read to
// the end of the next.
func (l *Tracker) extendView(r *run, ticket Ticket, now time.Time) {
	switch {
	case r.viewedAt.IsZero() || l.blind(r):
	case now.Sub(r.viewedAt) > maxViewGap:
		r.viewedAt = time.Time{}
	case slices.ContainsFunc(l.locks, func(k *lock) bool { return verdict.FitsSoFar(k.Lock, r.Run) }):
		r.viewedAt, r.LockShowed = time.Time{}, true
		l.changed()
	case ticket.began.After(r.viewedAt):
		r.viewedAt = ticket.began
	}
}

// endViews stops reading for a run whose lock can no longer show.
func (l *Tracker) endViews(now time.Time) {
	for _, r := range l.runs {
		if r.viewedAt.IsZero() {
			continue
		}
		fieldless := slices.ContainsFunc(l.locks, func(k *lock) bool { return k.Unreadable != "" && verdict.Blocks(k.Lock, r.Run) })
		if fieldless || r.Spent || r.ReadAt != verdict.NotEnded || r.Silent(now) || now.Sub(r.viewedAt) > maxViewGap {
			r.viewedAt = time.Time{}
		}
	}
}
