//go:build linux

package wrapper

import (
	"bufio"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// wantUnproven checks, once the daemon has heard that every wrapped run has ended,
// that it has tied the lock to none of them and has never called it dead.
func (s *fixture) wantUnproven(person stage.Person) *pb.Lock {
	s.t.Helper()
	rig.Eventually(s.t, "no run is left", func() bool { return len(s.runs()) == 0 })
	lock := person.AwaitLock(s.state, "read again", func(lock *pb.Lock) bool { return !lock.GetAwaitingRead() })
	if lock.GetBound() {
		s.t.Fatalf("the lock is bound, and %v: %v", lock.GetVerdict(), lock.GetEvidence())
	}
	s.wantNever(dead, lingering)
	return lock
}

// wantNever checks the whole history, since a wrong verdict can last only a moment.
func (s *fixture) wantNever(verdicts ...pb.Verdict) {
	s.t.Helper()
	history, err := pb.NewHistoryServiceClient(s.ana.Conn).ListEvents(s.t.Context(), &pb.ListEventsRequest{IncludeRoutine: true}, grpc.WaitForReady(true))
	rig.Must(s.t, err)
	for _, event := range history.GetEvents() {
		if slices.Contains(verdicts, event.GetVerdict()) {
			s.t.Fatalf("the lock was once %v: %v", event.GetVerdict(), event.GetEvidence())
		}
	}
}

// awaitRival waits until a look has found the lock's holder running.
func (s *fixture) awaitRival(holder *stage.Process) {
	s.t.Helper()
	s.ana.AwaitLock(s.state, "kept alive by its holder", func(lock *pb.Lock) bool {
		return lock.GetVerdict() == alive && strings.Contains(lock.GetEvidence()[0], fmt.Sprintf("(PID %d,", holder.PID))
	})
	s.wantNever(dead, lingering, abandoned)
}

func (s *fixture) runs() []*pb.Run {
	s.t.Helper()
	list, err := pb.NewRunServiceClient(s.ana.Conn).ListRuns(s.t.Context(), &pb.ListRunsRequest{}, grpc.WaitForReady(true))
	rig.Must(s.t, err)
	return list.GetRuns()
}

// awaitRun waits until a run's status passes test.
func (s *fixture) awaitRun(what string, test func(*pb.RunStatus) bool) {
	s.t.Helper()
	rig.Eventually(s.t, "a run is "+what, func() bool {
		return slices.ContainsFunc(s.runs(), func(run *pb.Run) bool { return test(run.GetStatus()) })
	})
}

// putLock stands in for another holder on this machine, who began at created.
func (s *fixture) putLock(created time.Time) {
	lock, err := json.Marshal(map[string]string{
		"ID": "another-holder", "Who": stage.Who(s.t), "Operation": "OperationTypeApply", "Created": created.UTC().Format(time.RFC3339Nano),
	})
	rig.Must(s.t, err)
	// Deleted first, or the rig would keep the old object's checksum.
	s.S3.Delete(s.t, s.key+".tflock")
	s.S3.Put(s.t, s.key+".tflock", lock)
}

func TestAKilledWaiterIsNotTheHolder(t *testing.T) {
	onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
		s.S3.Put(s.t, s.key+".tflock", []byte(`{"ID": "earlier", "Who": "raj@x1", "Operation": "OperationTypeApply"}`))
		waiter := s.ana.Start(s.engine, "apply", "-lock-timeout=5m")
		waiter.Await("Acquiring state lock")
		waiter.SignalGroup(syscall.SIGSTOP)

		// Every field of this holder's lock matches the waiter.
		s.S3.Delete(s.t, s.key+".tflock")
		holder := s.bare("apply")
		holder.Await(prompt)
		waiter.SignalGroup(syscall.SIGKILL)
		s.awaitRival(holder)
		holder.Type("yes\n")
		holder.Wait().Want(0)
	})
}

func TestARunWithoutLockingIsNotTheHolder(t *testing.T) {
	engine := rig.Program(t, "tofu")
	for name, start := range map[string]func(*fixture) *stage.Process{
		"flag": func(s *fixture) *stage.Process { return s.ana.Start("tofu", "apply", "-lock=false") },
		"environment": func(s *fixture) *stage.Process {
			return s.ana.With("TF_CLI_ARGS_apply=-lock=false").Start("tofu", "apply")
		},
		"shim": func(s *fixture) *stage.Process {
			return s.ana.With(script(s.t, s.ana, "tofu", "TF_CLI_ARGS=-lock=false exec "+engine+` "$@"`)).Start("tofu", "apply")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, "tofu", asks)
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
	onEachEngine(t, long, func(t *testing.T, s *fixture) {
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
		s.awaitQuiet(s.ana)
		s.wantUnproven(s.ana)
	})
}

func TestALaunchersDeathIsNotTheEngines(t *testing.T) {
	s := newFixture(t, "terraform", slow)
	// Like Node or Python, it does not pass the tether on.
	launcher := `exec bash -c 'exec 100>&- ; "$0" "$@" & wait' ` + rig.Program(t, "terraform") + ` "$@"`
	run := s.ana.With(script(t, s.ana, "terraform", launcher)).Start("terraform", "apply", "-auto-approve")
	s.awaitWorking()
	s.awaitRun("applying", func(status *pb.RunStatus) bool { return status.GetHolding() })
	s.ana.AwaitVerdict(s.state, alive)
	kill(s.ana.Processes(func(args []string) bool { return args[0] == "bash" })...)
	run.Wait().Want(-1)
	s.ana.AwaitLock(s.state, "kept alive by the engine", func(lock *pb.Lock) bool { return lock.GetVerdict() == alive && lock.GetRun() == nil })
	s.wantNever(dead, lingering, abandoned)
	s.letGo()
	s.ana.AwaitLock(s.state, "gone", nil)
	wantText(t, s.storedState(), `"slow"`)
}

// Terraform before 1.1 works in a second copy of itself. A provisioner that
// becomes a console, which waits for its input, stands in for that here.
func TestAnEngineThatOutlivesTheWatchedOneIsNotALeftover(t *testing.T) {
	s := newFixture(t, "terraform", `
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
	s := newFixture(t, "tofu", quick)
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
			s := newFixture(t, "terraform", quick)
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

const asks = quick + `variable "asked" {}`

// killPastVariable answers the run's question, and kills it at the approval prompt.
func killPastVariable(run *stage.Process) {
	run.Type("1\n")
	run.Await("Only 'yes' will be accepted")
	run.SignalGroup(syscall.SIGKILL)
	run.Wait()
}

func TestAWaiterThatTakesOverAForcedLockIsNotCalledDead(t *testing.T) {
	onEachEngine(t, asks, func(t *testing.T, s *fixture) {
		s.KillDaemon()
		run := s.ana.Start(s.engine, "apply")
		run.Await(prompt)
		s.S3.Delete(t, s.key+".tflock")
		holder := s.bare("apply", "-var", "asked=1", "-lock-timeout=1m")
		holder.Await(prompt)
		run.Type("1\n")
		run.Await("Only 'yes' will be accepted")
		kill(slices.DeleteFunc(s.engines(), func(pid int) bool { return pid == holder.PID })...)
		run.Wait()
		s.StartDaemon()
		s.awaitRival(holder)
		s.ana.Run("unlock", "--reason", "run died", "--yes").Want(4, "its run is alive")
		holder.Type("yes\n")
		holder.Wait().Want(0)
	})
}

// secondStore returns ana in a folder with the same bucket and key at another S3.
func (s *fixture) secondStore(hcl string) (stage.Person, rig.S3) {
	store, ana := rig.MemoryS3(s.t), s.ana.In(s.t.TempDir())
	rig.WriteFile(s.t, filepath.Join(ana.Dir, "main.tf"), store.Backend(s.key)+hcl)
	stage.Launch(s.t, ana.Bare(rig.Program(s.t, s.engine), "init")).Wait().Want(0)
	return ana, store
}

func TestADeathInAnotherStoreSaysNothingOfThisOne(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		other, _ := s.secondStore(asks)
		run := other.Start(s.engine, "apply")
		run.Await(prompt)
		// No look can find this holder, so only the endpoint tells the two apart.
		s.putLock(time.Now())
		s.ana.AwaitLock(s.state, "seen", func(*pb.Lock) bool { return true })
		killPastVariable(run)
		wantEvidence(t, s.wantUnproven(s.ana), "another endpoint")
		other.Run(s.engine, "plan", "-var", "asked=1").Want(1, "that source's aliases")
		other.Run("unlock", "--reason", "run died", "--yes").Want(1, "does not watch")
	})
}

func TestOneDaemonWatchesTwoStoresWithOneAddress(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		other, store := s.secondStore(quick)
		s.StopDaemon()
		s.WriteConfig(stage.WatchBucket + strings.TrimPrefix(stage.WatchBucket, "sources:\n") + "    endpoint: " + store.URL + "\n")
		s.StartDaemon()
		verdicts := func(want ...pb.Verdict) {
			t.Helper()
			rig.Eventually(t, fmt.Sprint("the locks are bound and ", want), func() bool {
				list, err := pb.NewLockServiceClient(s.ana.Conn).ListLocks(t.Context(), &pb.ListLocksRequest{}, grpc.WaitForReady(true))
				rig.Must(t, err)
				var got []pb.Verdict
				for _, lock := range list.GetLocks() {
					if lock.GetBound() {
						got = append(got, lock.GetVerdict())
					}
				}
				return slices.Equal(slices.Sorted(slices.Values(got)), want)
			})
		}
		live := s.atPrompt()
		// It does not queue behind the first store's lock.
		doomed := other.Start("--wait", s.engine, "apply")
		doomed.Await(prompt)
		verdicts(alive, alive)
		doomed.SignalGroup(syscall.SIGKILL)
		verdicts(alive, dead)

		s.ana.Run("unlock", "--reason", "run died", "--yes").Want(4, "its run is alive")
		other.Run("unlock", "--reason", "run died", "--yes").Want(0)
		if _, locked := store.Get(t, s.key+".tflock"); locked {
			t.Error("the dead run's lock is still there")
		}
		live.Type("yes\n")
		wantNoText(t, live.Wait().Want(0).Stderr, "tfwho:")
	})
}
