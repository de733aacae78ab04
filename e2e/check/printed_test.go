package check

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// launcher writes a script that goes by the engine's name, and returns its path.
func (r root) launcher(script string) string {
	path := filepath.Join(r.t.TempDir(), filepath.Base(r.Engine))
	rig.WriteFile(r.t, path, "#!/bin/sh\nengine="+r.Engine+"\n"+script+"\n")
	rig.Must(r.t, os.Chmod(path, 0o700))
	return path
}

// laggingBackend keeps a state, and shows the user "pull" thirty in place of forty.
// The providers that need no server cannot drift in place, so this is how a plan
// comes to differ from the stored state.
type laggingBackend struct {
	mu    sync.Mutex
	state string
	locks int
}

func (b *laggingBackend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	user, _, _ := r.BasicAuth()
	switch body, _ := io.ReadAll(r.Body); {
	case r.Method == "LOCK":
		b.locks++
	case r.Method == http.MethodPost:
		b.state = string(body)
	case r.Method != http.MethodGet:
	case b.state == "":
		w.WriteHeader(http.StatusNotFound)
	case user == "pull":
		fmt.Fprint(w, strings.ReplaceAll(b.state, "forty", "thirty"))
	default:
		fmt.Fprint(w, b.state)
	}
}

func (b *laggingBackend) takeLocks() (locks int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	locks, b.locks = b.locks, 0
	return locks
}

func TestARemoteStateIsPulledWithNoLock(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		backend := &laggingBackend{}
		server := httptest.NewServer(backend)
		t.Cleanup(server.Close)
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.Write(t, "backend.tf", fmt.Sprintf("terraform {\nbackend \"http\" {\naddress = %[1]q\nlock_address = %[1]q\nunlock_address = %[1]q\n}\n}", server.URL))
		r.code(data("quota", `input = { limit = "forty" }`))
		r.MustRun(t, "init")
		r.MustRun(t, "apply", "-auto-approve")
		r.code(data("quota", `input = { limit = "thirty" }`))
		if said := r.sameAsBare("", "plan") + r.sameAsBare("no\n", "apply"); said != "" {
			t.Errorf("of a plain edit it said:\n%s", said)
		}

		backend.takeLocks()
		shim := r.launcher(`[ "$1" != state ] || export TF_HTTP_USERNAME=pull TF_HTTP_PASSWORD=x` + "\n" + `exec $engine "$@"`)
		const undone = `input.limit is "forty" in the world and "thirty" in the code`
		r.tfwho(shim, "plan", "-detailed-exitcode").Want(2, "drift-reverted", undone)
		r.run("no\n", stage.Binary(t, "tfwho"), shim, "apply", "-no-color").Want(1, undone)
		if locks := backend.takeLocks(); locks != 2 {
			t.Errorf("two runs took %d locks", locks)
		}
	})
}

func TestNoPlainEditIsTakenForDrift(t *testing.T) {
	shapes := [][2]string{
		{`1.10`, `12345678901234567890.5`}, {`12345678901234567890.5`, `0`}, {`true`, `false`}, {`""`, `"a"`}, {`"a -> b"`, `null`},
		{`"é \"q\" \\ $${x} \t"`, `"b"`}, {`"  one\n\ttwo  \n\n- three\r\nEOT\n\n"`, `"one\n+ two\n"`}, {`"one\ntwo"`, `"one"`}, {`"one"`, `"one\ntwo"`},
		{`["a", "b", "c", "d", "e", "f"]`, `["a", "b", "c", "x", "d", "f", "a"]`}, {`["a", "b", "c"]`, `["c", "a", "b"]`}, {`[]`, `["a"]`},
		{`toset(["a", "b", "c"])`, `toset(["a", "c", "d"])`}, {`tolist(["x\ny", "z"])`, `tolist(["x\nw", "z"])`}, {`[null, 1]`, `[2, 1]`},
		{`[{ n = 1, m = [1] }, { n = 2, m = [2] }, { n = 3, m = [] }]`, `[{ n = 1, m = [1] }, { n = 2, m = [2, 1] }, { n = 1, m = [] }]`},
		{`toset([{ p = 1, q = "a" }, { p = 2, q = "a" }])`, `toset([{ p = 1, q = "a" }, { p = 1, q = "b" }])`},
		{`tomap({ "a.b" = "1", "$${k}" = "2", "é" = "3", "" = "4" })`, `tomap({ "a.b" = "2", "$${k}" = "3", "é" = "4", "" = "5" })`},
		{`{ type = "string", value = "a" }`, `{ type = "string", value = "b" }`}, {`{ a = 1 }`, `"a"`}, {`"a"`, `{ value = "b" }`},
		{`jsonencode({ S = [{ E = "a", R = ["x"] }, { E = "b" }] })`, `jsonencode({ S = [{ E = "a", R = ["x", "y"] }, { E = "c" }] })`},
		{`jsonencode({})`, `jsonencode({ a = 1 })`}, {`jsonencode({ a = 1 })`, `"a"`}, {`"{ \"a\": 1 }"`, `jsonencode({ a = 1 })`}, {`"[1, 2"`, `"[1]"`},
		{`{ a = "x", b = 1 }`, `{ a = sensitive("x"), b = 2 }`},
	}
	eachEngine(t, func(t *testing.T, engine string) {
		var code [2]string
		for i, shape := range shapes {
			for side := range code {
				code[side] += data(fmt.Sprint("bare", i), "input = "+shape[side]) + data(fmt.Sprint("nested", i), "input = { v = "+shape[side]+" }")
			}
		}
		r := refactored(t, engine, code[0], code[1])
		for _, args := range [][]string{{"plan"}, {"apply", "-auto-approve", "-no-color"}} {
			if said := r.tfwho(append([]string{engine}, args...)...).Want(0).Stderr; !strings.HasPrefix(said, "tfwho: no findings. Not checked: ") || strings.Contains(said, "could not") {
				t.Errorf("%q said:\n%s", args, said)
			}
		}
	})
}

// The script does what the wrappers of setup-terraform and setup-opentofu do.
func TestHiddenCallsLeaveAStepsOutputsAndLogAlone(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := renamed(t, engine)
		wrapper := r.launcher(`out=$($engine "$@"); code=$?
printf '%s\n' "$out"
printf 'stdout<<END\n%s\nEND\nexitcode=%s\n' "$out" $code >>"$GITHUB_OUTPUT"
[ $code != 1 ]`)
		r = r.with("GITHUB_OUTPUT="+filepath.Join(r.Dir, "outputs"), "TF_LOG=info", "TF_LOG_PATH="+filepath.Join(r.Dir, "log"))
		r.tfwho(wrapper, "plan", "-detailed-exitcode", "-out=tfplan").Want(0, "rename-resource")
		r.Write(t, "generated.tf", "")
		r.with("TF_CLI_ARGS_plan=-generate-config-out=generated.tf").tfwho("check", "tfplan", "--engine", wrapper, "--verify").Want(3, "a new plan keeps 1 object")
		if outputs := r.read("outputs"); strings.Count(outputs, "exitcode=") != 1 || !strings.HasSuffix(outputs, "exitcode=2\n") {
			t.Errorf("the step's outputs are:\n%s", outputs)
		}
		if calls := strings.Count(r.read("log"), "CLI command args"); calls != 1 {
			t.Errorf("the log has %d calls", calls)
		}
	})
}
