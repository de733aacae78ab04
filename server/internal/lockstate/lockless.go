package lockstate

import (
	"slices"
	"time"
)

// A root whose backend has locking off goes past every lock. That is kept apart from
// knownRoot, so that one such folder cannot hide another's lock that is not watched.

// TakesNoLock reports whether the state's root was last heard to have locking off.
func (t *Tracker) TakesNoLock() bool { return !t.locklessHeard.IsZero() }

// noteLockless records when the root was heard to have locking off, or with zero that it has not.
func (t *Tracker) noteLockless(heard time.Time) {
	if !heard.Equal(t.locklessHeard) {
		t.locklessHeard = heard
		t.changed()
	}
}

// forgetLockless also goes by a later lock, which shows that locking has been turned on.
func (t *Tracker) forgetLockless(now time.Time) {
	lockedSince := func(l *lock) bool { return l.Hold == nil && l.taken.After(t.locklessHeard) }
	if t.TakesNoLock() && (len(t.sources) == 0 || slices.ContainsFunc(t.locks, lockedSince) || len(t.locks) == 0 && now.Sub(t.locklessHeard) > keepRoot) {
		t.noteLockless(time.Time{})
	}
}
