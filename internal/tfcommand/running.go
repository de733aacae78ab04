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
	data := cmp.Or(c.getenv("TF_DATA_DIR"), ".terraform") + string(filepath.Separator)
	names := []string{data + "terraform.tfstate", data + "environment"}
	if c.PlanFile() != "" {
		names = append(names, c.Operands[len(c.Operands)-1])
	}
	// The folder shows that a file in it was deleted.
	paths = []string{c.dataDir()}
	for _, name := range names {
		paths = c.appendWayTo(paths, c.Dir, name)
	}
	_, err := os.Stat(c.backendFile())
	return paths, err == nil && len(paths) < maxSteps
}

// maxSteps ends a walk through links that form a loop.
const maxSteps = 256

// appendWayTo appends each file, link and folder that name passes from dir, since
// replacing any of them leads to another file. The command's own folder and those
// above it are left out: the process follows that folder when it moves.
func (c Command) appendWayTo(paths []string, dir, name string) []string {
	const separator = string(filepath.Separator)
	if filepath.IsAbs(name) {
		dir = filepath.VolumeName(name) + separator
	}
	for part := range strings.SplitSeq(name[len(filepath.VolumeName(name)):], separator) {
		step := filepath.Join(dir, part)
		if !strings.HasPrefix(c.Dir+separator, strings.TrimSuffix(step, separator)+separator) {
			paths = append(paths, step)
		}
		if to, err := os.Readlink(step); err == nil && len(paths) < maxSteps {
			paths = c.appendWayTo(paths, dir, to)
		}
		dir = changeDir(dir, part)
	}
	return paths
}
