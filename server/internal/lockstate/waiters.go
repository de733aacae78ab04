package lockstate

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const maxWaiters = 50

// Ping counts the person as blocked by the lock.
func (t *Tracker) Ping(name string, by Actor, now time.Time) error {
	l := t.lockNamed(name)
	if t.addWaiter(l, by, false, now); l.waiterIndex(by.Person) < 0 {
		return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"you are not listed as waiting: %d people are already\n\nTo see when the lock goes: tfwho locks --watch %s", maxWaiters, name)
	}
	return nil
}

// StopWaiting takes the person off the lock's waiters, if they are among them.
func (t *Tracker) StopWaiting(name string, by Actor, now time.Time) error {
	l := t.lockNamed(name)
	// The next read would count that run's person as waiting again.
	if slices.ContainsFunc(t.queue(now), func(r *run) bool { return r.Person == by.Person && verdict.Blocks(l.Lock, r.Run) }) {
		return fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT,
			"you still count as waiting: a run of yours is in line for this lock\n\nPress Ctrl-C in its terminal, then try again.")
	}
	if l.waiterIndex(by.Person) >= 0 {
		t.removeWaiter(l, by, now)
	}
	return nil
}

// addWaiter lists a person as blocked. onlyAsked says that a request is the cause.
func (t *Tracker) addWaiter(l *lock, by Actor, onlyAsked bool, now time.Time) {
	switch i := l.waiterIndex(by.Person); {
	case i < 0 && len(l.waiters) < maxWaiters:
		l.waiters = append(slices.Clip(l.waiters), &pb.Waiter{Person: by.Person, SinceTime: timestamppb.New(now), OnlyAsked: onlyAsked})
		t.logLock(l, pb.EventKind_EVENT_KIND_BLOCKED, by, "", "", now)
	case i >= 0 && l.waiters[i].GetOnlyAsked() && !onlyAsked:
		l.waiters = slices.Clone(l.waiters)
		l.waiters[i] = &pb.Waiter{Person: by.Person, SinceTime: l.waiters[i].GetSinceTime()}
		t.changed()
	}
}

func (t *Tracker) removeWaiter(l *lock, by Actor, now time.Time) {
	l.waiters = slices.DeleteFunc(slices.Clone(l.waiters), func(w *pb.Waiter) bool { return w.GetPerson() == by.Person })
	t.logLock(l, pb.EventKind_EVENT_KIND_STOPPED_WAITING, by, "", "", now)
}

func (l *lock) waiterIndex(person string) int {
	return slices.IndexFunc(l.waiters, func(w *pb.Waiter) bool { return w.GetPerson() == person })
}
