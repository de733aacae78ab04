//go:build linux

package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestAPlanPassesUnderALimitOnFileSize(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.code(data("a", "input = 1"))
		limited := func(command ...string) stage.Result {
			return r.run("", "sh", append([]string{"-c", `ulimit -f 2; exec "$@" plan`, "sh"}, command...)...).Want(0)
		}
		if bare, wrapped := limited(engine), limited(stage.Binary(t, "tfwho"), engine); bare.Stdout != wrapped.Stdout || wrapped.Stderr != "" {
			t.Errorf("wrapped, it printed:\n%s%s", wrapped.Stdout, wrapped.Stderr)
		}
	})
}

// The key comes from a file's name, so nothing in the command or the code gives it away.
func TestAPlanThatCannotBeSavedPasses(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.Write(t, "files/caf\xe9", "")
		r.code(data("a", `input = { for name in fileset("files", "*") : name => sensitive(1) }`))
		r.run("", engine, "plan", "-out=saved").Want(1, "invalid UTF-8")
		r.run("", engine, "plan").Want(0)
		r.sameAsBare("", "plan")
	})
}

func TestTheEngineGetsOnlyTheUsersArguments(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.code(data("a", "input = 1"))
		log := r.with("TF_LOG=info").tfwho(engine, "plan").Want(0).Stderr
		if want := fmt.Sprintf("CLI command args: %#v", []string{"plan"}); !strings.Contains(log, want) {
			t.Errorf("the engine's log lacks %s:\n%s", want, log)
		}
	})
}
