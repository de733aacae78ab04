package monitor

import (
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// silentJob has a run in CI fall silent in the middle of an apply.
func (s *fixture) silentJob() (*witness, lockstate.JobQuestion) {
	w := s.witness(s.ana, apply, pb.ProcessState_PROCESS_STATE_RUNNING, func(w *witness) { w.info.CiJob = &pb.CiJob{JobId: 1, OnRunner: true} })
	s.lock(w.info.GetWho(), apply)
	w.showHolding()
	w.change(func(status *pb.RunStatus) {
		status.Resources = &pb.Resources{InFlight: []string{"a.b"}, InFlightCount: 1}
	})
	if w.disconnect(); len(s.monitor.JobQuestions()) > 0 {
		s.t.Fatal("a run that was just heard is asked about")
	}
	s.wait(time.Minute)
	s.want(pb.Verdict_VERDICT_SILENT)
	return w, s.monitor.JobQuestions()[0]
}

func (s *fixture) jobEnded(question lockstate.JobQuestion) {
	s.monitor.AnswerJob(question, verdict.Job{
		Outcome: "cancelled", Start: question.Start, End: time.Now().Add(-30 * time.Second), AsOf: time.Now(), Discarded: true, Linger: 20 * time.Second,
	})
	synctest.Wait()
}

func (s *fixture) wantRecoveries(count int) {
	s.t.Helper()
	if list := s.recoveries(); len(list) != count {
		s.t.Fatalf("want %d recoveries, got %v", count, list)
	}
}

func TestAVanishedRunIsDeadAcrossARestart(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		w, question := s.silentJob()
		s.jobEnded(question)
		s.restart()
		lock := s.want(pb.Verdict_VERDICT_DEAD)
		if !lock.GetRun().GetVanished() || !lock.GetRun().GetStatus().GetStateMayBeIncomplete() {
			t.Errorf("got %v", lock.GetRun())
		}
		s.wantRecoveries(1)
		s.released(s.unlock(s.raj, lock))
		s.wait(time.Hour)
		if w.connect(); !w.stop.GetKill() {
			t.Error("it came back without its lock, and is not killed")
		}
	})
}

func TestARunThatUnlockedUnheardIsNeverDead(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		_, question := s.silentJob()
		name := s.seen().GetName()
		s.backend.Remove(network)
		s.jobEnded(question)
		if lock, err := s.monitor.Find(name); err != nil || lock.GetEnd() == nil || lock.GetVerdict() != pb.Verdict_VERDICT_SILENT {
			t.Errorf("got %v, %v", lock, err)
		}
	})
}

func TestAHeartbeatOutranksTheCISystem(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		w, question := s.silentJob()
		s.jobEnded(question)
		s.want(pb.Verdict_VERDICT_DEAD)
		w.connect()
		s.want(pb.Verdict_VERDICT_ALIVE)
		s.wantRecoveries(0)

		// An answer from the earlier silence does not count for the next.
		w.disconnect()
		s.wait(time.Minute)
		s.jobEnded(question)
		s.want(pb.Verdict_VERDICT_SILENT)
	})
}
