package wrap

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// resumeOnDeath has the kernel continue the wrapper's job as the wrapper dies.
// A job that is still suspended a moment later is hung up on, which would kill
// the engine before it has saved or unlocked. The signal comes from the closing
// of a pipe, so another process must hold the returned end.
func resumeOnDeath() (held *os.File, cancel func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return nil, func() {}
	}
	set := func(command, value int) error {
		_, err := unix.FcntlInt(uintptr(ends[0]), command, value)
		return err
	}
	// The default signal would end the job, so this is armed last.
	if errors.Join(set(unix.F_SETSIG, int(unix.SIGCONT)), set(unix.F_SETOWN, -unix.Getpgrp())) == nil {
		_ = set(unix.F_SETFL, unix.O_ASYNC)
	}
	held = os.NewFile(uintptr(ends[0]), "resume")
	return held, func() { _, _ = unix.FcntlInt(held.Fd(), unix.F_SETFL, 0) }
}

// resumedChild has a child continued once more, later in the wrapper's death.
// An engine that reads its terminal suspends the job again after the first time.
func resumedChild() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGCONT} }
