package stage

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ProcFile returns one of Linux's files about a process, or nothing if it has gone.
func ProcFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(content)
}

// Home returns the person's home folder.
func (p Person) Home() string {
	at := slices.IndexFunc(p.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=") })
	return strings.TrimPrefix(p.Env[at], "HOME=")
}

// Processes returns those that have the person's own home folder, and so were
// started by this test, whose command line passes test. It needs Linux.
func (p Person) Processes(test func(args []string) bool) []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && test(strings.Split(ProcFile(pid, "cmdline"), "\x00")) &&
			strings.Contains("\x00"+ProcFile(pid, "environ"), "\x00HOME="+p.Home()+"\x00") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Witnesses returns the person's witnesses and sweeps. It needs Linux.
func (p Person) Witnesses() []int {
	return p.Processes(func(args []string) bool { return len(args) > 1 && strings.HasPrefix(args[1], "--tfwho-") })
}
