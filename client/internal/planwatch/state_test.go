//go:build unix

package planwatch

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/tfcommand"
	"github.com/tfwho/tfwho/runbook/plancheck"
)

const (
	refreshing = "t_quota.a: Refreshing state... [id=1]\n"
	lowering   = `  # t_quota.a will be updated in-place
  ~ resource "t_quota" "a" {
      ~ limit = 40 -> 30
    }

Plan: 0 to add, 1 to change, 0 to destroy.
`
	prompt  = approvalPrompt + "?\n"
	undone  = "limit is 40 in the world and 30 in the code"
	pullAll = "cat stored"
)

func quotaState(limit int) string {
	return fmt.Sprintf(`{"version":4,"resources":[{"mode":"managed","type":"t_quota","name":"a","instances":[{"attributes":{"limit":%d}}]}]}`, limit)
}

// fixture is a folder whose engine is a script that logs its calls.
type fixture struct {
	t      *testing.T
	dir    string
	env    []string
	stderr strings.Builder
}

func newFixture(t *testing.T, backend, script string) *fixture {
	t.Helper()
	t.Setenv("TFWHO_HOME", t.TempDir())
	t.Setenv("TFWHO_CHECK", "")
	s := &fixture{t: t, dir: t.TempDir(), env: []string{"PATH=" + os.Getenv("PATH")}}
	s.write(".terraform/terraform.tfstate", fmt.Sprintf(`{"backend":{"type":%q}}`, backend))
	s.write("stored", quotaState(30))
	s.write("engine", "#!/bin/sh\necho \"$*\" >>calls\n"+script+"\n")
	rig.Must(t, os.Chmod(filepath.Join(s.dir, "engine"), 0o700))
	return s
}

func (s *fixture) write(name, content string) {
	rig.WriteFile(s.t, filepath.Join(s.dir, name), content)
}

func (s *fixture) calls() string {
	calls, _ := os.ReadFile(filepath.Join(s.dir, "calls"))
	return string(calls)
}

func (s *fixture) attach(caughtUp func() bool, args ...string) *Watch {
	w := Begin(filepath.Join(s.dir, "engine"), s.env, tfcommand.Parse(s.dir, args, s.env), &s.stderr)
	w.Attach(io.Discard, caughtUp)
	return w
}

func say(w *Watch, text string) { _, _ = io.WriteString(w, text) }

func always() bool { return true }

func (s *fixture) want(says string) {
	s.t.Helper()
	got := s.stderr.String()
	if !strings.Contains(got, says) || says == "" && got != "" || says != undone && strings.Count(got, "\n") > 1 || strings.Contains(got, "CANARY") {
		s.t.Errorf("the check said %q, want %q", got, says)
	}
}

func TestTheStateIsPulledOnlyWhereThatIsSafeAndOfUse(t *testing.T) {
	const pulled = "state pull\n"
	for name, test := range map[string]struct{ backend, script, workspace, args, output, says, calls string }{
		"after a plan":         {"s3", pullAll, "", "plan", refreshing + lowering, undone, pulled},
		"before a prompt":      {"s3", pullAll, "", "apply", refreshing + lowering + prompt, undone, pulled},
		"a plain edit":         {"s3", "sed s/30/40/ stored", "", "plan", refreshing + lowering, "", pulled},
		"no changes":           {"s3", pullAll, "", "plan", refreshing + "No changes.\n", "", ""},
		"no state yet":         {"gcs", pullAll, "", "apply -auto-approve", firstPlan, "", ""},
		"no refresh":           {"s3", pullAll, "", "plan -refresh=false", lowering, "-refresh=false hides them", ""},
		"a Consul workspace":   {"consul", pullAll, "dev", "plan", refreshing + lowering, "takes its lock", ""},
		"a remote workspace":   {"cloud", pullAll, "", "plan", refreshing + lowering, "Not checked: changes made by hand", ""},
		"a backend that fails": {"http", "echo Error: CANARY >&2; exit 1", "", "plan", refreshing + lowering, "`state pull` failed", pulled},
		"not a state":          {"http", "echo CANARY", "", "plan", refreshing + lowering, "not a state", pulled},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, test.backend, test.script)
			s.env = append(s.env, "TF_WORKSPACE="+test.workspace)
			w := s.attach(always, strings.Fields(test.args)...)
			say(w, test.output)
			w.End(0)
			if s.want(test.says); s.calls() != test.calls {
				t.Errorf("the engine was called with %q", s.calls())
			}
		})
	}
}

func TestAutoApproveTrustsOnlyAStateThatWasReadInTime(t *testing.T) {
	const late = "the apply began before the state was read"
	t.Run("in time", func(t *testing.T) {
		s := newFixture(t, "s3", pullAll)
		w := s.attach(always, "apply", "-auto-approve")
		say(w, refreshing)
		<-w.state.done
		say(w, lowering)
		s.want(undone)
	})
	t.Run("still reading", func(t *testing.T) {
		s := newFixture(t, "s3", "sleep 600")
		w := s.attach(always, "apply", "-auto-approve")
		say(w, refreshing)
		rig.Eventually(t, "the engine is called", func() bool { return s.calls() != "" })
		say(w, lowering)
		s.want(late)
	})
	t.Run("the output lags", func(t *testing.T) {
		s, asked := newFixture(t, "s3", pullAll), make(chan struct{}, 1)
		w := s.attach(func() bool {
			select {
			case asked <- struct{}{}:
			default:
			}
			return false
		}, "apply", "-auto-approve")
		say(w, refreshing)
		<-asked
		say(w, lowering)
		s.want(late)
	})
	for limit, says := range map[int]string{30: undone, 40: ""} {
		t.Run(fmt.Sprint("a local state with ", limit), func(t *testing.T) {
			s := newFixture(t, "local", pullAll)
			s.write("terraform.tfstate", quotaState(limit))
			w := s.attach(always, "apply", "-auto-approve")
			s.write("terraform.tfstate", quotaState(30))
			say(w, refreshing+lowering)
			s.want(says)
		})
	}
	t.Run("a local state that is locked", func(t *testing.T) {
		s := newFixture(t, "local", pullAll)
		s.write("terraform.tfstate", quotaState(30))
		s.write(".terraform.tfstate.lock.info", "{}")
		say(s.attach(always, "apply", "-auto-approve", "-lock-timeout=1m"), refreshing+lowering)
		s.want("another run may have been writing")
	})
}

func TestAStateThatNeverComesIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := &storedState{done: make(chan struct{})}
		if err := hung.addTo(plancheck.ReadPrinted(lowering, plancheck.Origin{})); err == nil || !strings.Contains(err.Error(), "over 10s") {
			t.Errorf("got %v", err)
		}
	})
}

func TestASavedPlanThatCannotBeReadIsSaidToBeUnchecked(t *testing.T) {
	s := newFixture(t, "s3", "echo Error: no key >&2; exit 1")
	s.write("tfplan", `{"encryption_version":"v0"}`)
	s.attach(always, "apply", "tfplan")
	s.want("this plan was not checked (engine show: no key)")
}

func TestAPlanWhoseOutputIsNotReadIsCheckedFromItsFile(t *testing.T) {
	s := newFixture(t, "s3", pullAll)
	s.write("tfplan", `{"encryption_version":"v0"}`)
	s.write("stored", `{"format_version":"1.2","resource_changes":[{"address":"t_db.x","action_reason":"delete_because_no_resource_config","change":{"actions":["delete"]}}]}`)
	Begin(filepath.Join(s.dir, "engine"), s.env, tfcommand.Parse(s.dir, []string{"plan", "-out=tfplan"}, s.env), &s.stderr).End(0)
	if !strings.Contains(s.stderr.String(), "t_db.x will be destroyed") {
		t.Errorf("the check said %q", &s.stderr)
	}
}
