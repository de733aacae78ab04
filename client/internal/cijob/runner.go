package cijob

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/client/internal/proc"
)

// machine is what shows where a command runs. A job can pass its variables and
// its workspace to another machine, and none of this goes with them.
type machine struct {
	// ancestors has the name of each process above this one.
	ancestors []string
	hostname  string
	mounts    []string
	exists    func(path string) bool
}

// maxAncestors ends a walk that reused PIDs have turned into a circle.
const maxAncestors = 256

func thisMachine() machine {
	here := machine{exists: func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}}
	here.hostname, _ = os.Hostname()
	for pid := os.Getppid(); pid > 0 && len(here.ancestors) < maxAncestors; {
		info, there := proc.Identify(pid).Info()
		if !there {
			break
		}
		here.ancestors, pid = append(here.ancestors, info.Name), info.Parent
	}
	// Only Linux has this file, and only there do jobs run in containers.
	table, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			here.mounts = append(here.mounts, fields[1])
		}
	}
	return here
}

// gitHubMounts maps the folder of a step's command files, in a job's container
// and in a container action, to the mount that the runner provides it by.
var gitHubMounts = map[string]string{
	"/__w/_temp/_runner_file_commands": "/__w",
	"/github/file_commands":            "/github/file_commands",
}

func (e environment) onGitHubRunner(here machine) bool {
	if slices.Contains(here.ancestors, "Runner.Worker") {
		return true
	}
	// A container hides the runner's processes. The runner gives this file a
	// random name at each step, and the mounts tell it from a copy.
	file := e("GITHUB_ENV")
	mount, inContainer := gitHubMounts[path.Dir(file)]
	return inContainer && slices.Contains(here.mounts, mount) && slices.Contains(here.mounts, "/github/workflow") &&
		strings.HasPrefix(path.Base(file), "set_env_") && here.exists(file)
}

// A pod's name is its container's, cut to make room for a dash and a random suffix.
const maxHostname, podSuffixSize = 63, 8

func (e environment) onGitLabRunner(here machine) bool {
	if slices.Contains(here.ancestors, "gitlab-runner") {
		return true
	}
	token, project, slot := e("CI_RUNNER_SHORT_TOKEN"), e("CI_PROJECT_ID"), e("CI_CONCURRENT_PROJECT_ID")
	if token == "" || project == "" || slot == "" {
		return false
	}
	container := strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(fmt.Sprintf("runner-%s-project-%s-concurrent-%s", token, project, slot)))
	suffix, inPod := strings.CutPrefix(here.hostname, container[:min(len(container), maxHostname-podSuffixSize-1)]+"-")
	return here.hostname == container || inPod && len(suffix) == podSuffixSize
}
