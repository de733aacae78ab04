//go:build linux

package wrapper

import (
	"bufio"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfwho/tfwho/e2e/internal/stage"
	"github.com/tfwho/tfwho/internal/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// wantUnproven checks the lock once the daemon has heard all that there is.
func (s *scene) wantUnproven(person stage.Person) {
	s.t.Helper()
	s.awaitQuiet(person)
	lock := person.AwaitLock(s.state, "read again", func(lock *pb.Lock) bool { return !lock.GetAwaitingRead() })
	if lock.GetVerdict() != unknown {
		s.t.Fatalf("the lock is %v: %v", lock.GetVerdict(), lock.GetEvidence())
	}
}

// awaitRun waits until a run's status passes test.
func (s *scene) awaitRun(what string, test func(*pb.RunStatus) bool) {
	s.t.Helper()
	rig.Eventually(s.t, "a run is "+what, func() bool {
		list, err := pb.NewRunServiceClient(s.ana.Conn).ListRuns(s.t.Context(), &pb.ListRunsRequest{})
		rig.Must(s.t, err)
		return slices.ContainsFunc(list.GetRuns(), func(run *pb.Run) bool { return test(run.GetStatus()) })
	})
}

// putLock stands in for another holder on this machine, who began at created.
func (s *scene) putLock(created time.Time) {
	lock, err := json.Marshal(map[string]string{
		"ID": "another-holder", "Who": stage.Who(s.t), "Operation": "OperationTypeApply", "Created": created.UTC().Format(time.RFC3339Nano),
	})
	rig.Must(s.t, err)
	// Deleted first, or the rig would keep the old object's checksum.
	s.S3.Delete(s.t, s.key+".tflock")
	s.S3.Put(s.t, s.key+".tflock", lock)
}

func TestAKilledWaiterIsNotTheHolder(t *testing.T) {
	onEachEngine(t, quick, func(_ *testing.T, s *scene) {
		s.putLock(time.Now())
		waiter := s.ana.Start(s.engine, "apply", "-lock-timeout=5m")
		waiter.Await("Acquiring state lock")
		waiter.SignalGroup(syscall.SIGSTOP)

		// Every field of this holder's lock matches the waiter.
		s.S3.Delete(s.t, s.key+".tflock")
		holder := s.bare("apply")
		holder.Await(prompt)
		waiter.SignalGroup(syscall.SIGKILL)
		s.wantUnproven(s.ana)
		holder.Type("yes\n")
		holder.Wait().Want(0)
	})
}

func TestARunWithoutLockingIsNotTheHolder(t *testing.T) {
	const asks = quick + `variable "asked" {}`
	engine := rig.Program(t, "tofu")
	for name, start := range map[string]func(*scene) *stage.Process{
		"flag": func(s *scene) *stage.Process { return s.ana.Start("tofu", "apply", "-lock=false") },
		"environment": func(s *scene) *stage.Process {
			return s.ana.With("TF_CLI_ARGS_apply=-lock=false").Start("tofu", "apply")
		},
		"shim": func(s *scene) *stage.Process {
			return s.ana.With(script(s.t, s.ana, "tofu", "TF_CLI_ARGS=-lock=false exec "+engine+` "$@"`)).Start("tofu", "apply")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "tofu", asks)
			run := start(s)
			run.Await(prompt)
			// The holder begins between the run's start and its approval prompt.
			s.bare("apply", "-var", "asked=1").Await(prompt)
			run.Type("1\n")
			run.Await("Only 'yes' will be accepted")
			s.ana.AwaitLock(s.state, "seen", func(*pb.Lock) bool { return true })
			if name != "shim" {
				run.Await("-lock=false, but " + stage.Who(t) + " holds the lock")
			}
			run.SignalGroup(syscall.SIGKILL)
			s.wantUnproven(s.ana)
		})
	}
}

func TestARunThatHasUnlockedAndStillPrintsIsNotTheHolder(t *testing.T) {
	const long = quick + `output "long" { value = [for i in range(1000) : "${terraform_data.quick.id}${format("%0999d", i)}"] }`
	onEachEngine(t, long, func(t *testing.T, s *scene) {
		// The daemon never sees the run's own lock, so only the output can tell.
		s.KillDaemon()
		command := s.ana.Command(s.engine, "apply", "-auto-approve")
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		pager, err := command.StdoutPipe()
		rig.Must(t, err)
		rig.Must(t, command.Start())
		var planned time.Time
		for lines := bufio.NewScanner(pager); lines.Scan() && !strings.Contains(lines.Text(), "Apply complete!"); {
			if planned.IsZero() {
				planned = time.Now()
			}
		}
		s.putLock(planned)
		kill(s.enginePID())
		rig.Must(t, syscall.Kill(-command.Process.Pid, syscall.SIGKILL))
		_ = command.Wait()
		s.StartDaemon()
		s.wantUnproven(s.ana)
	})
}

func TestALaunchersDeathIsNotTheEngines(t *testing.T) {
	s := newScene(t, "terraform", slow)
	// Like Node or Python, it does not pass the tether on.
	launcher := `exec bash -c 'exec 100>&- ; "$0" "$@" & wait' ` + rig.Program(t, "terraform") + ` "$@"`
	run := s.ana.With(script(t, s.ana, "terraform", launcher)).Start("terraform", "apply", "-auto-approve")
	s.awaitWorking()
	s.awaitRun("applying", func(status *pb.RunStatus) bool { return status.GetHolding() })
	s.ana.AwaitVerdict(s.state, alive)
	kill(s.ana.Processes(func(args []string) bool { return args[0] == "bash" })...)
	run.Wait().Want(-1)
	s.ana.AwaitVerdict(s.state, unknown)
	s.letGo()
	s.ana.AwaitLock(s.state, "gone", nil)
	wantText(t, s.storedState(), `"slow"`)
}

// Terraform before 1.1 works in a second copy of itself. A provisioner that
// becomes a console, which waits for its input, stands in for that here.
func TestAnEngineThatOutlivesTheWatchedOneIsNotALeftover(t *testing.T) {
	s := newScene(t, "terraform", `
resource "terraform_data" "slow" {
  provisioner "local-exec" {
    command = "mkdir empty; cd empty; mkfifo input; exec terraform console <>input"
  }
}`)
	run := s.ana.Start("terraform", "apply", "-auto-approve")
	s.ana.AwaitBound(s.state)
	var second []int
	rig.Eventually(t, "the second engine runs", func() bool {
		second = s.ana.Processes(func(args []string) bool { return len(args) > 1 && args[1] == "console" })
		return len(second) > 0
	})
	t.Cleanup(func() {
		kill(s.ana.Processes(func(args []string) bool { return slices.Contains(args, "console") })...)
	})
	kill(slices.DeleteFunc(s.ana.Processes(func(args []string) bool { return filepath.Base(args[0]) == "terraform" }),
		func(pid int) bool { return slices.Contains(second, pid) })...)
	run.Wait().Want(-1)
	wantText(t, strings.Join(s.ana.AwaitVerdict(s.state, unknown).GetEvidence(), " "), "may still be running")
	kill(second...)
	s.ana.AwaitVerdict(s.state, dead)
}

func TestAnUntrustedTokenProvesNothing(t *testing.T) {
	s := newScene(t, "tofu", quick)
	raj := s.colleague("raj", "member")
	run := raj.Start("tofu", "apply")
	run.Await(prompt)
	s.awaitRun("holding", (*pb.RunStatus).GetHolding)
	run.SignalGroup(syscall.SIGKILL)
	s.wantUnproven(raj)
}

func TestALockFromAClockThatDisagreesIsNotBound(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		t.Run(skew.String(), func(t *testing.T) {
			s := newScene(t, "terraform", quick)
			s.KillDaemon()
			run := s.ana.Start("terraform", "apply")
			run.Await(prompt)
			s.putLock(time.Now().Add(skew))
			s.StartDaemon()
			s.awaitRun("holding", (*pb.RunStatus).GetHolding)
			run.SignalGroup(syscall.SIGKILL)
			s.wantUnproven(s.ana)
		})
	}
}
