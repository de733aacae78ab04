// Package rig gives tests real engines and servers on loopback.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// patience is how long a condition may take. It is generous because a busy
// machine must not fail a test; a test that passes never waits it out.
const patience = 60 * time.Second

// T is the part of testing.T that rigs use, so that the demo can use them too.
type T interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Root returns the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Program returns the path of a pinned program, else of the one on PATH.
// Without it, or under -short, the test is left out; in CI it fails.
func Program(t T, name string) string {
	t.Helper()
	if testing.Testing() && testing.Short() {
		t.Skipf("-short leaves out tests that need %s", name)
	}
	path, found := Find(name)
	if !found {
		Missing(t, name)
	}
	return path
}

// Find is Program for a program that is not needed.
func Find(name string) (path string, found bool) {
	path, err := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	return path, err == nil
}

// Missing leaves out a test whose rig is not installed. In CI it fails it.
func Missing(t T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed, and CI leaves nothing out", what)
	}
	t.Skipf("%s is not installed; `make test` installs it", what)
}

// EachEngine runs test once with the path of terraform and once with tofu's.
func EachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) { test(t, Program(t, name)) })
	}
}

// Env returns an environment that shares nothing with the developer's: a new
// home folder, dummy credentials, and providers from the local mirror only.
func Env(t T) []string {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, ".terraformrc")
	// With no mirror at all, the engine would ask a registry.
	mirrors := fmt.Sprintf("  filesystem_mirror { path = %q }\n", t.TempDir())
	for _, set := range []string{"engines", "providers"} {
		if _, err := os.Stat(providersOf(set)); err == nil {
			mirrors += fmt.Sprintf("  filesystem_mirror { path = %q }\n", providersOf(set))
		}
	}
	WriteFile(t, config, "disable_checkpoint = true\nprovider_installation {\n"+mirrors+"}\n")
	return []string{
		"PATH=" + filepath.Join(Root(), ".tools", "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + dir,
		"TF_CLI_CONFIG_FILE=" + config,
		"GORACE=" + os.Getenv("GORACE"),
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test",
		"AWS_REGION=us-east-1",
	}
}

func providersOf(set string) string { return filepath.Join(Root(), ".tools", set, "plugins") }

// NeedProviders is for tests that use the local, null or random provider.
func NeedProviders(t T) {
	t.Helper()
	if _, err := os.Stat(providersOf("engines")); err != nil {
		Missing(t, "the provider mirror")
	}
}

// NeedAWSProvider is for tests that use the aws provider, which only terraform can.
func NeedAWSProvider(t T) {
	t.Helper()
	if _, err := os.Stat(providersOf("providers")); err != nil {
		Missing(t, "the aws provider")
	}
}

// WriteFile writes a file and the folders above it.
func WriteFile(t T, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(content), 0o600))
}

// Must ends the test if err is not nil.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Eventually waits until done reports true. What names the condition.
func Eventually(t T, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
