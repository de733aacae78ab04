//go:build linux

package wrapper

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

// terminal is a window with a command in it.
type terminal struct {
	t       *testing.T
	master  *os.File
	command *exec.Cmd
	closed  chan struct{}

	mu   sync.Mutex
	text strings.Builder
}

func openTerminal(t *testing.T, command *exec.Cmd, columns uint16) *terminal {
	blocking, err := pty.StartWithSize(command, &pty.Winsize{Cols: columns, Rows: 40})
	rig.Must(t, err)
	// Only a non-blocking file can be closed under its reader.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	rig.Must(t, errors.Join(err, unix.SetNonblock(fd, true), blocking.Close()))
	term := &terminal{t: t, master: os.NewFile(uintptr(fd), "terminal"), command: command, closed: make(chan struct{})}
	go func() {
		defer close(term.closed)
		_, _ = io.Copy(term, term.master)
	}()
	t.Cleanup(func() {
		term.master.Close()
		if command.ProcessState == nil {
			_ = command.Process.Signal(syscall.SIGHUP)
			_ = command.Wait()
		}
	})
	return term
}

// openShell starts a shell with job control, which finds tfwho as $TFWHO.
func openShell(t *testing.T, person stage.Person) *terminal {
	person = person.With("TFWHO="+stage.Binary(t, "tfwho"), "TERM=dumb", "HISTFILE=/dev/null")
	return openTerminal(t, person.Bare(rig.Program(t, "bash"), "--norc", "-i"), 100)
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.text.Write(p)
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.text.String()
}

func (term *terminal) await(text string) {
	term.t.Helper()
	shown := false
	defer func() {
		if !shown {
			term.t.Log(term.screen())
		}
	}()
	rig.Eventually(term.t, "the terminal shows "+text, func() bool { return strings.Contains(term.screen(), text) })
	shown = true
}

func (term *terminal) press(keys string) {
	_, err := term.master.WriteString(keys)
	rig.Must(term.t, err)
}

func (term *terminal) resize(columns uint16) {
	raw, err := term.master.SyscallConn()
	rig.Must(term.t, err)
	rig.Must(term.t, raw.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: 40})
	}))
	rig.Must(term.t, err)
}

// wait returns all that was shown, and the exit status.
func (term *terminal) wait() (string, int) {
	_ = term.command.Wait()
	<-term.closed
	return term.screen(), term.command.ProcessState.ExitCode()
}
