package monitor

import (
	"errors"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

const (
	alive     = pb.Verdict_VERDICT_ALIVE
	lingering = pb.Verdict_VERDICT_LINGERING
	dead      = pb.Verdict_VERDICT_DEAD
	silent    = pb.Verdict_VERDICT_SILENT
	unknown   = pb.Verdict_VERDICT_UNKNOWN
	running   = pb.ProcessState_PROCESS_STATE_RUNNING
	queued    = pb.ProcessState_PROCESS_STATE_QUEUED
)

var standard release.Rules

func TestALockFollowsItsRunFromAliveToDead(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		if lock := s.want(alive); !lock.GetBound() || lock.GetOwner() != "ana" {
			t.Errorf("want it bound and ana's: %v", lock)
		}
		run.die(false)
		s.want(lingering)
		run.die(true)
		// No call asks for this verdict: the report alone must bring it about.
		if held := s.monitor.Held(); len(held) != 1 || held[0].GetVerdict() != dead || run.stored != run.status.GetSequence() {
			t.Errorf("held %v, stored %d", held, run.stored)
		}
		run.disconnect()
		s.wait(2 * time.Hour)
		s.restart()
		s.want(dead)
	})
}

func TestOnlyALockWhoseRunIsAtWorkIsHealthy(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		wantUnhealthy := func(when string, want int) {
			s.t.Helper()
			if got := s.monitor.Unhealthy(); len(got) != want || !s.monitor.Locked(network) {
				s.t.Errorf("%s: got %v", when, got)
			}
		}
		w := s.holder(s.ana, apply)
		w.change(func(status *pb.RunStatus) { status.Phase = pb.Phase_PHASE_PROMPT })
		wantUnhealthy("at a prompt", 1)
		w.change(func(status *pb.RunStatus) { status.Phase = pb.Phase_PHASE_APPLYING })
		wantUnhealthy("at work", 0)
		lock := s.want(pb.Verdict_VERDICT_ALIVE)
		s.requested(s.monitor.Unlock(s.t.Context(), s.admin, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "stuck", Override: true}))
		wantUnhealthy("with a request", 1)
		if _, err := s.monitor.Deny(s.t.Context(), s.admin, &pb.DenyUnlockRequest{Name: lock.GetName()}); err != nil {
			s.t.Fatal(err)
		}
		wantUnhealthy("after its withdrawal", 0)
		s.wait(time.Minute)
		wantUnhealthy("in silence", 1)
	})
}

func TestSilenceIsNeverDeathAndARestartGivesGrace(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.disconnect()
		s.wait(19 * time.Second)
		s.want(alive)
		s.wait(time.Hour)
		s.want(silent)
		s.restart()
		s.want(alive)
		s.wait(21 * time.Second)
		s.want(silent)
		run.connect()
		if !s.want(alive).GetBound() {
			t.Error("the binding did not survive the restart")
		}
	})
}

func TestASignOfLifeOutranksADeathReport(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		living := run.status
		run.die(true)
		s.want(dead)
		run.status = living
		run.connect()
		s.want(alive)
	})
}

func TestOnlyARunsOwnTokenReportsOnIt(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.disconnect()
		run.die(true)
		_, err := s.monitor.Attach(s.admin, &pb.ReportRunRequest{Info: run.info, Status: run.status}, &inbox{})
		if fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NOT_ALLOWED {
			t.Errorf("got %v", err)
		}
		s.want(alive)
	})
}

func TestANewStreamCutsOffTheEarlierOne(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		earlier := *run
		run.connect()
		if _, cause := earlier.inbox.take(); fault.Reason(cause) != pb.ErrorReason_ERROR_REASON_CONFLICT {
			t.Errorf("the earlier stream was told: %v", cause)
		}
		earlier.disconnect()
		run.die(true)
		s.want(dead)
	})
}

func TestARunThatReportsLateIsNotBoundToItsSuccessor(t *testing.T) {
	play(t, standard, func(s *fixture) {
		first := s.witness(s.ana, apply, running)
		first.disconnect()
		s.lock(whoOf(s.ana), apply)
		s.wait(time.Millisecond)
		waiterBegan := time.Now()
		first.showHolding()
		s.wait(time.Minute)
		s.releaseByTwo(s.want(silent))

		// An unwrapped waiter, whose Created is inside the first run's window.
		s.backend.Put(network, backend.Info{ID: "next", Who: whoOf(s.ana), Operation: apply, Created: waiterBegan}.Payload())
		first.die(true)
		s.restart()
		first.connect()
		if lock := s.seen(); lock.GetBound() || lock.GetVerdict() == dead {
			t.Errorf("got %v", lock)
		}
	})
}

func TestAStaleSourceKeepsItsLocksAndProvesNoDeath(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		s.backend.Fail(errors.New("access denied"))
		run.die(true)
		s.wait(11 * time.Second)
		lock := s.want(unknown)
		if source := s.monitor.Sources()[0]; !lock.GetStale() || !source.GetStale() || source.GetError() != "access denied" {
			t.Errorf("lock %v, source %v", lock, source)
		}
		s.refused(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED)(s.unlock(s.ana, lock))
		s.backend.Fail(nil)
		s.wait(time.Minute)
		if lock := s.monitor.Held()[0]; lock.GetVerdict() != dead || lock.GetStale() {
			t.Errorf("after the source mended: %v", lock)
		}
	})
}

func TestALockThatVanishesUnderItsRunRaisesAnAlert(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		name := s.want(alive).GetName()
		s.backend.Remove(network)
		s.wait(11 * time.Second)
		run.readMail()
		ended, err := s.monitor.Find(name)
		if !run.outlook.GetLockLost() || run.stop != nil || err != nil || !ended.GetEnd().GetLost() {
			t.Errorf("outlook %v, stop %v, lock %v, %v", run.outlook, run.stop, ended, err)
		}
		s.wantHistory("lock freed", "lock lost")
	})
}

func TestTwoHalvesAreOneLockAndOneFailingSourceSlowsNoOther(t *testing.T) {
	play(t, standard, func(s *fixture) {
		table := &memory.Backend{StoredAs: pb.LockKind_LOCK_KIND_DYNAMODB}
		s.sources = append(s.sources, poll.Source{Name: "table", Backend: table, Interval: time.Second})
		if err := s.monitor.SetSources(s.sources); err != nil {
			t.Fatal(err)
		}
		table.Put(network, s.lock(whoOf(s.ana), apply).Payload())
		if s.seen(); len(s.monitor.Held()) != 1 {
			t.Fatalf("held %v", s.monitor.Held())
		}
		s.releaseByTwo(s.want(unknown))
		s.wantFree()

		table.Fail(errors.New("throttled"))
		s.wait(2 * time.Second)
		s.holder(s.ana, apply).die(true)
		s.released(s.unlock(s.ana, s.want(dead)))
	})
}

func TestALockIsGivenUpWithItsSource(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock(whoOf(s.ana), apply)
		name := s.want(unknown).GetName()
		s.sources = nil
		s.restart()
		if lock, err := s.monitor.Find(name); err != nil || !lock.GetEnd().GetUnwatched() {
			t.Errorf("got %v, %v", lock, err)
		}
	})
}

func TestTheQueueIsFirstComeFirstServed(t *testing.T) {
	play(t, standard, func(s *fixture) {
		holder := s.holder(s.ana, apply)
		first, leaver, last := s.witness(s.ben, apply, queued), s.witness(s.raj, apply, queued), s.witness(s.kim, apply, queued)
		if holder.readMail(); len(holder.outlook.GetLock().GetWaiters()) != 3 || last.outlook.GetQueuePosition() != 3 || first.outlook.GetTurn() {
			t.Fatalf("holder %v, first %v, last %v", holder.outlook, first.outlook, last.outlook)
		}
		leaver.disconnect()
		holder.finish()
		first.readMail()
		last.readMail()
		if !first.outlook.GetTurn() || last.outlook.GetTurn() || last.outlook.GetQueuePosition() != 2 {
			t.Fatalf("first %v, last %v", first.outlook, last.outlook)
		}
		// The first does not start, as when it is suspended.
		s.wait(7 * time.Second)
		if last.readMail(); !last.outlook.GetTurn() {
			t.Errorf("the turn did not lapse: %v", last.outlook)
		}
	})
}

func TestAWaiterStartsWithinASecondOfAnUnwrappedHolder(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock("someone@else", apply)
		waiter := s.witness(s.ben, apply, queued)
		s.wait(3 * time.Second)
		s.backend.Remove(network)
		s.wait(600 * time.Millisecond)
		if waiter.readMail(); !waiter.outlook.GetTurn() {
			t.Errorf("got %v", waiter.outlook)
		}
	})
}

func TestADeadApplyIsWarnedOfUntilAcknowledged(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.change(func(status *pb.RunStatus) { status.StateMayBeIncomplete = true })
		run.die(true)
		s.released(s.unlock(s.ana, s.want(dead)))
		s.restart()
		next := s.witness(s.ben, apply, running)
		if recoveries := next.outlook.GetRecoveries(); len(recoveries) != 1 || recoveries[0].GetLockId() != "id1" {
			t.Fatalf("got %v", recoveries)
		}
		if _, err := s.monitor.Acknowledge(s.ben, &pb.AcknowledgeRecoveryRequest{State: network, RunId: run.info.GetId()}); err != nil {
			t.Fatal(err)
		}
		if next.readMail(); len(next.outlook.GetRecoveries()) != 0 {
			t.Errorf("got %v", next.outlook)
		}
	})
}

func TestARunGainsNoTrustByReconnectingWithAnotherWho(t *testing.T) {
	play(t, standard, func(s *fixture) {
		// It has ben's token and patterns, and reports ana's Who.
		asAna := s.ben
		asAna.Name = "ana"
		run := s.witness(asAna, apply, running)
		s.lock(whoOf(s.ana), apply)
		run.showHolding()

		run.info = proto.CloneOf(run.info)
		run.info.Who = whoOf(s.ben)
		_, err := s.monitor.Attach(s.ben, &pb.ReportRunRequest{Info: run.info, Status: run.status}, &inbox{})
		if fault.Reason(err) != pb.ErrorReason_ERROR_REASON_BAD_INPUT {
			t.Fatalf("got %v", err)
		}
		run.die(true)
		s.want(unknown)
	})
}

func TestAStateIsNotDroppedUnderItsOwnRetry(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.backend.Fail(errors.New("throttled"))
		run := s.witness(s.ana, apply, running)
		run.finish()
		run.disconnect()
		s.wait(70 * time.Second)
		s.backend.Fail(nil)
		// This read lets the run be forgotten while the retry still waits.
		s.wantFree()
		s.wait(2 * time.Second)
		s.lock(whoOf(s.ben), apply)
		s.wait(2 * time.Minute)
		s.backend.Remove(network)
		s.wait(time.Minute)
		if held := s.monitor.Held(); len(held) != 0 {
			t.Errorf("still held: %v", held)
		}
	})
}

func TestAWaiterKeepsWaitingThroughABriefFailure(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock("someone@else", apply)
		waiter := s.witness(s.ben, apply, queued)
		s.backend.Fail(errors.New("throttled"))
		s.wait(time.Second)
		if waiter.readMail(); waiter.outlook.GetTurn() {
			t.Errorf("started into a held lock: %v", waiter.outlook)
		}
		for range 4 {
			s.wait(5500 * time.Millisecond)
			waiter.send(&pb.ReportRunRequest{})
		}
		if !waiter.outlook.GetTurn() {
			t.Errorf("still waits for a backend that is down: %v", waiter.outlook)
		}
	})
}

func TestASilentRunIsNotTakenForTheHolderOfLaterLocksWithoutFields(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.witness(s.ana, apply, running)
		s.backend.Put(network, nil)
		run.showHolding()
		run.disconnect()
		s.wait(time.Minute)
		s.want(silent)
		s.backend.Remove(network)
		s.wait(time.Minute)
		s.backend.Put(network, nil)
		s.want(unknown)
	})
}
