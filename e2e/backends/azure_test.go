package backends_test

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig/azurerig"
)

func TestAzure(t *testing.T) {
	t.Parallel()
	server := azurerig.Start(t)
	cloud := server.Cloud(t)
	eachEngine(t, func(t *testing.T, engine, name string) {
		server.Container(t, name)
		container := "azurerm://" + azurerig.Account + "/" + name
		m := newTeam(t, engine, site{
			Source: watch(container, "endpoint: "+server.Endpoint(), "aliases: ["+cloud.MetadataHost()+"]"), DaemonEnv: []string{"ARM_ACCESS_KEY=" + azurerig.Key},
			Backend: cloud.Backend(name, "team/app.tfstate"), Env: cloud.Env, Workspace: "staging", State: container + "/team/app.tfstateenv:staging",
		})
		m.crashStrandsLock()
		m.holdBlocksRuns()
		m.holdYieldsToForceUnlock()
	})
}
