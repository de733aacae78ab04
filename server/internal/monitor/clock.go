package monitor

import (
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/wait"
)

// concurrentTicks lets states share their commits when a crowd of runs falls silent together.
const concurrentTicks = 64

// tickEachSecond lets verdicts change with time, since silence sends no message.
func (m *Monitor) tickEachSecond() {
	for wait.For(m.life, time.Second, nil) {
		m.tick()
	}
}

// forgetEachHour drops the states' old locks and the machines' old names.
func (m *Monitor) forgetEachHour() {
	for wait.For(m.life, time.Hour, nil) {
		m.activateAll()
		if err := m.machines.Forget(time.Now()); err != nil {
			m.log.Error("cannot remove old machines' names", "error", err)
		}
	}
}

// dueStates returns the states that time alone may have changed.
func (m *Monitor) dueStates() (due []*state) {
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for s := range m.active {
		if until := s.nextTick.Load(); until == nil || !now.Before(*until) {
			due = append(due, s)
		}
	}
	return due
}

// activateAll gives every state a tick, in which it can forget locks that went long ago.
func (m *Monitor) activateAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.states {
		m.active[s] = struct{}{}
	}
}

// tick lets time pass, and retries failed saves.
func (m *Monitor) tick() {
	var ticks errgroup.Group
	ticks.SetLimit(concurrentTicks)
	for _, s := range m.dueStates() {
		ticks.Go(func() error {
			s.update(func(t *lockstate.Tracker) { t.Settle(time.Now()) })
			s.skipIdleTicks()
			return nil
		})
	}
	_ = ticks.Wait()
}

// skipIdleTicks spares a state the ticks that it does not need: until its next
// deadline if its runs are healthy, and until it is used again if it has no
// current lock or run. A state with no history either is dropped.
func (s *state) skipIdleTicks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if until := s.tracker.CalmUntil(); !until.IsZero() && !s.saveFailing {
		s.nextTick.Store(&until)
	}
	// A state with a read still to come stays active, or a lock that the read finds would get no ticks.
	if !s.tracker.OnlyPast() || s.tracker.Unsaved().Record || s.saveFailing || s.readAgain != nil {
		return
	}
	m := s.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.users > 0 {
		return
	}
	delete(m.active, s)
	if s.tracker.Empty() {
		delete(m.states, s.address)
	}
}
