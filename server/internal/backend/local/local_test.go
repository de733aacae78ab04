//go:build unix

package local

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

const lockVariable = "TFWHO_TEST_LOCK_FILE"

// TestMain also serves as the holder, since a process cannot see its own locks.
func TestMain(m *testing.M) {
	path := os.Getenv(lockVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	file.Close()
}

// folder is a root in which each of the suite's states is a workspace, but for the first.
type folder struct {
	backendtest.Rig
	t       *testing.T
	root    *Root
	holders map[string]*exec.Cmd
}

func newFolder(t *testing.T) *folder {
	dir := t.TempDir()
	f := &folder{t: t, holders: map[string]*exec.Cmd{}, root: New("laptop", filepath.Join(dir, "my app.tfstate"), filepath.Join(dir, "spaces"))}
	f.Rig = backendtest.Rig{
		Backend: f.root, NoRelease: true, Outside: stateaddr.File("laptop", filepath.Join(dir, "other.tfstate")),
		State: func(name, workspace string) string {
			file := f.root.workspaceFile(name + "-" + workspace)
			if name == "app" && workspace == "default" {
				file = f.root.defaultState
			}
			rig.WriteFile(t, file, backendtest.Contents)
			return stateaddr.File("laptop", file)
		},
		Lock: func(state string, info backend.Info) {
			f.hold(state)
			rig.WriteFile(t, f.infoFile(state), string(info.Payload()))
		},
		Unlock: f.kill,
		Garble: func(state string) {
			f.hold(state)
			rig.WriteFile(t, f.infoFile(state), "<html>")
		},
	}
	return f
}

func (f *folder) infoFile(state string) string {
	dir, name := filepath.Split(f.root.file(state))
	return dir + "." + name + ".lock.info"
}

func (f *folder) hold(state string) {
	holder := exec.CommandContext(f.t.Context(), os.Args[0])
	holder.Env = []string{lockVariable + "=" + f.root.file(state)}
	_, err := holder.StdinPipe()
	rig.Must(f.t, err)
	out, err := holder.StdoutPipe()
	rig.Must(f.t, err)
	rig.Must(f.t, holder.Start())
	f.t.Cleanup(func() { _ = holder.Wait() })
	if said, _ := bufio.NewReader(out).ReadString('\n'); said != "<nil>\n" {
		f.t.Fatalf("locking: %s", said)
	}
	f.holders[state] = holder
}

// kill leaves the info file, as kill -9 of an engine does.
func (f *folder) kill(state string) {
	rig.Must(f.t, f.holders[state].Process.Kill())
	_ = f.holders[state].Wait()
}

func TestConformance(t *testing.T) {
	backendtest.Run(t, func(t *testing.T) backendtest.Rig { return newFolder(t).Rig })
}

func TestALeftoverInfoFileIsNeitherALockNorTheNextHolders(t *testing.T) {
	f := newFolder(t)
	state := f.State("app", "default")
	f.Lock(state, backendtest.Info(1))
	f.kill(state)
	f.WantLocked(t)
	f.hold(state)
	if lock := f.Read(t, state); lock.Unreadable == "" || lock.Info != (backend.Info{}) {
		t.Errorf("the next holder's lock is %+v", lock)
	}
}

func TestALockWithNoInfoFileNamesItsProcess(t *testing.T) {
	f := newFolder(t)
	state := f.State("app", "default")
	f.hold(state)
	f.WantLocked(t, state)
	if lock := f.Read(t, state); !strings.Contains(lock.Remark, fmt.Sprint("process ", f.holders[state].Process.Pid, " on laptop")) {
		t.Errorf("the lock is %+v", lock)
	}
}

func TestAStateThatIsNoFileIsAnError(t *testing.T) {
	f := newFolder(t)
	rig.Must(t, unix.Mkfifo(f.root.defaultState, 0o600))
	backendtest.WantFailure(t, f.root, f.root.Name())
}

func TestNoAddressLeadsOutOfTheRoot(t *testing.T) {
	root := New("laptop", "/infra/terraform.tfstate", "/infra/spaces")
	for _, state := range []string{
		"file://desktop/infra/terraform.tfstate", "file://laptop/infra/spaces/../terraform.tfstate",
		"file://laptop/infra/spaces/terraform.tfstate", "file://laptop/infra/spaces/a/b/terraform.tfstate", "file://laptop/infra/spaces/a/id_rsa",
	} {
		if root.Covers(state) {
			t.Errorf("it covers %s", state)
		}
	}
}
