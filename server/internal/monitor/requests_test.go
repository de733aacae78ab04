package monitor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// unownedLock returns an UNKNOWN lock that is nobody's.
func (s *fixture) unownedLock() *pb.Lock {
	s.lock("nobody@known", apply)
	return s.want(unknown)
}

func (s *fixture) ask(caller auth.Caller, lock *pb.Lock, reason string) (*pb.Lock, error) {
	return s.monitor.Unlock(s.t.Context(), caller, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: reason})
}

func (s *fixture) withdraw(caller auth.Caller, lock *pb.Lock) (*pb.Lock, error) {
	return s.monitor.Withdraw(s.t.Context(), caller, &pb.WithdrawUnlockRequest{Name: lock.GetName()})
}

func (s *fixture) stopWaiting(caller auth.Caller, lock *pb.Lock) (*pb.Lock, error) {
	return s.monitor.StopWaiting(s.t.Context(), caller, &pb.StopWaitingRequest{Name: lock.GetName()})
}

func (s *fixture) done(_ *pb.Lock, err error) { s.t.Helper(); rig.Must(s.t, err) }

// wantPeople checks the lock's requests, its closed requests and its waiters.
func (s *fixture) wantPeople(want string) {
	s.t.Helper()
	lock := s.seen()
	var facts []string
	for _, request := range plain.Requests(lock) {
		facts = append(facts, request.GetPerson()+" asks: "+request.GetReason())
	}
	for _, closed := range lock.GetClosedRequests() {
		facts = append(facts, strings.TrimSpace(fmt.Sprintf("%s's %s %s", closed.GetRequest().GetPerson(), plain.Word(closed.GetOutcome()), closed.GetReason())))
	}
	for _, waiter := range lock.GetWaiters() {
		facts = append(facts, waiter.GetPerson()+" waits")
	}
	if got := strings.Join(facts, "; "); got != want {
		s.t.Fatalf("want %q, got %q", want, got)
	}
}

func TestASecondRequestIsKeptAndApprovesNothing(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		for range 2 {
			s.requested(s.ask(s.ben, lock, "stuck"))
			s.requested(s.ask(s.raj, lock, "job was cancelled"))
		}
		s.restart()
		s.wantPeople("ben asks: stuck; raj asks: job was cancelled; ben waits; raj waits")
		s.requested(s.ask(s.raj, lock, "runner is gone"))
		s.wantPeople("ben asks: stuck; raj asks: runner is gone; ben waits; raj waits")
		s.released(s.approve(s.raj, lock))
	})
}

func TestARequestPastTheLimitIsRefused(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		for i := range 11 {
			s.requested(s.ask(s.person(fmt.Sprint("member", i), pb.Role_ROLE_MEMBER), lock, "stuck"))
		}
		s.refused(pb.ErrorReason_ERROR_REASON_TOO_MANY)(s.ask(s.ben, lock, "stuck"))
	})
}

func TestAskingDoesNotReleaseALockThatHasBecomeDead(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		s.wait(time.Minute)
		lock := s.want(silent)
		run.die(true)
		s.want(dead)
		s.requested(s.monitor.Unlock(s.t.Context(), s.raj, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "stuck", SeenVerdict: silent, AskOnly: true}))
		s.released(s.approve(s.raj, lock))
	})
}

func TestARequestThatReplacedAnotherIsApprovedOnlyByName(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		approve := func(requestID string) (*pb.Lock, error) {
			return s.monitor.Approve(s.t.Context(), s.raj, &pb.ApproveUnlockRequest{Name: lock.GetName(), RequestId: requestID})
		}
		s.requested(s.ask(s.ben, lock, "first"))
		read := s.seen().GetRequest().GetId()
		s.done(s.withdraw(s.ben, lock))
		s.requested(s.ask(s.ben, lock, "second"))
		s.restart()
		s.refused(pb.ErrorReason_ERROR_REASON_NO_REQUEST)(approve(read))
		s.refused(pb.ErrorReason_ERROR_REASON_NO_REQUEST)(approve(""))
		s.released(approve(s.seen().GetRequest().GetId()))
	})
}

func TestAWithdrawalClosesOnlyOnesOwnRequestAndItsWait(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		s.requested(s.ask(s.ben, lock, "first"))
		s.requested(s.ask(s.ana, lock, "second"))
		s.done(s.monitor.Ping(s.t.Context(), s.ana, &pb.PingLockRequest{Name: lock.GetName()}))
		s.refused(pb.ErrorReason_ERROR_REASON_NO_REQUEST)(s.withdraw(s.raj, lock))
		s.done(s.monitor.Deny(s.t.Context(), s.ben, &pb.DenyUnlockRequest{Name: lock.GetName()}))
		s.wantPeople("ana asks: second; ben's withdrawn; ana waits")
		s.done(s.withdraw(s.ana, lock))
		s.wantPeople("ben's withdrawn; ana's withdrawn; ana waits")
		s.wantHistory("unlock requested", "unlock requested", "request withdrawn", "stopped waiting", "request withdrawn")
	})
}

func TestEveryAskerLearnsHowTheirRequestEnded(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		s.requested(s.ask(s.ben, lock, "first"))
		s.wait(time.Hour)
		s.requested(s.ask(s.ana, lock, "second"))
		s.requested(s.ask(s.kim, lock, "third"))
		s.wait(lockstate.RequestLife - time.Minute)
		s.wantPeople("ana asks: second; kim asks: third; ben's voided Nobody answered in time.; ben waits; ana waits; kim waits")
		s.done(s.monitor.Deny(s.t.Context(), s.raj, &pb.DenyUnlockRequest{Name: lock.GetName(), Reason: "it runs"}))
		s.restart()
		s.wantPeople("ben's voided Nobody answered in time.; ana's denied it runs; kim's denied it runs; ben waits; ana waits; kim waits")
		s.wantHistory("request voided", "request denied", "request denied")
	})
}

func TestARequestBehindAnOverrideDoesNotOutliveItsRunBeingHeard(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		lock := s.want(alive)
		s.requested(s.monitor.Unlock(s.t.Context(), s.admin, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "outage", Override: true}))
		s.wait(time.Minute)
		s.requested(s.unlock(s.ben, s.want(silent)))
		run.send(&pb.ReportRunRequest{})
		s.wait(time.Minute)
		s.done(s.withdraw(s.admin, lock))
		if request := s.want(silent).GetRequest(); request != nil {
			t.Errorf("still open: %v", request)
		}
	})
}

func TestAWaitCanBeEndedUnlessARequestOrARunStandsForIt(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		inLine := s.witness(s.ben, apply, queued)
		s.requested(s.unlock(s.ana, lock))
		pinged, err := s.monitor.Ping(s.t.Context(), s.kim, &pb.PingLockRequest{Name: lock.GetName()})
		if err != nil || !slices.Contains(pinged.GetActions(), pb.Action_ACTION_STOP_WAITING) {
			t.Fatalf("got %v, %v", pinged, err)
		}
		s.refused(pb.ErrorReason_ERROR_REASON_CONFLICT)(s.stopWaiting(s.ben, lock))
		s.refused(pb.ErrorReason_ERROR_REASON_CONFLICT)(s.stopWaiting(s.ana, lock))
		inLine.disconnect()
		for _, caller := range []auth.Caller{s.ben, s.kim, s.kim} {
			s.done(s.stopWaiting(caller, lock))
		}
		s.wantPeople("ana asks: stuck; ana waits")
	})
}
