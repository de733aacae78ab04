//go:build unix

package journal

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func awaitLock(file *os.File) error { return flock(file, unix.LOCK_EX) }

func tryLock(file *os.File) bool { return flock(file, unix.LOCK_EX|unix.LOCK_NB) == nil }

// trySharedLock asks whether a tether is free. Two who ask do not see each other.
func trySharedLock(file *os.File) bool { return flock(file, unix.LOCK_SH|unix.LOCK_NB) == nil }

func inode(file *os.File) uint64 {
	var stat unix.Stat_t
	_ = unix.Fstat(int(file.Fd()), &stat)
	return stat.Ino
}
