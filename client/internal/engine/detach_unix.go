//go:build unix

package engine

import (
	"os/exec"
	"syscall"
)

// detach gives a command a session of its own. A credential helper then cannot
// open /dev/tty and take the answer that is meant for the run's own prompt.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
