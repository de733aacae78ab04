package monitor

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// Runs returns the runs that have not ended, of one state or, given none, of
// all. Their keys sort by state.
func (m *Monitor) Runs(state string) map[string]*pb.Run {
	runs, address := map[string]*pb.Run{}, m.Address(state)
	for _, s := range m.activeStates() {
		if address == "" || address == s.address {
			s.inspect(func(t *lockstate.Tracker) {
				for _, run := range t.Runs(time.Now()) {
					runs[s.keyOf(run.GetInfo().GetId())] = run
				}
			})
		}
	}
	return runs
}

// Recoveries returns the unacknowledged recoveries of a state or a lock or,
// given no ref, all. Their keys sort by state.
func (m *Monitor) Recoveries(ref string) map[string]*pb.Recovery {
	recoveries, ref := map[string]*pb.Recovery{}, m.Address(ref)
	for _, s := range m.activeStates() {
		s.inspect(func(t *lockstate.Tracker) {
			for _, recovery := range t.Recoveries() {
				if slices.Contains([]string{"", s.address, recovery.GetRun().GetInfo().GetState(), recovery.GetLock(), recovery.GetLockId()}, ref) {
					recoveries[s.keyOf(recovery.GetRun().GetInfo().GetId())] = recovery
				}
			}
		})
	}
	return recoveries
}

// Acknowledge records that someone has dealt with an apply that died.
func (m *Monitor) Acknowledge(caller auth.Caller, request *pb.AcknowledgeRecoveryRequest) (recovery *pb.Recovery, err error) {
	if err := caller.Need(auth.ActOnLocks); err != nil {
		return nil, err
	}
	s, done := m.use(m.addressOfRun(request.GetState(), request.GetRunId()))
	defer done()
	err = s.commit(func(t *lockstate.Tracker) (err error) {
		recovery, err = t.Acknowledge(request.GetRunId(), actorOf(caller), time.Now())
		return err
	})
	return recovery, err
}
