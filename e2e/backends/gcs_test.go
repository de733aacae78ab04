package backends_test

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/rig/gcsrig"
)

func TestGCS(t *testing.T) {
	t.Parallel()
	server := gcsrig.Start(t)
	eachEngine(t, func(t *testing.T, engine, name string) {
		prefix := "gs://" + rig.Bucket + "/" + name
		m := newTeam(t, engine, site{
			Source: watch(prefix), DaemonEnv: []string{"STORAGE_EMULATOR_HOST=" + server.URL},
			Backend: server.Backend(name + "/app/"), Workspace: "staging", State: prefix + "/app/staging.tfstate",
		})
		m.crashStrandsLock()
		m.holdBlocksRuns()
		m.holdYieldsToForceUnlock()
	})
}
