//go:build unix

package planwatch

import (
	"strings"
	"testing"
)

func TestAPlanWithNoRefreshLinesIsCheckedOrSaysThatItIsNot(t *testing.T) {
	const (
		creating = "  # t_quota.a will be created\n  + resource \"t_quota\" \"a\" {\n      + limit = 30\n    }\n\n"
		alone    = creating + "Plan: 1 to add, 0 to change, 0 to destroy.\n"
		withEdit = creating + "  # t_quota.b will be updated in-place\n  ~ resource \"t_quota\" \"b\" {\n      ~ limit = 1 -> 2\n    }\n\nPlan: 1 to add, 1 to change, 0 to destroy.\n"
		found    = "reports t_quota.a as gone"
		noDrift  = "Not checked: changes made by hand (-refresh=false hides them).\n"
	)
	for name, test := range map[string]struct{ backend, local, args, output, says, calls string }{
		"a local state":            {"local", quotaState(30), "plan -concise", alone, found, ""},
		"at a prompt":              {"local", quotaState(30), "apply -concise", alone + prompt, found, ""},
		"with no prompt":           {"local", quotaState(30), "apply -concise -auto-approve", alone, found, ""},
		"a new object":             {"local", `{"version":4}`, "plan -concise", alone, "", ""},
		"no local state":           {"local", "", "plan -concise", alone, "", ""},
		"a state that may not be":  {"gcs", "", "plan -concise", alone, "Not checked: changes made by hand (-concise hides them)", ""},
		"a state that must be":     {"gcs", "", "plan -concise", withEdit, found, "state pull\n"},
		"no refresh, and no edits": {"gcs", "", "plan -refresh=false", alone, noDrift, ""},
		"no refresh or changes":    {"gcs", "", "plan -refresh=false", "No changes.\n", noDrift, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, test.backend, pullAll)
			if test.local != "" {
				s.write("terraform.tfstate", test.local)
			}
			w := s.attach(always, strings.Fields(test.args)...)
			say(w, test.output)
			w.End(0)
			if got := s.stderr.String(); !strings.Contains(got, test.says) || test.says == "" && got != "" || s.calls() != test.calls {
				t.Errorf("the check said %q, and called %q", got, s.calls())
			}
		})
	}
}
