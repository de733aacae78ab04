//go:build unix

package look

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// changedSince reports whether a file, or a link at its path, may have changed
// since then. It goes by the change time, which cp -p and mv cannot carry over.
func changedSince(path string, then time.Time) bool {
	for _, stat := range []func(string, *unix.Stat_t) error{unix.Lstat, unix.Stat} {
		var file unix.Stat_t
		if err := stat(path, &file); err != nil {
			return !errors.Is(err, unix.ENOENT)
		}
		if !time.Unix(file.Ctim.Unix()).Before(then) {
			return true
		}
	}
	return false
}
