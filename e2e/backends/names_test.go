package backends_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestALockIsNamedAsPeopleNameIt(t *testing.T) {
	t.Parallel()
	server, key := rig.MemoryS3(t), stage.OwnKey("app")
	m := newTeam(t, rig.Program(t, "tofu"), site{
		Source: watch("s3://" + rig.Bucket), DaemonEnv: []string{"AWS_ENDPOINT_URL=" + server.URL},
		Backend:   strings.Replace(server.Backend(key), "use_lockfile", "workspace_key_prefix = \"spaces\"\nuse_lockfile", 1),
		Workspace: "dev", State: stage.State("spaces/dev/" + key),
	})
	run, lock := m.applyToPrompt()
	above := m.ana.In(filepath.Dir(m.ana.Dir))
	m.ana.Run("locks", ".").Want(0, lock.GetId(), "As read")
	for _, name := range []string{"dev", lock.GetPath(), lock.GetId()[:8], filepath.Base(m.ana.Dir)} {
		above.Run("locks", name).Want(0, "ALIVE", lock.GetId())
	}
	above.Run("locks", "nonesuch").Want(0, "Nothing matches nonesuch.")
	above.Run("locks", ".").Want(1, "cannot tell which state")
	m.ana.With("TF_WORKSPACE=default").Run("stop", "--yes").Want(1, "Another workspace of this root is locked", lock.GetId())

	server.Put(t, "dev/db.tflock", []byte(`{"ID": "theirs", "Who": "raj@x1", "Operation": "OperationTypeApply"}`))
	m.ana.Run("stop", "dev", "--yes").Want(4, "2 locks match dev", lock.GetId(), "theirs")
	m.ana.Run("stop", lock.GetId()[:8], "--yes").Want(0)
	run.Wait()
	m.ana.AwaitLock(m.state, "gone", nil)
	m.ana.Run("locks", lock.GetId()).Want(0, "It names a lock on "+m.state)
	above.Run("history", lock.GetId()[:8]).Want(0, "run stopped")

	above.Run("hold", stage.State("spaces/*"), "--reason", "a freeze").Want(4, "there is no state", m.state)
	above.Run("hold", m.state, "--reason", "a freeze").Want(0, "No DynamoDB table is watched")
}

func TestARootThatLocksInATableThatIsNotWatched(t *testing.T) {
	t.Parallel()
	server := rig.Moto(t)
	start := func(t *testing.T, name string, lockFile bool) team {
		t.Parallel()
		return newTeam(t, rig.Program(t, "tofu"), site{
			Source: watch("s3://" + rig.Bucket + "/" + name), DaemonEnv: []string{"AWS_ENDPOINT_URL=" + server.URL},
			Backend: server.Table(t, name).Backend(name+"/app", lockFile), State: stage.State(name + "/app"),
		})
	}
	t.Run("alone", func(t *testing.T) {
		m := start(t, "alone", false)
		m.ana.Run("hold", "--reason", "a freeze").Want(4, "DynamoDB", "would block none")
		m.ana.Run("locks", ".").Want(0, "cannot tell", "DynamoDB")
		m.Admin.Run("locks").Want(0, "not every lock is watched", m.state)
		m.unlock().Want(1, "does not watch")
	})
	t.Run("with a lock file", func(t *testing.T) {
		m := start(t, "both", true)
		m.killAtPrompt()
		m.ana.AwaitVerdict(m.state, pb.Verdict_VERDICT_DEAD)
		m.unlock().Want(4, "not released", "DynamoDB")
		server.Delete(t, "both/app.tflock")
		blocked := m.ana.Run("tofu", "plan").Want(1, "DynamoDB table that the daemon does not watch", "-lock-timeout").Stderr
		rig.WriteFile(t, filepath.Join(m.ana.Dir, "plan.log"), blocked)
		said := blocked + m.ana.Run("explain", "plan.log").Want(0, "-lock-timeout").Stdout
		for _, command := range []string{"tfwho ping", "tfwho --wait", "tfwho unlock", "tfwho locks"} {
			if strings.Contains(said, command) {
				t.Errorf("%s is offered:\n%s", command, said)
			}
		}
		m.ana.Run("locks", ".").Want(0, "cannot tell")
	})
}

func TestAPostgresLockErrorIsExplainedWithItsVerdict(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t)
	server.Database(t, "tf")
	m := newTeam(t, rig.Program(t, "tofu"), site{
		Source: watch(server.URL("tfwhod", "tf")), Env: []string{"PG_CONN_STR=" + server.URL("tf", "tf")}, Workspace: "dev",
		Backend: "terraform {\n  backend \"pg\" {}\n}\n", State: "postgres://" + server.Address + "/tf/terraform_remote_state/dev",
	})
	server.SQL(t, "tf", `grant usage on schema terraform_remote_state to tfwhod;
		grant select (id, name) on terraform_remote_state.states to tfwhod`)
	run, lock := m.applyToPrompt()
	log := filepath.Join(t.TempDir(), "plan.log")
	rig.WriteFile(t, log, m.plan().Want(1).Stderr)
	m.Admin.Run("explain", log).Want(0, lock.GetName(), "Its run is alive")
	run.Type("no\n")
	run.Wait()
	m.ana.AwaitLock(m.state, "gone", nil)
	m.ana.Run("explain", log).Want(0, "No watched database has such a lock now")
}
