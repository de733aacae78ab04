package monitor

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func (s *fixture) recoveries() (sorted []*pb.Recovery) {
	byKey := s.monitor.Recoveries("")
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		sorted = append(sorted, byKey[key])
	}
	return sorted
}

func (s *fixture) onlyRecovery() *pb.Recovery {
	s.t.Helper()
	s.wantRecoveries(1)
	return s.recoveries()[0]
}

func (s *fixture) acknowledge(recovery *pb.Recovery) {
	info := recovery.GetRun().GetInfo()
	_, err := s.monitor.Acknowledge(s.ben, &pb.AcknowledgeRecoveryRequest{State: info.GetState(), RunId: info.GetId()})
	rig.Must(s.t, err)
}

func (w *witness) create(addresses ...string) {
	w.change(func(status *pb.RunStatus) {
		status.Phase, status.Resources = pb.Phase_PHASE_APPLYING, &pb.Resources{InFlight: addresses, InFlightCount: int32(len(addresses))}
	})
}

func (w *witness) dieUnsaved() {
	w.change(func(status *pb.RunStatus) {
		status.Process, status.ExitSignal, status.NothingLeft, status.StateMayBeIncomplete = pb.ProcessState_PROCESS_STATE_EXITED, 9, true, true
	})
}

// silentApply is an apply whose machine vanished while it was creating a resource.
func (s *fixture) silentApply() *witness {
	w := s.holder(s.ana, apply)
	w.create("a.b")
	w.disconnect()
	s.wait(time.Hour)
	return w
}

// removals are the ways in which a lock goes without its holder.
var removals = map[string]func(*fixture, *pb.Lock){
	"released": (*fixture).releaseByTwo,
	"forced": func(s *fixture, lock *pb.Lock) {
		_, err := s.monitor.ReportForceUnlock(s.t.Context(), s.ben, &pb.ReportForceUnlockRequest{Name: lock.GetName(), Insist: true})
		rig.Must(s.t, err)
		s.backend.Remove(network)
		s.wantFree()
	},
}

func TestASilentApplyLeavesARecoveryHoweverItsLockGoes(t *testing.T) {
	ways := map[string]func(*fixture, *pb.Lock){"removed by hand": func(s *fixture, _ *pb.Lock) { s.backend.Remove(network); s.wantFree() }}
	for name, remove := range removals {
		ways[name] = remove
	}
	for name, remove := range ways {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				s.silentApply()
				s.wantRecoveries(0)
				lock := s.want(pb.Verdict_VERDICT_SILENT)
				remove(s, lock)
				if gone, err := s.monitor.Get(s.ana.Person, lock.GetName()); err != nil || !gone.GetNeedsRecovery() {
					t.Errorf("got %v, %v", gone, err)
				}
				s.restart()
				recovery := s.onlyRecovery()
				if !recovery.GetEndUnseen() || recovery.GetLockId() != "id1" || !slices.Equal(recovery.GetRun().GetStatus().GetResources().GetInFlight(), []string{"a.b"}) {
					t.Errorf("got %v", recovery)
				}
				s.acknowledge(recovery)
				s.wait(time.Hour)
				s.wantRecoveries(0)
			})
		})
	}
}

func TestAnUnwrappedApplyLeavesARecoveryWhenItsLockIsRemoved(t *testing.T) {
	for name, remove := range removals {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				s.lock(whoOf(s.ana), "OperationTypePlan")
				remove(s, s.seen())
				s.wantRecoveries(0)

				s.lock(whoOf(s.ana), apply)
				remove(s, s.seen())
				s.restart()
				recovery := s.onlyRecovery()
				if !recovery.GetUnreported() || recovery.GetLockId() != "id2" || recovery.GetRun().GetInfo().GetWho() != whoOf(s.ana) {
					t.Errorf("got %v", recovery)
				}
				if next := s.witness(s.ben, apply, running); len(next.outlook.GetRecoveries()) != 1 {
					t.Errorf("the next run is told %v", next.outlook)
				}
				s.acknowledge(recovery)
				s.wantRecoveries(0)
			})
		})
	}
}

func TestAnApplyThatLostNothingLeavesNoRecovery(t *testing.T) {
	for name, script := range map[string]func(*fixture){
		"unwrapped, and unlocked by itself": func(s *fixture) {
			s.lock(whoOf(s.ana), apply)
			s.seen()
			s.backend.Remove(network)
		},
		"killed at its prompt": func(s *fixture) {
			s.holder(s.ana, apply).die(true)
			s.released(s.unlock(s.ana, s.want(dead)))
		},
		"cut off after its result": func(s *fixture) {
			w := s.holder(s.ana, apply)
			s.backend.Remove(network)
			w.change(func(status *pb.RunStatus) { status.Holding, status.Phase = false, pb.Phase_PHASE_FINISHING })
			w.disconnect()
		},
		"finished while out of reach": func(s *fixture) {
			w := s.silentApply()
			w.finish()
			s.wantFree()
			s.wantRecoveries(1)
			w.connect()
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				script(s)
				s.wait(time.Hour)
				s.wantRecoveries(0)
			})
		})
	}
}

func TestASilentApplyWithNoLockToBeSeenLeavesARecovery(t *testing.T) {
	play(t, standard, func(s *fixture) {
		// Its lock goes with its connection, before it counts as silent.
		w := s.holder(s.ana, apply)
		w.disconnect()
		s.backend.Remove(network)
		s.wait(30 * time.Second)
		s.acknowledge(s.onlyRecovery())

		s.witness(s.ana, apply, running, func(w *witness) { w.info.State = "s3://not/watched" }).disconnect()
		s.wait(time.Minute)
		s.wantRecoveries(0)
		s.wait(5 * time.Minute)
		s.wantRecoveries(1)
	})
}

func TestALateReportCompletesTheRecovery(t *testing.T) {
	play(t, standard, func(s *fixture) {
		w := s.silentApply()
		s.releaseByTwo(s.seen())
		w.create("a.b", "c.d")
		w.dieUnsaved()
		w.connect()
		if recovery := s.onlyRecovery(); recovery.GetEndUnseen() || recovery.GetRun().GetStatus().GetResources().GetInFlightCount() != 2 {
			t.Errorf("got %v", recovery)
		}
	})
}

func TestAnAcknowledgedRecoveryReturnsOnlyWithMoreWork(t *testing.T) {
	for want, addresses := range [][]string{{"a.b"}, {"a.b", "c.d"}} {
		play(t, standard, func(s *fixture) {
			w := s.silentApply()
			s.releaseByTwo(s.seen())
			s.acknowledge(s.onlyRecovery())
			w.create(addresses...)
			w.dieUnsaved()
			w.connect()
			s.wantRecoveries(want)
		})
	}
}

func TestNoRecoveryIsDropped(t *testing.T) {
	play(t, standard, func(s *fixture) {
		const deaths = 30
		for range deaths {
			w := s.holder(s.ana, apply)
			w.create(slices.Repeat([]string{"a." + strings.Repeat("b", 1000)}, 100)...)
			w.dieUnsaved()
			s.released(s.unlock(s.ana, s.want(dead)))
			w.disconnect()
		}
		s.restart()
		s.wantRecoveries(deaths)
		all := s.recoveries()
		oldest, latest := all[0].GetRun().GetStatus().GetResources(), all[deaths-1].GetRun().GetStatus().GetResources()
		if len(oldest.GetInFlight()) != 0 || oldest.GetInFlightCount() != 100 || len(latest.GetInFlight()) != 100 {
			t.Errorf("the oldest lists %d addresses, and the latest %d", len(oldest.GetInFlight()), len(latest.GetInFlight()))
		}
	})
}
