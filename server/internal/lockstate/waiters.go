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
func (l *Tracker) Ping(name string, by Actor, now time.Time) error {
	k := l.lockNamed(name)
	if l.addWaiter(k, by, false, now); k.waiterIndex(by.Person) < 0 {
		return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"you are not listed as waiting: %d people are already\n\nTo see when the lock goes: tfwho locks --watch %s", maxWaiters, name)
	}
	return nil
}

// StopWaiting takes the person off the lock's waiters, if they are among them.
func (l *Tracker) StopWaiting(name string, by Actor, now time.Time) error {
	k := l.lockNamed(name)
	// The next read would count that run's person as waiting again.
	if slices.ContainsFunc(l.line(now), func(r *run) bool { return r.Person == by.Person && verdict.Blocks(k.Lock, r.Run) }) {
		return fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT,
			"you still count as waiting: a run of yours is in line for this lock\n\nPress Ctrl-C in its terminal, then try again.")
	}
	if k.waiterIndex(by.Person) >= 0 {
		l.removeWaiter(k, by, now)
	}
	return nil
}

// addWaiter lists a person as blocked. onlyAsked says that a request is the cause.
func (l *Tracker) addWaiter(k *lock, by Actor, onlyAsked bool, now time.Time) {
	switch i := k.waiterIndex(by.Person); {
	case i < 0 && len(k.waiters) < maxWaiters:
		k.waiters = append(slices.Clip(k.waiters), &pb.Waiter{Person: by.Person, SinceTime: timestamppb.New(now), OnlyAsked: onlyAsked})
		l.record(k, pb.EventKind_EVENT_KIND_BLOCKED, by, "", "", now)
	case i >= 0 && k.waiters[i].GetOnlyAsked() && !onlyAsked:
		k.waiters = slices.Clone(k.waiters)
		k.waiters[i] = &pb.Waiter{Person: by.Person, SinceTime: k.waiters[i].GetSinceTime()}
		l.changed()
	}
}

func (l *Tracker) removeWaiter(k *lock, by Actor, now time.Time) {
	k.waiters = slices.DeleteFunc(slices.Clone(k.waiters), func(w *pb.Waiter) bool { return w.GetPerson() == by.Person })
	l.record(k, pb.EventKind_EVENT_KIND_STOPPED_WAITING, by, "", "", now)
}

func (k *lock) waiterIndex(person string) int {
	return slices.IndexFunc(k.waiters, func(w *pb.Waiter) bool { return w.GetPerson() == person })
}
