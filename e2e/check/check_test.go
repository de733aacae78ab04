// Package check tests tfwho check, and the wrapper's plan checks, against real
// engines.
package check

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// root is a root module with its own home folder and no daemon.
type root struct {
	rig.Workdir
	t *testing.T
}

func eachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine string) {
		t.Parallel()
		test(t, engine)
	})
}

func newRoot(t *testing.T, w rig.Workdir) root {
	t.Helper()
	w.Env = append(w.Env, "TFWHO_SERVER=http://"+rig.FreeAddress(t), "TFWHO_HOME="+t.TempDir(), "TMPDIR="+t.TempDir())
	return root{w, t}
}

// refactored returns a root that applied before, and whose code is now after.
// Both may call the module ./service, which has two resources.
func refactored(t *testing.T, engine, before, after string) root {
	t.Helper()
	r := newRoot(t, rig.NewWorkdir(t, engine))
	r.Write(t, "service/main.tf", `
variable "name" {}
resource "terraform_data" "queue" { input = { name = var.name } }
resource "terraform_data" "alarm" { triggers_replace = "${terraform_data.queue.id}/alarm" }`)
	r.code(before)
	r.MustRun(t, "apply", "-auto-approve")
	r.code(after)
	return r
}

// code replaces main.tf. The built-in terraform_data alone needs no init.
func (r root) code(hcl string) {
	r.t.Helper()
	r.Write(r.t, "main.tf", hcl)
	if strings.Contains(hcl, "module ") || strings.Count(hcl, `resource "`) > strings.Count(hcl, `resource "terraform_data"`) {
		rig.NeedProviders(r.t)
		r.MustRun(r.t, "init")
	}
}

func (r root) with(env ...string) root {
	r.Env = slices.Concat(r.Env, env)
	return r
}

func (r root) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = r.Dir, r.Env
	return command
}

func (r root) run(stdin, program string, args ...string) stage.Result {
	r.t.Helper()
	command := r.command(program, args...)
	command.Stdin = strings.NewReader(stdin)
	return stage.Launch(r.t, command).Wait()
}

func (r root) tfwho(args ...string) stage.Result {
	r.t.Helper()
	return r.run("", stage.Binary(r.t, "tfwho"), args...)
}

// plan saves a plan as tfplan.
func (r root) plan(args ...string) {
	r.t.Helper()
	r.MustRun(r.t, append([]string{"plan", "-out=tfplan"}, args...)...)
}

// check runs tfwho check --json on tfplan.
func (r root) check(args ...string) *pb.CheckReport {
	r.t.Helper()
	result := r.tfwho(append([]string{"check", "tfplan", "--json"}, args...)...)
	report := &pb.CheckReport{}
	if err := protojson.Unmarshal([]byte(result.Stdout), report); err != nil {
		r.t.Fatalf("%v\n%s%s", err, result.Stdout, result.Stderr)
	}
	if len(report.GetFindings()) > 0 {
		result.Want(3)
	} else {
		result.Want(0)
	}
	return report
}

// wantEntries checks tfplan, and requires findings of exactly these kinds.
func (r root) wantEntries(want string, args ...string) *pb.CheckReport {
	r.t.Helper()
	report := r.check(args...)
	var ids []string
	for _, finding := range report.GetFindings() {
		ids = append(ids, finding.GetEntry().GetId())
	}
	slices.Sort(ids)
	if got := strings.Join(slices.Compact(ids), " "); got != want {
		r.t.Fatalf("got the findings %q, want %q:\n%s", got, want, r.tfwho("check", "tfplan").Stdout)
	}
	return report
}

func (r root) read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, name))
	rig.Must(r.t, err)
	return string(content)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	for scenario, test := range map[string]struct {
		entries, applied string
		shift            bool
	}{
		"rename-resource":                {applied: "0 added, 0 changed, 0 destroyed"},
		"move-into-module":               {applied: "0 added, 0 changed, 0 destroyed"},
		"type-change":                    {applied: "1 added, 0 changed, 0 destroyed"},
		"count-index-shift":              {shift: true, applied: "0 added, 0 changed, 1 destroyed"},
		"for-each-key-shift":             {shift: true, applied: "0 added, 0 changed, 1 destroyed"},
		"drift-forces-replacement":       {entries: "drift-forces-replacement drift-reverted"},
		"drift-reverted":                 {},
		"data-source-forces-replacement": {},
		"module-default-change":          {},
		"target-skips-changes":           {},
		"wrong-state":                    {},
	} {
		t.Run(scenario, func(t *testing.T) {
			eachEngine(t, func(t *testing.T, engine string) {
				r := newRoot(t, rig.Scenario(t, engine, scenario))
				r.plan(r.Args[1:]...)
				wantText(t, r.sameAsBare("", r.Args...), scenario)
				r.wantEntries(cmp.Or(test.entries, scenario), "--write", "moved.tf")
				if test.shift {
					r.Write(t, "main.tf", `resource "local_file" "queue" {
  for_each = toset(["billing", "mail"])
  filename = "out/${each.key}.txt"
  content  = each.key
}`)
				}
				if test.applied != "" {
					wantText(t, r.MustRun(t, "apply", "-auto-approve"), test.applied)
				}
			})
		})
	}
}

func TestHarmlessPlansRaiseNothing(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		code := func(size string) string {
			return `resource "terraform_data" "db" { input = { name = "db-${terraform.workspace}", size = ` + size + ` } }`
		}
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.code(code("1"))
		r.plan()
		r.wantEntries("")
		r.MustRun(t, "apply", "tfplan")
		// The state now holds what this plan creates, because it was applied.
		r.wantEntries("")
		r.code(code("2"))
		for _, flag := range []string{"-refresh=true", "-destroy", "-replace=terraform_data.db", "-refresh-only"} {
			r.plan(flag)
			r.wantEntries("")
			if flag == "-destroy" {
				r.tfwho("check", "tfplan", "--format=markdown").Want(0, "Not counted: 1 object that -destroy")
			}
		}
		r.MustRun(t, "workspace", "new", "staging")
		r.plan()
		r.wantEntries("")
	})
}

func TestASecondWorkspaceWithObjectsOfItsOwnIsNoWrongState(t *testing.T) {
	for name, code := range map[string]string{
		"a random name": `resource "terraform_data" "seed" {}
			resource "terraform_data" "db" { input = { name = "db-${terraform_data.seed.id}", tier = "small" } }`,
		"another number": `resource "terraform_data" "db" { input = { tier = "small", port = terraform.workspace == "default" ? 80 : 8080 } }`,
	} {
		t.Run(name, func(t *testing.T) {
			eachEngine(t, func(t *testing.T, engine string) {
				r := newRoot(t, rig.NewWorkdir(t, engine))
				r.code(code)
				r.MustRun(t, "apply", "-auto-approve")
				r.MustRun(t, "workspace", "new", "staging")
				r.plan()
				r.wantEntries("")
			})
		})
	}
}

func TestABackupWithNoStateBesideItIsCalledOne(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.code(`resource "terraform_data" "db" { input = "orders" }`)
		r.MustRun(t, "apply", "-auto-approve")
		state := filepath.Join(r.Dir, "terraform.tfstate")
		rig.Must(t, os.Rename(state, state+".backup"))
		// Written in the plan's own second, it could pass for the plan's result.
		earlier := time.Now().Add(-time.Minute)
		rig.Must(t, os.Chtimes(state+".backup", earlier, earlier))
		r.plan()
		wantText(t, r.wantEntries("wrong-state").String(), "That is a backup")
	})
}

func TestADisabledResourceIsNotTakenForATargetedPlan(t *testing.T) {
	t.Parallel()
	r := newRoot(t, rig.NewWorkdir(t, rig.Program(t, "tofu")))
	r.code(`
resource "terraform_data" "on" {}
resource "terraform_data" "off" {
  lifecycle { enabled = false }
}
resource "terraform_data" "other" {}`)
	r.plan()
	r.wantEntries("")
	r.plan("-target=terraform_data.on")
	wantText(t, r.wantEntries("target-skips-changes").String(), "Not planned: terraform_data.other.")

	r.MustRun(t, "apply", "-auto-approve")
	r.code(data("on", "lifecycle { enabled = false }") + data("other", ""))
	wantText(t, r.sameAsBare("", "plan"), "terraform_data.on will be destroyed")
}

func TestAnImportThatReplaces(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRoot(t, rig.NewWorkdir(t, engine))
		r.code(`
resource "random_integer" "port" {
  min = 1
  max = 10
}
import {
  to = random_integer.port
  id = "3,1,9"
}`)
		r.plan()
		wantText(t, r.wantEntries("import-changes-object").String(), "max goes from 9 to 10")
		wantText(t, r.sameAsBare("no\n", "apply"), "import-changes-object")
	})
}
