package monitor

import (
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/server/internal/lockstate"
)

func TestAPanicInAChangeToAStateCannotBeRecovered(t *testing.T) {
	const asChild = "TFWHO_TEST_PANIC"
	if os.Getenv(asChild) != "" {
		defer func() { _ = recover() }()
		s := &state{monitor: &Monitor{log: slog.Default()}, address: "mem://app"}
		s.update(func(*lockstate.Tracker) { panic("half done") })
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1")
	output, err := child.CombinedOutput()
	if err == nil || !strings.Contains(string(output), `state=mem://app panic="half done"`) {
		t.Errorf("it ended with %v, and said:\n%s", err, output)
	}
}
