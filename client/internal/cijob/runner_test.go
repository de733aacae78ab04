package cijob

import (
	"slices"
	"testing"
)

func TestOnlyGitHubsOwnMachineIsItsRunner(t *testing.T) {
	const inJob, inAction, onHost = "/__w/_temp/_runner_file_commands/set_env_1f", "/github/file_commands/set_env_1f", "/home/runner/work/_temp/_runner_file_commands/set_env_1f"
	jobMounts := []string{"/", "/__w", "/github/workflow"}
	for _, c := range []struct {
		name, file               string
		ancestors, mounts, files []string
		want                     bool
	}{
		{"a step", onHost, []string{"terragrunt", "bash", "Runner.Worker", "Runner.Listener"}, nil, nil, true},
		{"a job's container", inJob, []string{"sh"}, jobMounts, []string{inJob}, true},
		{"a container action", inAction, nil, []string{"/github/file_commands", "/github/workflow"}, []string{inAction}, true},
		{"over ssh, with the work folder synced", onHost, []string{"bash", "sshd"}, []string{"/"}, []string{onHost}, false},
		{"over ssh from a job's container, with the same", inJob, []string{"bash", "sshd"}, []string{"/"}, []string{inJob}, false},
		{"a remote container that mounts the synced folder", inJob, nil, []string{"/", "/__w"}, []string{inJob}, false},
		{"a remote container with the job's mounts, which are empty there", inJob, nil, jobMounts, nil, false},
		{"no variable", "", nil, jobMounts, []string{""}, false},
	} {
		env := environment(func(name string) string { return map[string]string{"GITHUB_ENV": c.file}[name] })
		here := machine{ancestors: c.ancestors, mounts: c.mounts, exists: func(path string) bool { return slices.Contains(c.files, path) }}
		if got := env.onGitHubRunner(here); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestOnlyGitLabsOwnMachineIsItsRunner(t *testing.T) {
	const container = "runner-abc12xyz-project-42-concurrent-1"
	for _, c := range []struct {
		name, project string
		here          machine
		want          bool
	}{
		{"the shell executor", "42", machine{ancestors: []string{"bash", "su", "gitlab-runner"}}, true},
		{"the docker executor", "42", machine{hostname: container}, true},
		{"the kubernetes executor", "42", machine{hostname: container + "-k3x9a0qz"}, true},
		{"a pod whose name was cut", "1234567890123456789", machine{hostname: "runner-abc12xyz-project-1234567890123456789-concurrent-k3x9a0qz"}, true},
		{"over ssh", "42", machine{hostname: "bastion", ancestors: []string{"gitlab-runner-d", "sshd"}}, false},
		{"a container that the job started", "42", machine{hostname: "3f2a9c1b7d4e"}, false},
		{"another job's container", "42", machine{hostname: container + "0"}, false},
		{"a pod that is named after the job's", "42", machine{hostname: container + "-k3x9a0qz-apply"}, false},
		{"no project", "", machine{hostname: "runner-abc12xyz-project--concurrent-1"}, false},
	} {
		variables := map[string]string{"CI_RUNNER_SHORT_TOKEN": "Abc_12xYz", "CI_PROJECT_ID": c.project, "CI_CONCURRENT_PROJECT_ID": "1", "HOSTNAME": container}
		if got := environment(func(name string) string { return variables[name] }).onGitLabRunner(c.here); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
