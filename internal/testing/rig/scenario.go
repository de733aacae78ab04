package rig

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Workdir is a folder in which a test runs one engine.
type Workdir struct {
	Dir    string
	Engine string
	Env    []string
	// Args show a scenario's trouble.
	Args []string
}

// NewWorkdir returns an empty folder for the engine at this path.
func NewWorkdir(t T, engine string) Workdir {
	t.Helper()
	return Workdir{Dir: t.TempDir(), Engine: engine, Env: Env(t)}
}

// ScenarioDir returns the folder of a scenario in testdata/scenarios.
func ScenarioDir(name string) string {
	return filepath.Join(Root(), "internal", "testing", "rig", "testdata", "scenarios", name)
}

// Scenario sets a scenario up, short of running the Args that show it.
func Scenario(t T, engine, name string) Workdir {
	t.Helper()
	NeedProviders(t)
	source := ScenarioDir(name)
	command, err := os.ReadFile(filepath.Join(source, "command"))
	Must(t, err)
	w := NewWorkdir(t, engine)
	w.Args = strings.Fields(string(command))

	before := readTree(t, filepath.Join(source, "before"))
	if len(before) > 0 {
		w.writeAll(t, before)
		w.MustRun(t, "init", "-input=false")
		w.MustRun(t, "apply", "-auto-approve", "-input=false")
	}
	if script := filepath.Join(source, "between.sh"); exists(script) {
		between := exec.Command("sh", "-e", script)
		between.Dir, between.Env = w.Dir, append([]string{"TOOL=" + engine}, w.Env...)
		if output, err := between.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
	}
	for path := range before {
		if filepath.Ext(path) == ".tf" {
			Must(t, os.Remove(filepath.Join(w.Dir, path)))
		}
	}
	w.writeAll(t, readTree(t, filepath.Join(source, "after")))
	if !exists(filepath.Join(source, "no-init")) {
		w.MustRun(t, "init", "-input=false")
	}
	return w
}

// Run runs the engine and returns its stdout and stderr, mixed, and its status.
func (w Workdir) Run(t T, args ...string) (output string, status int) {
	t.Helper()
	var mixed bytes.Buffer
	command := exec.Command(w.Engine, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = w.Dir, w.Env, &mixed, &mixed
	err := command.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		Must(t, err)
	}
	return mixed.String(), command.ProcessState.ExitCode()
}

// MustRun is Run for a command that has to succeed.
func (w Workdir) MustRun(t T, args ...string) string {
	t.Helper()
	output, status := w.Run(t, args...)
	if status != 0 {
		t.Fatalf("%s %s: exit status %d\n%s", filepath.Base(w.Engine), strings.Join(args, " "), status, output)
	}
	return output
}

// Write writes a file in the folder.
func (w Workdir) Write(t T, path, content string) {
	t.Helper()
	WriteFile(t, filepath.Join(w.Dir, path), content)
}

func (w Workdir) writeAll(t T, files map[string]string) {
	t.Helper()
	for path, content := range files {
		w.Write(t, path, content)
	}
}

// readTree returns the files under dir by path, or none if there is no dir.
func readTree(t T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	if !exists(dir) {
		return files
	}
	tree := os.DirFS(dir)
	Must(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		files[path] = string(content)
		return err
	}))
	return files
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
