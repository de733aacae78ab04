//go:build linux

package ci

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func deployed(t *testing.T, path string) string {
	content, err := os.ReadFile(filepath.Join(rig.Root(), "deploy", path))
	rig.Must(t, err)
	return string(content)
}

func TestActionlintAcceptsTheWorkflowAndTheActions(t *testing.T) {
	t.Parallel()
	actionlint, repository := rig.Program(t, "actionlint"), t.TempDir()
	rig.WriteFile(t, filepath.Join(repository, ".git", "HEAD"), "")
	rig.WriteFile(t, filepath.Join(repository, ".github/workflows/terraform.yml"), deployed(t, "github/workflow.yml"))
	for _, name := range []string{"setup", "check"} {
		action := deployed(t, "github/"+name+"/action.yml")
		rig.WriteFile(t, filepath.Join(repository, ".github/actions/tfwho", name, "action.yml"), action)
		// actionlint does not look at an action's steps, so it gets them as a workflow too.
		_, rest, _ := strings.Cut(action, "inputs:\n")
		inputs, steps, _ := strings.Cut(rest, "runs:\n  using: composite\n")
		inputs = strings.ReplaceAll(inputs, "    description:", "    type: string\n    description:")
		indent := func(text string) string { return regexp.MustCompile(`(?m)^ `).ReplaceAllString(text, "     ") }
		rig.WriteFile(t, filepath.Join(repository, ".github/workflows", name+".yml"),
			"on:\n  workflow_call:\n    inputs:\n"+indent(inputs)+"jobs:\n    steps-of-the-action:\n      runs-on: ubuntu-latest\n"+indent(steps))
	}
	linter := stage.Person{Dir: repository, Env: rig.Env(t)}
	stage.Launch(t, linter.Bare(actionlint, "-verbose")).Wait().Want(0, "0 errors in 3 files")
}

// pipeline is a team's daemon and its copy of the binary, and a checkout whose
// plan would destroy a resource that was only renamed.
type pipeline struct {
	stage.Person
	t        *testing.T
	url, sum string
}

func newPipeline(t *testing.T) *pipeline {
	t.Parallel()
	binary, err := os.ReadFile(stage.Binary(t, "tfwho"))
	rig.Must(t, err)
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(binary) }))
	t.Cleanup(files.Close)
	daemon, engine := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)}), rig.Program(t, "terraform")
	const resource = `resource "terraform_data" %q { input = "precious" }`
	runner := daemon.Person("ci", "runner", stage.Who(t)).In(daemon.Project(engine, "app", fmt.Sprintf(resource, "old")))
	stage.Launch(t, runner.Bare(engine, "apply", "-auto-approve")).Wait().Want(0)
	rig.WriteFile(t, filepath.Join(runner.Dir, "main.tf"), fmt.Sprintf(resource, "new"))
	// As a person might paste it.
	return &pipeline{Person: runner, t: t, url: files.URL, sum: fmt.Sprintf(" %X  tfwho\r\n", sha256.Sum256(binary))}
}

func (p *pipeline) run(shell, script string, env ...string) stage.Result {
	p.t.Helper()
	flags := []string{"-ec"}
	if shell == "bash" {
		flags = []string{"-o", "pipefail", "-ec"}
	}
	return stage.Launch(p.t, p.With(env...).Bare(rig.Program(p.t, shell), append(flags, script)...)).Wait()
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// use runs an action's steps as GitHub would, until one fails.
func (p *pipeline) use(name string, values map[string]string) (result stage.Result) {
	var action struct {
		Runs struct {
			Steps []struct {
				Env map[string]string
				Run string
			}
		}
	}
	rig.Must(p.t, yaml.Unmarshal([]byte(deployed(p.t, "github/"+name+"/action.yml")), &action))
	for _, step := range action.Runs.Steps {
		dir := p.t.TempDir()
		env := []string{"GITHUB_ENV=" + dir + "/env", "GITHUB_PATH=" + dir + "/path"}
		for name, value := range step.Env {
			env = append(env, name+"="+values[expression.FindStringSubmatch(value)[1]])
		}
		if result = p.run("bash", step.Run, env...); result.Status != 0 {
			break
		}
		set, _ := os.ReadFile(dir + "/env")
		added, _ := os.ReadFile(dir + "/path")
		p.Person = p.With(strings.Fields(string(set))...)
		for folder := range strings.FieldsSeq(string(added)) {
			p.Person = p.With("PATH=" + folder + ":" + p.run("sh", `printf %s "$PATH"`).Stdout)
		}
	}
	return result
}

func TestTheGitHubActions(t *testing.T) {
	p := newPipeline(t)
	server, summary := p.run("sh", `printf %s "$TFWHO_SERVER"`).Stdout, filepath.Join(t.TempDir(), "summary")
	p.Person = p.With(onGitHub(anyServer, "r")...).With("RUNNER_TEMP="+t.TempDir(), "GITHUB_STEP_SUMMARY="+summary, "TFWHO_TOKEN=")
	p.use("setup", nil).Want(1, "Give either")
	p.use("setup", map[string]string{"inputs.url": p.url, "inputs.sha256": "00"}).Want(1, "which is not the sha256")
	// This job has no ID token to sign in with, and must go on all the same.
	p.use("setup", map[string]string{"inputs.url": p.url, "inputs.sha256": p.sum, "inputs.server": server, "job.check_run_id": "9"}).Want(0, "::warning::")
	p.run("sh", `command -v terraform; echo "job $TFWHO_GITHUB_JOB_ID"; exec terraform plan -out="a plan"`).Want(0, "/shims/terraform", "job 9")
	p.use("check", map[string]string{"inputs.plans": "a plan\r\n\r\n", "inputs.fail-on": "low"}).Want(3)
	written, err := os.ReadFile(summary)
	rig.Must(t, err)
	wantText(t, string(written), "moved {", "terraform_data.new")
}

func TestTheGitLabTemplate(t *testing.T) {
	p := newPipeline(t)
	var template map[string]struct {
		Before []string `yaml:"before_script"`
		Script []string
	}
	rig.Must(t, yaml.Unmarshal([]byte(deployed(t, "gitlab/tfwho.gitlab-ci.yml")), &template))
	script := strings.Join(slices.Concat(template[".tfwho"].Before, []string{"command -v terraform"}, template[".tfwho-plan"].Script), "\n")
	p.Person = p.With(onGitLab(anyServer)...).With("CI_PROJECT_DIR="+p.Dir, "TFWHO_TOKEN=", "TFWHO_ENGINE=terraform", "TFWHO_FAIL_ON=low")
	p.run("sh", script).Want(1, "Give either")
	p.run("sh", script, "TFWHO_URL="+p.url, "TFWHO_SHA256=00").Want(1, "which is not TFWHO_SHA256")
	p.run("sh", script, "TFWHO_URL="+p.url, "TFWHO_SHA256="+p.sum).Want(3, "could not sign in", "/shims/terraform", "moved {")
}
