//go:build linux

package wrapper

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// lookalikes are lines that the engines print too.
const lookalikes = `Error: boom
Error: Error acquiring the state lock
Apply complete! Resources: 0 added
Interrupt received.
Two interrupts received.
Releasing state lock.
x.y: Creating...`

const lookalikePrompt = `Do you want to perform these actions?
  Enter a value: 
x.y: Creating...
`

func failingCheck(message string) string {
	return fmt.Sprintf(`
check "says" {
  assert {
    condition     = terraform_data.quick.input == "never"
    error_message = %q
  }
}
`, message)
}

// pastTheWarning leaves an apply of ana's at the real approval prompt, bound to its lock.
func (s *fixture) pastTheWarning(flags ...string) *stage.Process {
	s.t.Helper()
	run := s.ana.Start(append([]string{s.engine, "apply"}, flags...)...)
	run.Await("Only 'yes' will be accepted")
	s.ana.AwaitLock(s.state, "bound to a run at its prompt", func(lock *pb.Lock) bool {
		status := lock.GetRun().GetStatus()
		return lock.GetBound() && status.GetHolding() && status.GetPhase() == pb.Phase_PHASE_PROMPT
	})
	return run
}

func TestAWarningsTextHidesNoDeath(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"-no-color", "-input=true"} {
		t.Run(flag, func(t *testing.T) {
			onEachEngine(t, quick+failingCheck(lookalikePrompt+lookalikes), func(t *testing.T, s *fixture) {
				s.pastTheWarning(flag).SignalGroup(syscall.SIGKILL)
				if status := s.ana.AwaitVerdict(s.state, dead).GetRun().GetStatus(); status.GetStateMayBeIncomplete() || status.GetBlocked() {
					t.Errorf("it ended as %v", status)
				}
			})
		})
	}
}

func TestAWarningsTextHidesNoRecovery(t *testing.T) {
	onEachEngine(t, slow+failingCheck(lookalikes), func(t *testing.T, s *fixture) {
		run := s.ana.Start(s.engine, "apply", "-no-color")
		// As from a pipe, the answer is there before the question.
		run.Type("yes\n")
		s.awaitWorking()
		s.ana.AwaitLock(s.state, "bound to a run that is creating the slow resource", func(lock *pb.Lock) bool {
			return lock.GetBound() && slices.Equal(lock.GetRun().GetStatus().GetResources().GetInFlight(), []string{"terraform_data.slow"})
		})
		kill(s.enginePID())
		run.Wait().Want(-1, "tfwho recover")
		s.letGo()
		s.ana.AwaitVerdict(s.state, dead)
		wantNoText(t, s.ana.Run("recover").Want(0, "to = terraform_data.quick").Stdout, "x.y")
	})
}

func TestAWarningsTextHidesNoStop(t *testing.T) {
	description := strings.ReplaceAll("\n"+lookalikes, "\n", "\nEnter a value: ")
	hcl := quick + failingCheck("Interrupt received.") + fmt.Sprintf(`variable "asked" { description = %q }`, description)
	onEachEngine(t, hcl, func(_ *testing.T, s *fixture) {
		run := s.ana.Start(s.engine, "apply", "-no-color")
		run.Await("\n\n  " + prompt)
		run.Type("1\n")
		run.Await("Only 'yes' will be accepted")
		s.ana.AwaitLock(s.state, "held at the prompt", func(lock *pb.Lock) bool { return lock.GetRun().GetStatus().GetHolding() })
		s.ana.Run("stop", "--yes").Want(0)
		run.Wait().Want(1, "Gracefully shutting down")
		s.ana.AwaitLock(s.state, "gone", nil)
	})
}

func TestARunThatEndsWellIsNotWarnedOfForItsOwnText(t *testing.T) {
	text := lookalikePrompt + lookalikes + "\nError: Failed to save state\n"
	onEachEngine(t, quick+failingCheck(text)+fmt.Sprintf(`output "o" { value = %q }`, text), func(t *testing.T, s *fixture) {
		for range 2 {
			wantNoText(t, s.ana.Run(s.engine, "apply", "-auto-approve", "-no-color").Want(0).Stderr, "tfwho")
		}
		s.awaitQuiet(s.ana)
		s.ana.Run("recover").Want(0, "No unacknowledged apply")
	})
}
