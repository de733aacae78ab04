//go:build linux

package wrapper

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// counter stands in for an engine, which is gone before a late second signal
// could show. It prints each signal that it gets, and ends a second after it.
const counter = `got=0
trap 'echo got INT; got=1' INT
trap 'echo got TERM; got=1' TERM
trap 'echo got HUP; got=1' HUP
trap 'echo got QUIT; got=1' QUIT
ulimit -c 0
echo ready
while [ $got = 0 ]; do sleep 0.05; done
for i in 1 2 3 4 5 6 7 8 9 10; do sleep 0.1; done`

func TestEachSignalReachesTheEngineOnce(t *testing.T) {
	s := newFixture(t, "tofu", quick)
	ana := s.ana.With(script(t, s.ana, "tofu", counter))
	type trial struct {
		name string
		run  *stage.Process
	}
	var trials []trial
	for name, signal := range map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "QUIT": syscall.SIGQUIT} {
		for _, send := range []func(*stage.Process, syscall.Signal){(*stage.Process).Signal, (*stage.Process).SignalGroup} {
			run := ana.Start("tofu", "apply")
			run.Await("ready")
			send(run, signal)
			trials = append(trials, trial{name, run})
		}
	}
	for _, trial := range trials {
		if output := trial.run.Wait().Want(0).Stdout; output != "ready\ngot "+trial.name+"\n" {
			t.Errorf("one %s gave %q", trial.name, output)
		}
	}
}

func TestOneInterruptSavesAndUnlocks(t *testing.T) {
	t.Parallel()
	for name, send := range map[string]func(*fixture, *stage.Process){
		"to the wrapper alone": func(_ *fixture, run *stage.Process) { run.Signal(syscall.SIGTERM) },
		"to the group":         func(_ *fixture, run *stage.Process) { run.SignalGroup(syscall.SIGINT) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, "terraform", slow)
			run := s.midApply()
			send(s, run)
			result := run.Wait().Want(1, "Interrupt received")
			wantNoText(t, result.Stderr, "Two interrupts")
			wantText(t, s.storedState(), `"quick"`, `"slow"`)
			s.ana.AwaitLock(s.state, "gone", nil)
		})
	}
}

func TestCtrlCOnATerminal(t *testing.T) {
	onEachEngine(t, slow, func(t *testing.T, s *fixture) {
		term := openTerminal(t, s.ana.Command(s.engine, "apply", "-auto-approve"), 100)
		s.awaitWorking()
		term.press(ctrlC)
		screen, status := term.wait()
		if status != 1 || strings.Count(screen, "Interrupt received") != 1 || strings.Contains(screen, "Two interrupts") {
			t.Errorf("status %d:\n%s", status, screen)
		}
		wantText(t, s.storedState(), `"slow"`)
	})
}

func (s *fixture) awaitProcess(want pb.ProcessState) *pb.Lock {
	s.t.Helper()
	return s.ana.AwaitLock(s.state, want.String(), func(lock *pb.Lock) bool { return lock.GetRun().GetStatus().GetProcess() == want })
}

// suspendedAtPrompt has ana press Ctrl-Z at the approval prompt.
func (s *fixture) suspendedAtPrompt() *terminal {
	shell := openShell(s.t, s.ana)
	shell.press("$TFWHO " + s.engine + " apply\n")
	shell.await(prompt)
	s.ana.AwaitBound(s.state)
	shell.press(ctrlZ)
	shell.await("Stopped")
	if lock := s.awaitProcess(pb.ProcessState_PROCESS_STATE_SUSPENDED); lock.GetVerdict() != alive {
		s.t.Fatalf("a suspended run's lock is %v", lock.GetVerdict())
	}
	return shell
}

func TestCtrlZAndFg(t *testing.T) {
	onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
		shell := s.suspendedAtPrompt()
		shell.press("fg; echo status=$?\n")
		s.awaitProcess(pb.ProcessState_PROCESS_STATE_RUNNING)
		shell.press("yes\n")
		shell.await("Apply complete!")
		shell.await("status=0")
		s.ana.AwaitLock(s.state, "gone", nil)
	})
}

func TestUnderNohupAHangUpIsIgnored(t *testing.T) {
	s := newFixture(t, "tofu", slow)
	run := stage.Launch(t, s.ana.Bare("nohup", stage.Binary(t, "tfwho"), "tofu", "apply", "-auto-approve"))
	s.awaitWorking()
	run.SignalGroup(syscall.SIGHUP)
	s.letGo()
	run.Wait().Want(0, "Apply complete!")
}
