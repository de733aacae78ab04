//go:build unix

package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tfwho/tfwho/client/internal/proc"
	"github.com/tfwho/tfwho/internal/input"
	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestACallWritesNoFileThatTheEnvironmentNames(t *testing.T) {
	dir := t.TempDir()
	e, script := Engine{Program: "/bin/sh"}, ""
	for _, name := range slices.Concat(stepFiles, []string{"TF_LOG_PATH", "TF_LOG_SDK_PROTO_DATA_DIR", "TF_TEMP_LOG_PATH", "TOFU_CPU_PROFILE"}) {
		e.Env = append(e.Env, name+"="+filepath.Join(dir, name))
		script += `[ -z "$` + name + `" ] || echo secret >>"$` + name + `"; `
	}
	_, askErr := e.Ask(t.Context(), "-c", script)
	_, runErr := e.Run(t.Context(), "-c", script)
	if written, _ := os.ReadDir(dir); len(written) > 0 || askErr != nil || runErr != nil {
		t.Errorf("it wrote %v: %v, %v", written, askErr, runErr)
	}
}

func TestAnUnattendedCallIsOutOfTheTerminalsSession(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := Engine{Program: "/bin/sh", Dir: dir, Env: os.Environ(), Unattended: true}.Ask(ctx, "-c", "sleep 600 & echo $! >pid; wait")
		ended <- err
	}()
	var child int
	rig.Eventually(t, "the child has started", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pid"))
		child, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return child != 0
	})
	ours, _ := unix.Getsid(0)
	if its, err := unix.Getsid(child); err != nil || its == ours {
		t.Errorf("its session is %d, and ours %d: %v", its, ours, err)
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	rig.Eventually(t, "the child has ended", proc.Identify(child).Gone)
}

func TestOutputIsBounded(t *testing.T) {
	if output, err := (Engine{Program: "/bin/sh", MaxOutput: 4}).Ask(t.Context(), "-c", "echo 12345"); output != nil || !errors.Is(err, input.ErrTooLarge) {
		t.Errorf("got %q, %v", output, err)
	}
}
