package backends_test

import (
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestS3(t *testing.T) {
	t.Parallel()
	server := rig.MemoryS3(t)
	eachEngine(t, func(t *testing.T, engine, name string) {
		m := newTeam(t, engine, site{
			Source: watch("s3://" + rig.Bucket + "/" + name), DaemonEnv: []string{"AWS_ENDPOINT_URL=" + server.URL},
			Backend: server.Backend(name + "/app.tfstate"), Workspace: "staging", State: stage.State("env:/staging/" + name + "/app.tfstate"),
		})
		m.crashStrandsLock()
		m.holdBlocksRuns()
		m.holdYieldsToForceUnlock()

		m.ana.Run("hold", "--reason", "a moment", "--for", "5s").Want(0)
		m.ana.AwaitLock(m.state, "expired", nil)
	})
}

func TestS3CompatibleStoreWithAWorkspaceKeyPrefix(t *testing.T) {
	t.Parallel()
	server := rig.LaxS3(t)
	eachEngine(t, func(t *testing.T, engine, name string) {
		m := newTeam(t, engine, site{
			Source:    watch("s3://"+rig.Bucket+"/"+name, "endpoint: "+server.URL, "workspace_key_prefix: spaces"),
			Backend:   strings.Replace(server.Backend(name+"/app.tfstate"), "use_lockfile", "workspace_key_prefix = \"spaces\"\nuse_lockfile", 1),
			Workspace: "staging", State: stage.State("spaces/staging/" + name + "/app.tfstate"),
		})
		m.crashStrandsLock()
		m.holdBlocksRuns()
	})
}

func TestDynamoDB(t *testing.T) {
	t.Parallel()
	server := rig.Moto(t)
	daemonEnv := []string{"AWS_ENDPOINT_URL=" + server.URL}

	t.Run("alone", func(t *testing.T) {
		t.Parallel()
		eachEngine(t, func(t *testing.T, engine, name string) {
			table, key := server.Table(t, "alone-"+name), "alone/"+name
			m := newTeam(t, engine, site{
				Source: watch("dynamodb://"+table.Name, "role_arn: arn:aws:iam::123456789012:role/tfwho"), DaemonEnv: daemonEnv,
				Backend: table.Backend(key, false), Workspace: "staging", State: stage.State("env:/staging/" + key),
			})
			m.crashStrandsLock()
			m.holdBlocksRuns()
		})
	})

	t.Run("with a lock file", func(t *testing.T) {
		t.Parallel()
		eachEngine(t, func(t *testing.T, engine, name string) {
			table, key := server.Table(t, "both-"+name), "both/"+name
			m := newTeam(t, engine, site{
				Source: watch("s3://"+rig.Bucket+"/"+key) + watch("dynamodb://"+table.Name), DaemonEnv: daemonEnv,
				Backend: table.Backend(key, true), State: stage.State(key),
			})
			m.crashStrandsLock()
			m.holdBlocksRuns()
			m.holdYieldsToForceUnlock()

			m.strandHalf(func() { server.Delete(t, key+".tflock") })
			m.strandHalf(func() { table.Delete(t, rig.Bucket+"/"+key) })
		})
	})
}

// strandHalf kills a run, and has somebody remove one half of its lock by hand.
func (m team) strandHalf(removeOther func()) {
	m.t.Helper()
	m.killAtPrompt()
	whole := m.ana.AwaitVerdict(m.state, pb.Verdict_VERDICT_DEAD)
	removeOther()
	m.plan().Want(1, "Error acquiring the state lock")
	if half := m.ana.AwaitVerdict(m.state, pb.Verdict_VERDICT_DEAD); half.GetName() != whole.GetName() {
		m.t.Errorf("%s became another lock, %s", whole.GetName(), half.GetName())
	}
	m.releaseAndPlan()
}
