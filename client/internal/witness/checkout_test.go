//go:build unix

package witness

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// The report waits for git, so a git that never ends would leave the run unreported.
func TestAGitScriptThatHangsIsLeftBehind(t *testing.T) {
	dir := t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, ".git"), "")
	// Its child keeps the output open until the test's folder is removed.
	script := "#!/bin/sh\n(touch \"$2/begun\"; while [ -e \"$0\" ]; do sleep 0.05; done) &\nwait\n"
	rig.Must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		addCheckout(ctx, &pb.RunInfo{Directory: dir})
	}()
	returned := func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
	rig.Eventually(t, "git has begun", func() bool {
		_, err := os.Stat(filepath.Join(dir, "begun"))
		return err == nil || returned()
	})
	cancel()
	rig.Eventually(t, "git is given up", returned)
}
