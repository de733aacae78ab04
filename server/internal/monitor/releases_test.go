package monitor

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/release"
)

func TestTheAuditRecordIsStoredBeforeTheBackendIsTouched(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		s.backend.aroundRelease = func(release func() error) error {
			s.wantHistory("release started")
			return release()
		}
		s.released(s.unlock(s.raj, s.want(dead)))
		s.wantHistory("release started", "released")
	})
}

func TestNothingIsReleasedWhileTheStoreFails(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		lock := s.want(dead)
		s.store.Close()
		s.refused(pb.ErrorReason_ERROR_REASON_STORE_FAILED)(s.unlock(s.ana, lock))
		s.want(dead)
	})
}

func TestAReleaseSparesAHolderWhoCameInBetween(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		s.backend.aroundRelease = func(release func() error) error {
			s.backend.Put(network, []byte(`{"ID": "next"}`))
			return release()
		}
		s.refused(pb.ErrorReason_ERROR_REASON_LOCK_GONE)(s.unlock(s.ana, s.want(dead)))
		if s.seen().GetId() != "next" {
			t.Error("the next holder's lock is gone")
		}
		s.wantHistory("release started", "release failed")
	})
}

func TestALostAnswerIsSettledByReadingAgain(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		lost := errors.New("connection reset")
		s.backend.aroundRelease = func(func() error) error { return lost }
		s.refused(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED)(s.unlock(s.ana, s.want(dead)))
		s.backend.aroundRelease = func(release func() error) error { return errors.Join(release(), lost) }
		s.released(s.unlock(s.ana, s.want(dead)))
	})
}

func TestACrashDuringAReleaseIsFinishedOrVoided(t *testing.T) {
	for _, deleted := range []bool{true, false} {
		play(t, standard, func(s *fixture) {
			s.lock("nobody@known", apply)
			lock := s.want(unknown)
			s.requested(s.unlock(s.ben, lock))
			s.backend.aroundRelease = func(release func() error) error {
				if deleted {
					_ = release()
				}
				// Neither this goroutine nor a read gets any further.
				s.backend.Fail(errors.New("crashed"))
				runtime.Goexit()
				return nil
			}
			go func() { _, _ = s.approve(s.raj, lock) }()
			synctest.Wait()
			s.monitor.Close()
			s.backend.Fail(nil)
			s.start()

			if deleted {
				s.released(s.monitor.Find(lock.GetName()))
				return
			}
			if s.want(unknown).GetRequest() != nil {
				t.Error("the request is still open")
			}
			s.wantHistory("release started", "release failed", "request voided")
		})
	}
}

func TestTwoApproversAtOnceReleaseOneLock(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock("nobody@known", apply)
		lock := s.want(unknown)
		s.requested(s.unlock(s.ben, lock))
		s.backend.aroundRelease = func(release func() error) error {
			defer s.backend.Put(network, []byte(`{"ID": "next"}`))
			return release()
		}
		var clicks sync.WaitGroup
		outcomes := make([]error, 2)
		for i, approver := range []auth.Caller{s.raj, s.kim} {
			clicks.Go(func() { _, outcomes[i] = s.approve(approver, lock) })
		}
		clicks.Wait()
		s.refused(pb.ErrorReason_ERROR_REASON_LOCK_GONE)(nil, errors.Join(outcomes...))
		if (outcomes[0] == nil) == (outcomes[1] == nil) || s.seen().GetId() != "next" {
			t.Errorf("outcomes %v, lock %v", outcomes, s.seen())
		}
	})
}

func TestARequestIsVoidOnceItsRunIsHeardOrItsTimeIsUp(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		s.wait(time.Minute)
		lock := s.want(silent)
		s.requested(s.unlock(s.ben, lock))
		run.send(&pb.ReportRunRequest{})
		s.wait(time.Minute)
		s.refused(pb.ErrorReason_ERROR_REASON_NO_REQUEST)(s.approve(s.raj, s.want(silent)))

		s.requested(s.unlock(s.ben, lock))
		s.wait(lockstate.RequestLife)
		s.refused(pb.ErrorReason_ERROR_REASON_NO_REQUEST)(s.approve(s.raj, lock))
		s.wantHistory("unlock requested", "request voided", "refused", "unlock requested", "request voided", "refused")
	})
}

func TestAReleasedRunThatComesBackIsKilled(t *testing.T) {
	for _, wasBound := range []bool{true, false} {
		play(t, standard, func(s *fixture) {
			run := s.witness(s.ana, apply, running)
			if !wasBound {
				run.disconnect()
			}
			s.lock(whoOf(s.ana), apply)
			run.showHolding()
			s.wait(time.Minute)
			s.releaseByTwo(s.want(silent))
			s.restart()
			s.lock(whoOf(s.ben), apply)
			if run.connect(); !run.stop.GetKill() {
				t.Errorf("bound %t: told %v", wasBound, run.stop)
			}
		})
	}
}

func TestAWaiterThatGetsTheLockAfterAReleaseIsNotKilled(t *testing.T) {
	play(t, standard, func(s *fixture) {
		waiter := s.witness(s.ana, apply, running)
		waiter.disconnect()
		s.lock(whoOf(s.ana), apply)
		s.wait(time.Minute)
		s.releaseByTwo(s.want(silent))
		s.lock(whoOf(s.ana), apply)
		waiter.showHolding()
		if waiter.connect(); waiter.stop != nil {
			t.Errorf("told %v", waiter.stop)
		}
		s.want(alive)
	})
}

func TestALingeringLockIsReleasedOnlyOnceItsLeftoversHaveEnded(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.die(false)
		lock := s.want(lingering)
		s.refused(pb.ErrorReason_ERROR_REASON_RUN_UNREACHABLE)(s.unlock(s.ana, lock))
		if run.readMail(); !run.stop.GetKill() {
			t.Fatalf("told %v", run.stop)
		}
		var unlocking sync.WaitGroup
		unlocking.Go(func() { s.released(s.unlock(s.ana, lock)) })
		s.wait(time.Second)
		s.want(lingering)
		run.die(true)
		unlocking.Wait()
	})
}

func TestACallerWhoHangsUpWhileLeftoversEndReleasesNothing(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.die(false)
		request := &pb.UnlockLockRequest{Name: s.want(lingering).GetName(), Reason: "stuck"}
		ctx, hangUp := context.WithCancel(s.t.Context())
		time.AfterFunc(time.Second, hangUp)
		if _, err := s.monitor.Unlock(ctx, s.ana, request); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		run.die(true)
		s.wait(time.Minute)
		s.want(dead)
	})
}

func TestACallerWhoHangsUpAfterTheAuditStillReleases(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		ctx, hangUp := context.WithCancel(s.t.Context())
		s.backend.aroundRelease = func(release func() error) error {
			hangUp()
			return release()
		}
		s.released(s.monitor.Unlock(ctx, s.ana, &pb.UnlockLockRequest{Name: s.want(dead).GetName(), Reason: "stuck"}))
	})
}

func TestAReadWaitsForAReleaseThatIsUnderWay(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		read := make(chan *pb.ListLocksResponse, 1)
		s.backend.aroundRelease = func(release func() error) error {
			go func() { read <- s.monitor.List(s.t.Context(), s.ben.Person, &pb.ListLocksRequest{Ref: network}) }()
			s.wait(time.Second)
			return release()
		}
		s.released(s.unlock(s.ana, s.want(dead)))
		if locks := (<-read).GetLocks(); len(locks) > 0 {
			t.Errorf("the read found %v", locks)
		}
	})
}

func TestAnOverrideNeedsASecondPersonAndKillsTheRun(t *testing.T) {
	play(t, release.Rules{Approvals: release.Solo}, func(s *fixture) {
		run := s.holder(s.ana, apply)
		lock := s.want(alive)
		override := &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "outage", Override: true}
		s.refused(pb.ErrorReason_ERROR_REASON_NOT_ALLOWED)(s.monitor.Unlock(s.t.Context(), s.raj, override))
		s.requested(s.monitor.Unlock(s.t.Context(), s.admin, override))
		run.send(&pb.ReportRunRequest{})
		s.refused(pb.ErrorReason_ERROR_REASON_OWN_REQUEST)(s.approve(s.admin, lock))
		s.released(s.approve(s.raj, lock))
		if run.readMail(); !run.stop.GetKill() {
			t.Errorf("told %v", run.stop)
		}
	})
}

func TestOnlyADeadPlanIsReleasedAutomatically(t *testing.T) {
	play(t, release.Rules{AutoRelease: true}, func(s *fixture) {
		plan := s.holder(s.ana, "OperationTypePlan")
		s.wait(time.Minute)
		s.want(silent)
		plan.die(true)
		s.wantFree()
		s.holder(s.ana, apply).die(true)
		s.wait(time.Minute)
		s.want(dead)
	})
}

func TestAHoldSurvivesARestartAndEndsOnTime(t *testing.T) {
	play(t, standard, func(s *fixture) {
		request := &pb.HoldStateRequest{State: network, Reason: "migration", Duration: durationpb.New(time.Hour)}
		lock, err := s.monitor.Hold(s.t.Context(), s.ben, request)
		if err != nil || lock.GetOwner() != "ben" || lock.GetWho() != "ben@tfwho" {
			t.Fatalf("got %v, %v", lock, err)
		}
		s.refused(pb.ErrorReason_ERROR_REASON_CONFLICT)(s.monitor.Hold(s.t.Context(), s.ana, request))
		s.requested(s.unlock(s.ana, lock))
		s.restart()
		s.wait(59 * time.Minute)
		s.want(pb.Verdict_VERDICT_HELD)
		s.wait(2 * time.Minute)
		s.wantFree()
		s.wantHistory("hold started", "lock taken", "released")

		// Anyone who can lock can write what a hold would. That makes no hold.
		s.lock("ben@tfwho", "hold")
		s.want(unknown)
	})
}

func TestAnAutomaticReleaseThatKeepsFailingSlowsDown(t *testing.T) {
	play(t, release.Rules{AutoRelease: true}, func(s *fixture) {
		tries := 0
		s.backend.aroundRelease = func(func() error) error {
			tries++
			return errors.New("access denied")
		}
		s.holder(s.ana, "OperationTypePlan").die(true)
		s.wait(10 * time.Minute)
		if tries != 5 {
			t.Errorf("tried %d times", tries)
		}
	})
}

func TestARequestIsVoidOnceTheProofOfDeathLapses(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.die(false)
		lock := s.want(lingering)
		s.requested(s.unlock(s.ben, lock))
		run.disconnect()
		s.wait(time.Minute)
		s.refused(pb.ErrorReason_ERROR_REASON_NO_REQUEST)(s.approve(s.raj, lock))
	})
}

func TestAStopIsSentEachTimeItIsAskedFor(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		for range 2 {
			run.stop = nil
			_, err := s.monitor.Stop(s.t.Context(), s.ana, &pb.StopLockRequest{Name: s.want(alive).GetName()})
			if run.readMail(); err != nil || run.stop == nil {
				t.Errorf("told %v, %v", run.stop, err)
			}
		}
	})
}
