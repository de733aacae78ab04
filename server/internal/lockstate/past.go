package lockstate

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const (
	maxPastLocks = 64
	keepFreed    = 24 * time.Hour
	keepReleased = 30 * 24 * time.Hour
)

// pastLock is a lock that has gone. It is kept for the run that reports late:
// that run must not be bound to the next lock, and is killed if tfwho took its
// lock away. Its JSON names are stored format.
type pastLock struct {
	Name      string        `json:"name"`
	ID        string        `json:"id,omitempty"`
	Who       string        `json:"who,omitempty"`
	Operation string        `json:"operation,omitempty"`
	Created   time.Time     `json:"created,omitzero"`
	Kinds     []pb.LockKind `json:"kinds"`
	BoundRun  string        `json:"boundRun,omitempty"`
	Gone      time.Time     `json:"gone"`
	// Tried says that tfwho sent a delete for it, and Eviction, if that is known
	// to have worked, what to tell its run.
	Tried    bool   `json:"tried,omitempty"`
	Eviction string `json:"eviction,omitempty"`
	// ForcedBy is the person whose wrapped force-unlock was running when it went.
	ForcedBy string `json:"forcedBy,omitempty"`
}

func (p pastLock) facts() verdict.Lock {
	return verdict.Lock{
		Info:  backend.Info{ID: p.ID, Who: p.Who, Operation: p.Operation, Created: p.Created},
		Kinds: p.Kinds, BoundRun: p.BoundRun,
	}
}

func (p pastLock) evictionOrDefault() string { return cmp.Or(p.Eviction, evictionFor(&pb.LockEnd{})) }

func evictionFor(end *pb.LockEnd) string {
	released := "This run's lock was released"
	if end.GetPerson() != "" {
		released += " by " + end.GetPerson() + " (" + end.GetReason() + ")"
	}
	return released + ". The run is killed, because even an interrupt would write its old state over a newer one."
}

// Past lists the locks that have gone and are still remembered, oldest first.
func (l *Tracker) Past() []Held {
	past := make([]Held, len(l.past))
	for i, p := range l.past {
		past[i] = Held{Name: p.Name, ID: p.ID}
	}
	return past
}

// HasBeenLocked reports whether a lock other than a hold is on the state, or was lately.
func (l *Tracker) HasBeenLocked() bool {
	return slices.ContainsFunc(l.locks, func(k *lock) bool { return k.Hold == nil }) ||
		slices.ContainsFunc(l.past, func(p pastLock) bool { return p.Operation != holdOperation })
}

// vanished ends a lock that a read did not find.
func (l *Tracker) vanished(k *lock, now time.Time) {
	if k.releasing != nil {
		l.released(k, "The backend's answer was not seen, and the lock was gone afterwards.", now)
		return
	}
	if f, found := k.forcingNow(now); found {
		l.forced(k, f, now)
		return
	}
	l.record(k, pb.EventKind_EVENT_KIND_LOCK_FREED, Actor{}, "", "", now)
	l.end(k, &pb.LockEnd{}, now)
}

func (l *Tracker) end(k *lock, end *pb.LockEnd, now time.Time) {
	if end.GetReleased() {
		k.request, k.laterRequests = nil, nil
	}
	l.voidRequest(k, "The lock has gone.", now)
	end.Time = timestamppb.New(now)
	needsRecovery := l.recoverAfter(k, end, now)
	view := l.view(k, l.judge(k, now), now)
	view.NeedsRecovery = needsRecovery
	view.End, view.Verdict, view.AwaitingRead, view.Stale = end, k.verdict, false, false
	l.unsaved.Ended = append(l.unsaved.Ended, view)

	gone := pastLock{
		Name: k.name, ID: k.Info.ID, Who: k.Info.Who, Operation: k.Info.Operation, Created: k.Info.Created,
		Kinds: k.Kinds, BoundRun: k.BoundRun, Gone: now, Tried: k.tried,
	}
	if end.GetForced() {
		gone.ForcedBy = end.GetPerson()
	}
	if end.GetReleased() {
		gone.Eviction = evictionFor(end)
		if r := l.runWithID(k.BoundRun); r != nil {
			r.eviction = gone.Eviction
		}
	}
	if end.GetReleased() || end.GetForced() {
		// A read shows whether a run that only may own it has lost its lock.
		for _, r := range l.runs {
			l.markUnread(r)
		}
	}
	l.past = append(l.past, gone)
	if len(l.past) > maxPastLocks {
		oldest := max(0, slices.IndexFunc(l.past[:maxPastLocks/2], func(p pastLock) bool { return !p.Tried }))
		l.past = slices.Delete(l.past, oldest, oldest+1)
	}
	l.locks = slices.DeleteFunc(l.locks, func(other *lock) bool { return other == k })
	l.changed()
}

// forgetPast drops old past locks, but never while a lock could be taken for one's successor.
func (l *Tracker) forgetPast(now time.Time) {
	if len(l.locks) > 0 || len(l.runs) > 0 {
		return
	}
	count := len(l.past)
	l.past = slices.DeleteFunc(l.past, func(p pastLock) bool {
		return now.Sub(p.Gone) > keepReleased || !p.Tried && now.Sub(p.Gone) > keepFreed
	})
	if len(l.past) != count {
		l.changed()
	}
}
