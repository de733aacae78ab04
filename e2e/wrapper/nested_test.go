//go:build linux

package wrapper

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// nest is an apply on another state, which a provisioner of ana's run starts.
type nest struct {
	outer           *fixture
	dir, key, state string
}

// nest has ana's code run command in another state's folder. APPLY stands for an apply there.
func (s *fixture) nest(command string) nest {
	n := nest{outer: s, key: stage.OwnKey("inner")}
	n.dir, n.state = s.Project(rig.Program(s.t, s.engine), n.key, slow), stage.State(n.key)
	rig.WriteFile(s.t, filepath.Join(n.dir, "hold"), "")
	command = strings.NewReplacer("APPLY", s.engine+" apply -auto-approve", "TFWHO", stage.Binary(s.t, "tfwho")).Replace(command)
	s.write("main.tf", fmt.Sprintf(`resource "terraform_data" "outer" {
  provisioner "local-exec" { command = %q }
}`, "cd "+n.dir+"; exec >log 2>&1; "+command))
	s.t.Cleanup(func() { kill(s.ana.Processes(func([]string) bool { return true })...) })
	return n
}

// enginesIn returns ana's engines that work in dir.
func (s *fixture) enginesIn(dir string) []int {
	engines := s.ana.Processes(func(args []string) bool { return filepath.Base(args[0]) == s.engine })
	return slices.DeleteFunc(engines, func(pid int) bool {
		cwd, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		return cwd != dir
	})
}

// wrapperPID returns the process of ana's one wrapper.
func (s *fixture) wrapperPID() int {
	s.t.Helper()
	pids := s.ana.Processes(func(args []string) bool { return filepath.Base(args[0]) == "tfwho" && args[1] == s.engine })
	if len(pids) != 1 {
		s.t.Fatalf("found the wrappers %v", pids)
	}
	return pids[0]
}

func (n nest) awaitWorking() {
	n.outer.t.Helper()
	rig.Eventually(n.outer.t, "the nested apply has begun", func() bool {
		_, err := os.Stat(filepath.Join(n.dir, "working"))
		return err == nil
	})
	n.outer.ana.AwaitLock(n.outer.state, "alive", func(lock *pb.Lock) bool { return lock.GetVerdict() == alive })
}

// wantUnharmed lets the nested apply finish, and requires that it does.
func (n nest) wantUnharmed() {
	t := n.outer.t
	t.Helper()
	if len(n.outer.enginesIn(n.dir)) == 0 {
		t.Fatal("the nested engine has gone")
	}
	rig.Must(t, os.Remove(filepath.Join(n.dir, "hold")))
	rig.Eventually(t, "the nested apply has completed", func() bool {
		log, _ := os.ReadFile(filepath.Join(n.dir, "log"))
		return strings.Contains(string(log), "Apply complete!")
	})
	n.outer.ana.AwaitLock(n.state, "gone", nil)
}

func TestReleasingALingeringLockSparesANestedApply(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{"bare": "APPLY | cat", "wrapped": "exec TFWHO APPLY"} {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, quick, func(t *testing.T, s *fixture) {
				n := s.nest(command)
				run := s.ana.Start(s.engine, "apply", "-auto-approve")
				n.awaitWorking()
				s.ana.AwaitBound(s.state)
				kill(s.enginesIn(s.ana.Dir)...)
				run.Wait().Want(-1)
				left, nested := s.ana.AwaitVerdict(s.state, lingering).GetRun().GetStatus().GetLeftovers(), n.outer.enginesIn(n.dir)
				if !slices.ContainsFunc(left, func(p *pb.Process) bool { return slices.Contains(nested, int(p.GetPid())) && p.GetStart() != 0 }) {
					t.Errorf("the leftovers %v lack the engine %v", left, nested)
				}

				refusal := s.ana.Run("unlock", s.state, "--reason", "run died", "--yes")
				wantText(t, refusal.Stderr, "has not ended", s.engine)
				n.wantUnharmed()
				s.ana.AwaitVerdict(s.state, dead)
				s.ana.Run("unlock", s.state, "--reason", "run died", "--yes").Want(0)
			})
		})
	}
}

func TestAKillOfTheRunSparesANestedApply(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{"as the provisioner": "exec APPLY", "in the background": "(APPLY | cat &); while [ -e hold ]; do sleep 0.05; done"} {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
				n := s.nest(command)
				run := s.ana.Start(s.engine, "apply", "-auto-approve")
				n.awaitWorking()
				s.ana.AwaitBound(s.state)
				s.ana.Run("stop", s.state, "--kill", "--yes").Want(0)
				run.Wait().Want(-1)
				n.wantUnharmed()
			})
		})
	}
}

// Terraform before 1.1 works in a child that it marks in the environment. A
// provisioner that becomes an engine with that mark stands in for one here.
func TestTheSecondCopyOfAnOldEngineIsTheRunsOwn(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"interrupted": nil, "killed": {"--kill"}} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, "terraform", quick)
			n := s.nest("exec env cccf35992f8f3cd8d1d28f0109dd953e26664531=1 APPLY")
			run := s.ana.Start(s.engine, "apply", "-auto-approve")
			n.awaitWorking()
			s.ana.Run(append([]string{"stop", s.state, "--yes"}, flags...)...).Want(0)
			wantNoText(t, run.Wait().Stdout, "Interrupt received")
			rig.Eventually(t, "the second copy has gone", func() bool { return len(s.enginesIn(n.dir)) == 0 })
			if log, _ := os.ReadFile(filepath.Join(n.dir, "log")); strings.Contains(string(log), "Interrupt received") != (flags == nil) {
				t.Errorf("the second copy printed:\n%s", log)
			}
		})
	}
}

// The nested apply is an orphan with the tether, as close to the top as the launcher is.
func TestStopUnderALauncherInterruptsTheRunsOwnEngine(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		engine := rig.Program(t, s.engine)
		n := s.nest("(" + engine + " apply -auto-approve &); while [ -e hold ]; do sleep 0.05; done")
		run := s.ana.With(script(t, s.ana, s.engine, engine+` "$@"; exit $?`)).Start(s.engine, "apply", "-auto-approve")
		n.awaitWorking()
		s.ana.Run("stop", s.state, "--yes").Want(0)
		run.Await("Interrupt received")
		n.wantUnharmed()
		s.ana.AwaitLock(s.state, "gone", nil)
	})
}

func TestACancelledJobsLastKillSparesANestedApply(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		n := s.nest("(APPLY | cat &); while [ -e hold ]; do sleep 0.05; done")
		hanging := s.hangingBackend()
		job := s.ana.With("GITLAB_CI=true", "CI_SERVER_URL=https://ci.test", "CI_PROJECT_ID=1", "CI_PROJECT_PATH=a/b", "CI_JOB_ID=1")
		// A session of its own has no terminal, as a job has none.
		run := stage.Launch(t, job.Bare(rig.Program(t, "setsid"), "--wait", stage.Binary(t, "tfwho"), s.engine, "apply", "-auto-approve"))
		n.awaitWorking()
		hanging.Store(true)
		rig.Must(t, syscall.Kill(s.wrapperPID(), syscall.SIGTERM))
		run.Await("Interrupt received")
		kill(s.enginesIn(s.ana.Dir)...)
		run.Wait()
		n.wantUnharmed()
	})
}
