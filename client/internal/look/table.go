package look

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/common"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/tfwho/tfwho/client/internal/proc"
)

// engineName allows for a version, as in terraform1.5.7, but not for terraform-ls.
var engineName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(terraform|tofu|opentofu)([-_.]?v?\d[\w.+-]*)?(\.exe)?$`)
})

// providerPrefix is as much of terraform-provider-NAME as Linux keeps of a name.
const providerPrefix = "terraform-provi"

// clue is how a process came to be listed.
type clue int

const (
	byBuild clue = iota + 1
	// byName may be a launcher, such as a script.
	byName
	byProvider
	orphanedProvider
)

// suspect is a process that belongs in a look.
type suspect struct {
	*process.Process
	id   proc.ID
	name string
	clue clue
}

// onThisMachine keeps $HOST_PROC, which gopsutil obeys, from leading to another process table.
func onThisMachine(ctx context.Context) context.Context {
	return context.WithValue(ctx, common.EnvKey, common.EnvMap{common.HostProcEnvKey: "/proc"})
}

// findSuspects returns the engines and the providers. Whole says that every
// process could be examined.
func findSuspects(ctx context.Context) (engines, providers []suspect, whole bool) {
	pids, err := process.PidsWithContext(ctx)
	whole = err == nil && slices.Contains(pids, int32(os.Getpid()))
	seen := images{}
	for _, pid := range pids {
		// NewProcess would read each one's start time, which costs more than all the rest.
		s := suspect{Process: &process.Process{Pid: pid}}
		if s.name, err = s.NameWithContext(ctx); err != nil {
			whole = whole && proc.ID{PID: int(pid)}.Gone()
			continue
		}
		switch program := seen.programOf(pid); {
		case program == proc.TfwhoProgram:
			// A shim goes by the engine's name.
		case program == proc.EngineProgram:
			engines = appendIfRunning(engines, s, byBuild)
		case engineName().MatchString(s.name):
			engines = appendIfRunning(engines, s, byName)
		case strings.HasPrefix(s.name, providerPrefix):
			providers = appendIfRunning(providers, s, orphanedProvider)
		}
	}
	return engines, providers, whole
}

func appendIfRunning(suspects []suspect, s suspect, clue clue) []suspect {
	s.id, s.clue = proc.Identify(int(s.Pid)), clue
	if info, _ := s.id.Info(); s.id.Gone() || info.Exiting {
		return suspects
	}
	return append(suspects, s)
}

// addByProviders adds each provider's parent, or the provider itself if it is an orphan.
func addByProviders(ctx context.Context, suspects, providers []suspect) []suspect {
	for _, provider := range providers {
		pid, _ := provider.PpidWithContext(ctx)
		isParent := func(s suspect) bool { return s.Pid == pid }
		if slices.ContainsFunc(suspects, isParent) || slices.ContainsFunc(providers, isParent) {
			continue
		}
		// A provider stays in its engine's process group. Whatever adopts an orphan has its own.
		own, _ := provider.id.Info()
		if parent, there := proc.Identify(int(pid)).Info(); there && !parent.Exiting && pid > 1 && parent.Group == own.Group {
			suspects = append(suspects, suspect{Process: &process.Process{Pid: pid}, id: parent.ID, name: parent.Name, clue: byProvider})
		} else {
			suspects = append(suspects, provider)
		}
	}
	return suspects
}

// images remembers what each binary is, by its size, since most processes share a few.
type images map[int64][]image

type image struct {
	file    os.FileInfo
	program proc.Program
}

func (seen images) programOf(pid int32) proc.Program {
	path := proc.Image(int(pid))
	file, err := os.Stat(path)
	if err != nil {
		return proc.OtherProgram
	}
	for _, known := range seen[file.Size()] {
		if os.SameFile(known.file, file) {
			return known.program
		}
	}
	program := proc.ProgramAt(path)
	// The process may have ended or become another program, and the answer would be kept for the rest.
	if again, err := os.Stat(path); err == nil && os.SameFile(again, file) {
		seen[file.Size()] = append(seen[file.Size()], image{file, program})
	}
	return program
}
