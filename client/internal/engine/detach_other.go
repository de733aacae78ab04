//go:build !unix

package engine

import "os/exec"

func detach(command *exec.Cmd) {
	command.Cancel = func() error { return command.Process.Kill() }
}
