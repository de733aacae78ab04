package e2e

import (
	"testing"

	"github.com/tfwho/tfwho/e2e/internal/story"
	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestADeadRunsLockIsProvenDeadAndFreedWithOneClick(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, engine string) {
		t.Parallel()
		story.Set(t, t.Output(), engine, rig.Moto(t)).Play()
	})
}
