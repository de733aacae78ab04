//go:build linux

package wrapper

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func (s *fixture) killBareAtPrompt() {
	holder := s.bare("apply")
	holder.Await(prompt)
	holder.SignalGroup(syscall.SIGKILL)
	holder.Wait()
}

func TestAnUnwrappedRunThatWasKilledIsAbandoned(t *testing.T) {
	stage.NeedWholeSight(t)
	onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
		raj := s.colleague("raj", "approver")
		s.killBareAtPrompt()
		raj.RunUntil("only a look by the lock's owner counts", "locks", s.state).Want(0, "UNKNOWN")
		s.ana.RunUntil("ABANDONED", "locks").Want(0, "no engine that could own it", `--reason "run died"`)
		// Nothing saw its engine, so an absence is all the evidence there is.
		raj.Run("unlock", "--reason", "run died", "--yes").Want(3)
		s.ana.Run("unlock", "--reason", "run died", "--yes").Want(0, "Released")

		s.killBareAtPrompt()
		s.ana.RunUntil("ABANDONED", s.engine, "plan").Want(1, "no engine that could own it", "Next: tfwho unlock")
		s.ana.Run("unlock", "--reason", "run died", "--yes").Want(0)
		s.ana.Run(s.engine, "plan").Want(0)
	})
}

func TestTheOnlyPersonFreesAnAbandonedLockWithOneCommand(t *testing.T) {
	t.Parallel()
	stage.NeedWholeSight(t)
	// No poll finds the lock in time, so the list must read this folder's state itself.
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t), Config: strings.Replace(stage.WatchBucket, "200ms", "1h", 1)})
	key, engine := stage.OwnKey("app"), rig.Program(t, "terraform")
	admin := s.Admin.In(s.Project(engine, key, quick))
	holder := stage.Launch(t, admin.Bare(engine, "apply"))
	holder.Await(prompt)
	admin.Run("locks").Want(0, "ALIVE")
	admin.Run("unlock", "--reason", "run died", "--yes").Want(4, "its run is alive")
	holder.SignalGroup(syscall.SIGKILL)
	admin.RunUntil("ABANDONED", "locks", stage.State(key))
	admin.Run("unlock", "--reason", "run died", "--yes").Want(0, "Released")
}

func TestAnUnwrappedRunInAnotherTerminalIsNamed(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		holder := s.ana.Bare(rig.Program(t, s.engine), "apply")
		terminal, err := pty.Start(holder)
		rig.Must(t, err)
		defer terminal.Close()
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
		id := s.ana.AwaitVerdict(s.state, unknown).GetId()
		device, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", holder.Process.Pid))
		rig.Must(t, err)
		place := fmt.Sprintf("(PID %d, terminal %s, in %s)", holder.Process.Pid, strings.TrimPrefix(device, "/dev/"), s.ana.Dir)

		s.ana.Run(s.engine, "plan").Want(1, "ALIVE", place)
		s.ana.Run("locks").Want(0, "ALIVE", place)
		s.ana.Run("unlock", "--reason", "run died", "--yes").Want(4, place)
		s.ana.Run("stop", "--yes").Want(4, place, "Ctrl-C")
		s.ana.Run(s.engine, "force-unlock", "-force", id).Want(4, place)
		_, err = terminal.WriteString("yes\n")
		rig.Must(t, err)
		rig.Must(t, holder.Wait())
	})
}

func TestAHolderIsFoundHoweverItHides(t *testing.T) {
	for name, start := range map[string]func(*fixture) *stage.Process{
		"under another name": func(s *fixture) *stage.Process {
			link := filepath.Join(s.t.TempDir(), "deploy")
			rig.Must(s.t, os.Symlink(rig.Program(s.t, s.engine), link))
			return stage.Launch(s.t, s.ana.Bare(link, "apply"))
		},
		"by -chdir": func(s *fixture) *stage.Process {
			return stage.Launch(s.t, s.ana.In(filepath.Dir(s.ana.Dir)).Bare(rig.Program(s.t, s.engine), "-chdir="+filepath.Base(s.ana.Dir), "apply"))
		},
		"in a folder that has changed workspace": func(s *fixture) *stage.Process {
			holder := s.bare("apply")
			holder.Await(prompt)
			s.bare("workspace", "new", "other").Wait().Want(0)
			return holder
		},
		"in a folder that has been cleaned": func(s *fixture) *stage.Process {
			holder := s.bare("apply")
			holder.Await(prompt)
			rig.Must(s.t, os.RemoveAll(s.path(".terraform")))
			return holder
		},
		"in a container": func(s *fixture) *stage.Process {
			return stage.Launch(s.t, s.ana.Inside("true", "--pid", "--fork", "--mount-proc").Bare(rig.Program(s.t, s.engine), "apply"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, "tofu", quick)
			holder := start(s)
			holder.Await(prompt)
			// gopsutil would read this empty folder in place of /proc.
			s.ana.With("HOST_PROC="+t.TempDir()).RunUntil("in "+s.ana.Dir+")", "locks", s.state)
			if s.ana.Run("unlock", s.state, "--reason", "run died", "--yes").Status == 0 {
				t.Error("its owner released it alone")
			}
			s.wantNever(abandoned)
		})
	}
}

func TestALookFromAContainerOrATwinProvesNothing(t *testing.T) {
	s := newFixture(t, "tofu", quick)
	holder := s.bare("apply")
	holder.Await(prompt)
	contained := s.ana.Inside("true", "--pid", "--fork", "--mount-proc")
	contained.Run("locks", s.state).Want(0, "UNKNOWN", "taken in a container")
	contained.Run("unlock", "--reason", "run died", "--yes").Want(3)

	stage.NeedWholeSight(t)
	s.write("id", "another machine")
	twin := s.colleague("raj", "member").Inside("mount --bind id /etc/machine-id && mount --bind id /proc/sys/kernel/random/boot_id", "--mount")
	twin.Run("locks", "no-such-lock").Want(0)
	holder.SignalGroup(syscall.SIGKILL)
	s.ana.RunUntil("another machine has been heard", "locks").Want(0, "UNKNOWN")
	s.wantNever(abandoned)
}

func TestAWrappedRunThatIsKilledBeforeItsFirstLineIsAbandoned(t *testing.T) {
	stage.NeedWholeSight(t)
	onEachEngine(t, quick+`variable "asked" {}`, func(t *testing.T, s *fixture) {
		var hanging atomic.Bool
		hung := make(chan struct{}, 1)
		s.behind(func(_ http.ResponseWriter, r *http.Request) bool {
			if _, locked := s.S3.Get(t, s.key+".tflock"); !locked || !hanging.Load() || !strings.HasSuffix(r.URL.Path, s.key) {
				return true
			}
			hung <- struct{}{}
			<-r.Context().Done()
			return false
		})
		s.bare("plan", "-var=asked=1", "-out=saved").Wait().Want(0)
		for _, command := range []string{
			"plan -var=asked=1", "apply saved", "state mv terraform_data.quick terraform_data.moved", "import -var=asked=1 terraform_data.quick 7", "plan",
		} {
			hanging.Store(command != "plan")
			run := s.ana.Start(append([]string{s.engine}, strings.Fields(command)...)...)
			if hanging.Load() {
				<-hung
			} else {
				run.Await(prompt)
			}
			s.ana.AwaitVerdict(s.state, alive)
			run.SignalGroup(syscall.SIGKILL)
			// Its witness looks by itself, and it had seen the engine, so an approver needs nobody else.
			s.ana.AwaitVerdict(s.state, abandoned)
			s.elsewhere(s.Admin).Run("unlock", s.state, "--reason", command, "--yes").Want(0)
		}
	})
}

// restarted returns ana on what looks like her machine, started just now.
func (s *fixture) restarted() stage.Person {
	// The kernel's clock for this counts in whole seconds, and the start must come after the run's last word.
	uptime := func() int {
		content, err := os.ReadFile("/proc/uptime")
		rig.Must(s.t, err)
		seconds, _, _ := strings.Cut(string(content), ".")
		up, err := strconv.Atoi(seconds)
		rig.Must(s.t, err)
		return up
	}
	start := uptime() + 2
	rig.Eventually(s.t, "the next boot has begun", func() bool { return uptime() >= start })
	s.write("boot", "the next boot")
	return s.ana.Inside("mount --bind boot /proc/sys/kernel/random/boot_id", "--mount", "--time", "--fork", fmt.Sprint("--boottime=", -start))
}

func TestARestartMakesARunsLockAbandonedAndNotDead(t *testing.T) {
	stage.NeedWholeSight(t)
	s := newFixture(t, "terraform", slow)
	run := s.midApply()
	run.SignalGroup(syscall.SIGSTOP)
	kill(s.ana.Witnesses()...)
	s.awaitQuiet(s.ana)
	run.SignalGroup(syscall.SIGKILL)
	run.Wait()
	after := s.restarted()
	after.RunUntil("ABANDONED", "locks").Want(0, "inferred from a restart")
	s.wantNever(dead, lingering)
	after.Run("unlock", "--reason", "power cut", "--yes").Want(0, "tfwho recover")
}

func TestACopyOfAJournalOrADiskEndsNoRun(t *testing.T) {
	stage.NeedWholeSight(t)
	for name, edit := range map[string]func(entry, original string) string{
		"journal": func(entry, _ string) string { return entry },
		// A disk's copy has the same inodes, on other hardware.
		"disk": func(entry, inode string) string {
			entry = regexp.MustCompile(`"inode":\d+`).ReplaceAllString(entry, `"inode":`+inode)
			return regexp.MustCompile(`"hardware":\[.*?\]`).ReplaceAllString(entry, `"hardware":["the original's"]`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, "tofu", quick)
			run := s.atPrompt()
			// The run cannot speak up, as if it were off the network.
			for _, pid := range s.ana.Witnesses() {
				rig.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
			}
			home := t.TempDir()
			rig.Must(t, os.CopyFS(home, os.DirFS(filepath.Join(s.ana.Home(), ".tfwho"))))
			entries, _ := filepath.Glob(filepath.Join(home, "journal", "*.run"))
			var file syscall.Stat_t
			rig.Must(t, syscall.Stat(entries[0], &file))
			content, err := os.ReadFile(entries[0])
			rig.Must(t, err)
			rig.WriteFile(t, entries[0], edit(string(content), fmt.Sprint(file.Ino)))

			s.restarted().With("TFWHO_HOME=" + home).Run("locks").Want(0)
			rig.Eventually(t, "no sweep is left", func() bool { return len(s.ana.Witnesses()) == 1 })
			if len(s.runs()) != 1 {
				t.Error("the copy has ended the run")
			}
			s.wantNever(dead, lingering, abandoned)
			run.Type("yes\n")
			run.Wait().Want(0)
		})
	}
}
