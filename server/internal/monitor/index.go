package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// HeldLock is an entry in the monitor's index of every held lock. It is replaced, never edited.
type HeldLock struct {
	lockstate.Held
	state *state
	key   string
}

// Key orders locks by state, and stays the same for as long as the lock is held.
func (h *HeldLock) Key() string { return h.key }

// onlyIn reports whether the lock has no part outside slots.
func (h *HeldLock) onlyIn(slots []backend.Slot) (only bool) {
	h.state.look(func(l *lockstate.Tracker) {
		standing, _ := l.View(h.Name, time.Now())
		only = !slices.ContainsFunc(standing.Slots, func(slot backend.Slot) bool { return !slices.Contains(slots, slot) })
	})
	return only
}

// Changed returns a channel that is closed when a lock or a source next
// changes. Call it before looking, so that no change slips in between.
func (k *Monitor) Changed() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.changed
}

// announce brings the index up to date, and wakes whoever waits on Changed.
func (k *Monitor) announce(s *state, before, after []lockstate.Held) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !slices.Equal(before, after) {
		k.reindex(s, before, after)
	}
	close(k.changed)
	k.changed = make(chan struct{})
}

func (k *Monitor) reindex(s *state, before, after []lockstate.Held) {
	place := func(key string) int {
		i, _ := slices.BinarySearchFunc(k.heldInOrder, key, func(h *HeldLock, key string) int { return cmp.Compare(h.key, key) })
		return i
	}
	for _, held := range before {
		i := place(k.held[held.Name].key)
		k.heldInOrder = slices.Delete(k.heldInOrder, i, i+1)
		delete(k.held, held.Name)
	}
	for _, held := range after {
		entry := &HeldLock{Held: held, state: s, key: s.keyOf(held.Name)}
		k.heldInOrder = slices.Insert(k.heldInOrder, place(entry.key), entry)
		k.held[held.Name] = entry
	}
}

func (k *Monitor) heldNamed(name string) (*HeldLock, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	held, found := k.held[name]
	return held, found
}

// sortedHeld returns the held locks by state.
func (k *Monitor) sortedHeld() []*HeldLock {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.heldInOrder)
}
