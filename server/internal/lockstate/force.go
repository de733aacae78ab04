package lockstate

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// forceLasts is how long a force-unlock that never said how it ended may still
// be waiting at its prompt.
const forceLasts = time.Hour

// forcing is a wrapped force-unlock that is under way. Its JSON names are stored format.
type forcing struct {
	By Actor `json:"by"`
	// Insisted says that the person may not release the lock alone.
	Insisted bool      `json:"insisted,omitempty"`
	Time     time.Time `json:"time"`
}

// BeginForce records that a person's force-unlock is about to run.
func (t *Tracker) BeginForce(name string, by Actor, insisted bool, now time.Time) {
	l := t.lockNamed(name)
	l.forcings = append(withoutThoseOf(by.Person, l.forcings), forcing{By: by, Insisted: insisted, Time: now})
	detail := "Began a force-unlock."
	if insisted {
		detail = "Insisted on a force-unlock, without the right to release this lock alone."
	}
	t.logLock(l, pb.EventKind_EVENT_KIND_FORCE_UNLOCK, by, "", detail, now)
}

// EndForce records that a person's force-unlock has ended, and that a read since has found the lock.
func (t *Tracker) EndForce(name string, by Actor, now time.Time) {
	l := t.lockNamed(name)
	if others := withoutThoseOf(by.Person, l.forcings); len(others) < len(l.forcings) && !t.stale(l) {
		l.forcings = others
		t.logLock(l, pb.EventKind_EVENT_KIND_FORCE_UNLOCK, by, "", "The force-unlock ended, and the lock was still there.", now)
	}
}

func withoutThoseOf(person string, forcings []forcing) []forcing {
	return slices.DeleteFunc(slices.Clone(forcings), func(f forcing) bool { return f.By.Person == person })
}

// forcingNow returns a force-unlock that is under way, if one is. Of several it
// is the latest that was insisted on, which the holder must hear of.
func (l *lock) forcingNow(now time.Time) (chosen forcing, found bool) {
	for _, f := range l.forcings {
		if now.Sub(f.Time) < forceLasts && (f.Insisted || !chosen.Insisted) {
			chosen, found = f, true
		}
	}
	return chosen, found
}

// endForced ends a lock that went during a force-unlock.
func (t *Tracker) endForced(l *lock, f forcing, now time.Time) {
	t.logLock(l, pb.EventKind_EVENT_KIND_LOCK_FREED, f.By, "", "It went during "+f.By.Person+"'s force-unlock.", now)
	t.end(l, &pb.LockEnd{Person: f.By.Person, Forced: true, Insisted: f.Insisted}, now)
}
