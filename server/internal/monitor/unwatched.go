package monitor

import (
	"maps"
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

const maxUnwatchedLocks = 100

// noteRoot tells a watched state's tracker how a folder says that it is locked.
func (m *Monitor) noteRoot(address string, root *pb.Root) {
	if len(m.covering(address)) == 0 {
		return
	}
	s, done := m.use(address)
	defer done()
	s.update(func(t *lockstate.Tracker) {
		t.NoteRoot(root, time.Now())
		t.Settle(time.Now())
	})
}

// unwatchedLocks returns the states that a query concerns and that lock where
// no source looks. The caller's folder outranks what is remembered of its state.
func (m *Monitor) unwatchedLocks(q query) (found []*pb.UnwatchedLock) {
	if q.ref == "" || q.isRoot() {
		if kinds := sourcesOf(m.covering(q.rootState)).Lack(q.root); len(kinds) > 0 {
			found = append(found, &pb.UnwatchedLock{State: q.rootState, Kinds: kinds})
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, address := range slices.Sorted(maps.Keys(m.unwatchedKinds)) {
		if address != q.rootState && (q.ref == "" || address == q.state) && len(found) < maxUnwatchedLocks {
			found = append(found, &pb.UnwatchedLock{State: address, Kinds: m.unwatchedKinds[address]})
		}
	}
	return found
}

// indexUnwatchedKinds keeps the monitor's index of unwatched kinds in step with the tracker. The caller holds s.mu.
func (s *state) indexUnwatchedKinds() {
	kinds, m := s.tracker.UnwatchedKinds(), s.monitor
	if slices.Equal(kinds, s.unwatchedKinds) {
		return
	}
	s.unwatchedKinds = kinds
	m.mu.Lock()
	if m.unwatchedKinds[s.address] = kinds; len(kinds) == 0 {
		delete(m.unwatchedKinds, s.address)
	}
	m.mu.Unlock()
	m.notifyChanged()
}
