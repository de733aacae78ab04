//go:build linux

package wrapper

import (
	"os"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestAHoldThatBlocksNothingSaysSo(t *testing.T) {
	s := newFixture(t, "tofu", quick)
	s.ana.Run("locks").Want(0, "No locks.", "No state has been found in s3://")
	s.ana.Run("hold", "--reason", "early").Want(0, "Holding", "Nothing has written this state yet")
	s.ana.Run("unlock", "--reason", "done", "--yes").Want(0)
	s.ana.Run("tofu", "apply", "-auto-approve", "-lock=false").Want(0)
	s.ana.With("TF_WORKSPACE=dve").Run("hold", "--reason", "a typo").Want(4, "TF_WORKSPACE", s.state)
	wantNoText(t, s.ana.Run("hold", s.state, "--reason", "a migration").Want(0).Stdout, "Nothing has written")

	// The engine goes by what init recorded, and checks only the block against its hash.
	const recorded = ".terraform/terraform.tfstate"
	settings, err := os.ReadFile(s.path(recorded))
	rig.Must(t, err)
	s.write(recorded, strings.Replace(string(settings), `"use_lockfile": true`, `"use_lockfile": false`, 1))
	s.ana.Run("tofu", "apply", "-auto-approve").Want(0, "this run's backend has locking off, but ana@tfwho holds the lock")
	wantEvidence(t, s.ana.Lock(s.state), "It blocks nothing")
	s.ana.Run("unlock", s.state, "--reason", "done", "--yes").Want(0)
	s.ana.In(t.TempDir()).Run("hold", s.state, "--reason", "again").Want(4, "take no lock")
}
