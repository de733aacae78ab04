package tfcommand

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsOperation reports whether only the commands that report it as their
// Operation write it into a lock.
func IsOperation(operation string) bool {
	return operation != "" && slices.Contains(slices.Collect(maps.Values(operations)), operation)
}

// ParseRunning is Parse for an engine that is running in dir, to which it has
// applied -chdir already.
func ParseRunning(dir string, args, environ []string) Command {
	command := Parse(dir, args, environ)
	command.Dir = dir
	return command
}

// lockless are the subcommands that hold no lock while they work.
var lockless = []string{
	"", "fmt", "force-unlock", "get", "graph", "login", "logout", "metadata", "modules", "output", "providers", "show", "test", "validate", "version",
	"state identities", "state list", "state pull", "state show", "workspace list", "workspace select", "workspace show",
}

// Known reports whether HeldOperation can be relied on. A newer engine's command may take any lock.
func (c Command) Known() bool {
	return c.CanLock() || c.AsksForHelp() || slices.Contains(lockless, c.Name)
}

// HeldOperation returns the Operation of the lock that the command holds while it
// works, or nothing if it takes none but those for creating or moving a state.
func (c Command) HeldOperation() string {
	switch {
	case c.LockingOff() || c.AsksForHelp():
		return ""
	case c.Name == "workspace delete":
		return operations["state replace-provider"]
	default:
		return c.Operation()
	}
}

// StateFiles returns the files and folders that say which state the command
// works on. It reports false if they do not: the command changes them itself,
// or there is no backend file, which may have been deleted since it was read.
func (c Command) StateFiles() (paths []string, decisive bool) {
	if c.Name == "init" || strings.HasPrefix(c.Name, "workspace") || strings.HasPrefix(c.Name, "env") {
		return nil, false
	}
	// The folder shows that a file in it was deleted.
	paths = []string{c.backendFile(), filepath.Join(c.dataDir(), "environment"), c.dataDir()}
	// It may be a link, which dataDir has followed.
	if name := cmp.Or(c.getenv("TF_DATA_DIR"), ".terraform"); !filepath.IsAbs(name) {
		paths = append(paths, filepath.Join(c.Dir, name))
	}
	if plan := c.PlanFile(); plan != "" {
		paths = append(paths, plan)
	}
	_, err := os.Stat(c.backendFile())
	return paths, err == nil
}
