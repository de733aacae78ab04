package lockstate

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const (
	// turnLasts is how long a run has to start. A suspended one must not hold up the rest.
	turnLasts = 5 * time.Second
	// blindPatience is how long a lock that cannot be read still holds up the line.
	blindPatience = 20 * time.Second
)

// line returns the queued runs that can be reached, first come first.
func (l *Tracker) line(now time.Time) (line []*run) {
	for _, r := range l.runs {
		if r.Queued() && !r.disconnectedOrSilent(now) {
			line = append(line, r)
		}
	}
	return line
}

// queueing reports whether a run waits for a lock to go. Its holder may be
// unwrapped, so only frequent reads notice.
func (l *Tracker) queueing(now time.Time) bool {
	return slices.ContainsFunc(l.line(now), func(r *run) bool { return r.turnTime.IsZero() && l.watches(r) && !l.blind(r) })
}

// passTurn lets the first in line start, if the state is free for it.
func (l *Tracker) passTurn(now time.Time) {
	l.lapseTurn(now)
	line := l.line(now)
	if len(line) == 0 {
		return
	}
	next := line[0]
	// Without sight of the lock, only wrapped runs can be waited for.
	blind := !l.watches(next) || l.blind(next)
	for _, r := range l.runs {
		if apart(r, next) {
			continue
		}
		busy := r.Stage() == verdict.NotEnded && !r.disconnectedOrSilent(now)
		// A run whose turn it is has no lock yet, for a moment.
		if busy && !r.turnTime.IsZero() && r.Status.GetPhase() != pb.Phase_PHASE_FINISHING || busy && blind && r.Running() && r.Locking() {
			return
		}
		if !blind && r.Locking() && l.unread(r) && !l.blind(r) && (r == next || !r.Queued()) {
			return
		}
	}
	if blind && now.Sub(l.failedSince) > blindPatience || !slices.ContainsFunc(l.locks, func(k *lock) bool { return verdict.Blocks(k.Lock, next.Run) }) {
		next.turnTime = now
		l.revision++
	}
}

// lapseTurn sends a run that has not used its turn to the back of the line.
func (l *Tracker) lapseTurn(now time.Time) {
	i := slices.IndexFunc(l.runs, func(r *run) bool { return r.Queued() && !r.turnTime.IsZero() && now.Sub(r.turnTime) > turnLasts })
	if i < 0 {
		return
	}
	r := l.runs[i]
	r.turnTime = time.Time{}
	l.runs = append(slices.Delete(l.runs, i, i+1), r)
	l.markUnread(r)
	l.revision++
}

// noteWaiter counts a run's person as blocked by the locks that a read found.
func (l *Tracker) noteWaiter(r *run, before verdict.Run, now time.Time) {
	// A run that failed was blocked by the lock of that time, not by later ones.
	blocked := before.Status.GetBlocked() && !before.Holding() && l.unread(r) && r.ReadAt == verdict.NotEnded
	if !blocked && (!r.Queued() || r.disconnectedOrSilent(now)) {
		return
	}
	for _, k := range l.locks {
		if verdict.Blocks(k.Lock, r.Run) && k.BoundRun != r.Info.GetId() && (r.Queued() || !ownsAfterWaiting(k, r, now)) {
			l.addWaiter(k, Actor{Person: r.Person, Via: pb.Via_VIA_API}, false, now)
		}
	}
}

// ownsAfterWaiting reports whether a run that was blocked may have got the lock since.
func ownsAfterWaiting(k *lock, r *run, now time.Time) bool {
	return r.Running() && r.Status.GetPhase() != pb.Phase_PHASE_FINISHING && k.BoundRun == "" && verdict.MayOwn(k.Lock, r.Run, now)
}
