package wrap

import (
	"context"
	"crypto/sha256"
	"os/exec"
	"time"

	"github.com/tfwho/tfwho/client/internal/witness"
)

// gitPatience is how long git gets to describe a folder.
const gitPatience = 10 * time.Second

// checkoutDigest covers the commit and the edits to tracked files under dir, such
// as templates and scripts. Untracked files are left out, since runs write them.
func checkoutDigest(dir string) digest {
	if !witness.InRepository(dir) {
		return digest{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	hash := sha256.New()
	for _, args := range [][]string{
		{"rev-parse", "HEAD"},
		// Unlike diff, this never writes the index. The run ahead may write a tracked state.
		{"diff-index", "--patch", "--full-index", "HEAD", "--", ".", ":(exclude)*.tfstate", ":(exclude)*.tfstate.backup"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir, git.Stdout, git.WaitDelay = dir, hash, time.Second
		if git.Run() != nil {
			return digest{}
		}
	}
	return digest(hash.Sum(nil))
}
