package stage

import (
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// Process is a command in a process group of its own, as a shell's job is.
type Process struct {
	PID int

	t                    rig.T
	line                 string
	stdin                io.Writer
	stdout, stderr, both transcript
	exited               chan struct{}
	status               int
}

// Launch starts command. Unless it has a stdin, it gets one that stays open,
// so that it waits at a prompt. Its group is killed when the test ends.
func Launch(t rig.T, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, line: strings.Join(command.Args, " "), exited: make(chan struct{})}
	if command.Stdin == nil {
		var err error
		p.stdin, err = command.StdinPipe()
		rig.Must(t, err)
	}
	command.Stdout, command.Stderr = io.MultiWriter(&p.stdout, &p.both), io.MultiWriter(&p.stderr, &p.both)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// What it leaves running may keep its streams open.
	command.WaitDelay = 2 * time.Second
	rig.Must(t, command.Start())
	p.PID = command.Process.Pid
	go func() {
		defer close(p.exited)
		_ = command.Wait()
		p.status = command.ProcessState.ExitCode()
	}()
	t.Cleanup(func() {
		if !p.Exited() {
			p.SignalGroup(syscall.SIGKILL)
			<-p.exited
		}
	})
	return p
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Output returns both streams so far.
func (p *Process) Output() string { return p.both.String() }

// Await waits until either stream has shown text.
func (p *Process) Await(text string) {
	p.t.Helper()
	rig.Eventually(p.t, p.line+" prints "+text, func() bool { return p.Exited() || strings.Contains(p.Output(), text) })
	if !strings.Contains(p.Output(), text) {
		p.t.Fatalf("%s ended without printing %q:\n%s", p.line, text, p.Output())
	}
}

// Type sends text to its stdin.
func (p *Process) Type(text string) {
	p.t.Helper()
	_, err := io.WriteString(p.stdin, text)
	rig.Must(p.t, err)
}

// Signal signals the process alone.
func (p *Process) Signal(signal syscall.Signal) { p.kill(p.PID, signal) }

// SignalGroup signals the process and all that it started in its group.
func (p *Process) SignalGroup(signal syscall.Signal) { p.kill(-p.PID, signal) }

func (p *Process) kill(pid int, signal syscall.Signal) {
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		p.t.Fatalf("signalling %s: %v", p.line, err)
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	rig.Eventually(p.t, p.line+" ends", p.Exited)
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Status: p.status, t: p.t, line: p.line}
}

// Result is how a command ended. Status is -1 after a signal.
type Result struct {
	Stdout, Stderr string
	Status         int

	t    rig.T
	line string
}

// Want ends the test unless the command had this status and printed each text on either stream.
func (r Result) Want(status int, texts ...string) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: exit status %d, want %d\n%s%s", r.line, r.Status, status, r.Stdout, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Fatalf("%s did not print %q:\n%s%s", r.line, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
