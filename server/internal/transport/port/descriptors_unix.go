//go:build unix

package port

import (
	"math"
	"syscall"
)

// descriptors asks each time, since an operator can change the limit of a running daemon.
func descriptors() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
