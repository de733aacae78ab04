package stage

import (
	"os"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// Inside returns the person in new namespaces, which are given as unshare's
// flags. The shell command setup runs there before each of their commands.
func (p Person) Inside(setup string, namespaces ...string) Person {
	p.t.Helper()
	if os.Getuid() != 0 {
		namespaces = append(namespaces, "--map-current-user", "--keep-caps")
	}
	p.launcher = slices.Concat([]string{rig.Program(p.t, "unshare")}, namespaces, []string{"sh", "-c", setup + ` && exec "$@"`, "sh"})
	if p.Bare("true").Run() != nil {
		rig.Missing(p.t, "the right to run unshare "+strings.Join(namespaces, " "))
	}
	return p
}

// NeedWholeSight is for a test that expects ABANDONED, which a container cannot give.
func NeedWholeSight(t rig.T) {
	t.Helper()
	if namespace, _ := os.Readlink("/proc/self/ns/pid"); namespace != "pid:[4026531836]" {
		rig.Missing(t, "a machine that is not a container")
	}
}

// RunUntil runs tfwho again and again until it prints text. A look can find
// another test's engine, which is a rival until it ends.
func (p Person) RunUntil(text string, args ...string) (result Result) {
	p.t.Helper()
	passed := false
	defer func() {
		if !passed {
			p.t.Logf("it last printed:\n%s%s", result.Stdout, result.Stderr)
		}
	}()
	rig.Eventually(p.t, "tfwho "+strings.Join(args, " ")+" prints "+text, func() bool {
		result = p.Run(args...)
		return strings.Contains(result.Stdout+result.Stderr, text)
	})
	passed = true
	return result
}
