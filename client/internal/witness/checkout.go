package witness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	// gitPatience is how long git gets to answer, and then to end. The first report waits.
	gitPatience = time.Second
	// The API's limits.
	maxBranchSize, maxCommitSize = 512, 64
)

// addCheckout fills in the git branch and commit of the run's directory.
func addCheckout(ctx context.Context, info *pb.RunInfo) {
	if !InRepository(info.GetDirectory()) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "-C", info.GetDirectory(), "rev-parse", "HEAD", "--abbrev-ref", "HEAD")
	// If git is a script, killing it can leave a child that holds its output open.
	git.WaitDelay = gitPatience
	output, err := git.Output()
	if words := strings.Fields(string(output)); err == nil && len(words) == 2 {
		info.GitCommit = inert.Clip(words[0], maxCommitSize)
		if words[1] != "HEAD" {
			info.GitBranch = inert.Clip(words[1], maxBranchSize)
		}
	}
}

// InRepository reports whether dir is in a git checkout. That spares a process,
// and on a Mac without git an offer to install it.
func InRepository(dir string) bool {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}
