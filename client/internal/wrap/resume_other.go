//go:build unix && !linux

package wrap

import (
	"os"
	"syscall"
)

// resumeOnDeath does nothing here: only Linux lets a pipe choose its signal.
func resumeOnDeath() (held *os.File, cancel func()) { return nil, func() {} }

func resumedChild() *syscall.SysProcAttr { return nil }
