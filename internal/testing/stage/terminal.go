package stage

import (
	"io"
	"os/exec"

	"github.com/creack/pty"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// OnTerminal returns what a command, which must succeed, shows on a terminal.
func OnTerminal(t rig.T, columns uint16, command *exec.Cmd) string {
	t.Helper()
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: columns, Rows: 24})
	rig.Must(t, err)
	defer terminal.Close()
	// Reading a terminal ends in an error once the command has closed it.
	shown, _ := io.ReadAll(terminal)
	rig.Must(t, command.Wait())
	return string(shown)
}
