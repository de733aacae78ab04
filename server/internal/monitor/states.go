package monitor

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// concurrentTicks lets states share their commits when a crowd of runs falls silent together.
const concurrentTicks = 64

// use returns the state with this address, which stays awake until done is called.
func (k *Monitor) use(address string) (s *state, done func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if s = k.states[address]; s == nil {
		s = k.newState(address, lockstate.Record{})
		k.states[address] = s
	}
	s.users++
	k.awake[s] = struct{}{}
	return s, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		s.users--
	}
}

func (k *Monitor) allStates() []*state {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.states))
}

// awakeStates includes every state that has a lock, a run, a recovery or something unsaved.
func (k *Monitor) awakeStates() []*state {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.AppendSeq(make([]*state, 0, len(k.awake)), maps.Keys(k.awake))
}

// restlessStates returns the states that time alone may have changed.
func (k *Monitor) restlessStates() (restless []*state) {
	now := time.Now()
	k.mu.Lock()
	defer k.mu.Unlock()
	for s := range k.awake {
		if until := s.calmUntil.Load(); until == nil || !now.Before(*until) {
			restless = append(restless, s)
		}
	}
	return restless
}

// wakeAll gives every state a tick, in which it can forget an old past.
func (k *Monitor) wakeAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range k.states {
		k.awake[s] = struct{}{}
	}
}

// tick lets time pass, and retries failed saves.
func (k *Monitor) tick() {
	var ticks errgroup.Group
	ticks.SetLimit(concurrentTicks)
	for _, s := range k.restlessStates() {
		ticks.Go(func() error {
			s.observe(func(l *lockstate.Tracker) { l.Settle(time.Now()) })
			s.rest()
			return nil
		})
	}
	_ = ticks.Wait()
}

// rest spares a state the ticks that it does not need: a calm one for a while,
// one with only a past until it is used. One that has nothing is dropped.
func (s *state) rest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if until := s.tracker.CalmUntil(); !until.IsZero() && !s.saveFailing {
		s.calmUntil.Store(&until)
	}
	// A read that is still to come would put its lock where nothing follows it.
	if !s.tracker.OnlyPast() || s.tracker.Unsaved().Record || s.saveFailing || s.readAgain != nil {
		return
	}
	k := s.monitor
	k.mu.Lock()
	defer k.mu.Unlock()
	if s.users > 0 {
		return
	}
	delete(k.awake, s)
	if s.tracker.Empty() {
		delete(k.states, s.address)
	}
}
