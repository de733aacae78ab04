package monitor

import (
	"maps"
	"slices"

	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// use returns the state with this address, which stays active until done is called.
func (m *Monitor) use(address string) (s *state, done func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s = m.states[address]; s == nil {
		s = m.newState(address, lockstate.Record{})
		m.states[address] = s
	}
	s.users++
	m.active[s] = struct{}{}
	return s, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		s.users--
	}
}

func (m *Monitor) allStates() []*state {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.states))
}

// activeStates includes every state that has a lock, a run, a recovery or something unsaved.
func (m *Monitor) activeStates() []*state {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.AppendSeq(make([]*state, 0, len(m.active)), maps.Keys(m.active))
}
