//go:build linux

package wrapper

import (
	"strings"
	"syscall"
	"testing"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestStopInterruptsOnceHoweverOftenItIsAsked(t *testing.T) {
	s := newFixture(t, "terraform", slow)
	// With no answer to its save, the engine is still there for a second signal.
	hanging := s.hangingBackend()
	run := s.midApply()
	hanging.Store(true)
	s.ana.Run("stop", "--yes", "--reason", "first").Want(0)
	run.Await("Interrupt received")
	s.ana.Run("stop", "--yes", "--reason", "second").Want(0)
	run.Await("second")
	s.ana.Run("stop", "--kill", "--yes").Want(0)
	wantNoText(t, run.Wait().Want(-1).Stderr, "Two interrupts")
	s.ana.AwaitVerdict(s.state, dead)
}

func TestStopAfterCtrlCIsNotASecondInterrupt(t *testing.T) {
	s := newFixture(t, "tofu", slow)
	hanging := s.hangingBackend()
	run := s.midApply()
	hanging.Store(true)
	run.SignalGroup(syscall.SIGINT)
	run.Await("Interrupt received")
	s.ana.Run("stop", "--yes", "--reason", "too slow").Want(0)
	run.Await("too slow")
	s.ana.Run("stop", "--kill", "--yes").Want(0)
	wantNoText(t, run.Wait().Want(-1).Stderr, "Two interrupts")
}

func TestStopLetsTheRunSaveAndUnlock(t *testing.T) {
	onEachEngine(t, slow, func(t *testing.T, s *fixture) {
		run := s.midApply()
		s.colleague("mia", "member").Run("stop", "--yes").Want(4)
		s.colleague("raj", "approver").Run("stop", "--yes", "--reason", "hotfix").Want(0)
		wantText(t, run.Wait().Want(1).Stderr, "raj", "hotfix")
		s.ana.AwaitLock(s.state, "gone", nil)
		wantText(t, s.storedState(), `"slow"`)
	})
}

func TestStopReachesASuspendedRun(t *testing.T) {
	onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
		s.suspendedAtPrompt()
		s.ana.Run("stop", "--yes").Want(0)
		s.ana.AwaitLock(s.state, "gone", nil)
	})
}

func TestAnOverrideKillsTheRun(t *testing.T) {
	s := newFixture(t, "tofu", slow)
	run := s.midApply()
	raj := s.colleague("raj", "approver")
	raj.Run("unlock", s.state, "--reason", "outage", "--yes").Want(4)
	s.Admin.Run("unlock", s.state, "--override", "--reason", "outage", "--yes").Want(3)
	raj.Run("approve", s.state, "--yes").Want(0)
	wantText(t, run.Wait().Want(-1).Stderr, "tfwho:")
	s.ana.AwaitLock(s.state, "gone", nil)
	wantNoText(t, s.storedState(), `"slow"`)
}

func TestOnlyADeadPlanIsReleasedAutomatically(t *testing.T) {
	s := newFixture(t, "terraform", quick, "auto_release: true")
	s.atPrompt().SignalGroup(syscall.SIGKILL)
	s.ana.AwaitVerdict(s.state, dead)
	s.ana.Run("unlock", "--reason", "run died", "--yes").Want(0)

	// Reading a state from a pipe that nobody writes keeps the plan going.
	if err := syscall.Mkfifo(s.path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.write("main.tf", `data "terraform_remote_state" "stuck" {
  backend = "local"
  config  = { path = "pipe" }
}`)
	plan := s.ana.Start("terraform", "plan")
	s.ana.AwaitLock(s.state, "bound to a plan", func(lock *pb.Lock) bool { return lock.GetBound() && strings.HasSuffix(lock.GetOperation(), "Plan") })
	plan.SignalGroup(syscall.SIGKILL)
	s.ana.AwaitLock(s.state, "gone", nil)
}
