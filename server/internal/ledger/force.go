package ledger

import (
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
func (l *Ledger) BeginForce(name string, by Actor, insisted bool, now time.Time) {
	k := l.lockNamed(name)
	k.forcing = &forcing{By: by, Insisted: insisted, Time: now}
	detail := "Began a force-unlock."
	if insisted {
		detail = "Insisted on a force-unlock, without the right to release this lock alone."
	}
	l.record(k, pb.EventKind_EVENT_KIND_FORCE_UNLOCK, by, "", detail, now)
}

// EndForce records that a person's force-unlock has ended, and that a read since has found the lock.
func (l *Ledger) EndForce(name string, by Actor, now time.Time) {
	if k := l.lockNamed(name); k.forcing != nil && k.forcing.By.Person == by.Person && !l.stale(k) {
		k.forcing = nil
		l.record(k, pb.EventKind_EVENT_KIND_FORCE_UNLOCK, by, "", "The force-unlock ended, and the lock was still there.", now)
	}
}

// forced ends a lock that went during a force-unlock.
func (l *Ledger) forced(k *lock, now time.Time) {
	by := k.forcing.By
	l.record(k, pb.EventKind_EVENT_KIND_LOCK_FREED, by, "", "It went during "+by.Person+"'s force-unlock.", now)
	l.end(k, &pb.LockEnd{Person: by.Person, Forced: true, Insisted: k.forcing.Insisted}, now)
}
