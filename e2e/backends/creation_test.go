package backends_test

import (
	"path/filepath"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestACreationLockIsNamedInOtherSchemas(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t)
	creator := onPostgres(t, server, rig.Program(t, "terraform"), "infra")
	other := creator
	other.ana = creator.ana.In(t.TempDir())
	rig.WriteFile(t, filepath.Join(other.ana.Dir, "main.tf"), "terraform {\n  backend \"pg\" {\n    schema_name = \"one\"\n  }\n}\nresource \"terraform_data\" \"a\" {}\n")
	other.unwrapped("init", "-input=false").Want(0)
	other.unwrapped("apply", "-auto-approve").Want(0)
	server.SQL(t, "infra", `grant usage on schema one to tfwhod; grant select (id, name) on one.states to tfwhod`)

	run, lock := creator.applyToPrompt()
	other.ana.Run("locks", ".").Want(0, "no lock of its own", creator.state, "ALIVE")
	blocked := other.ana.Run("terraform", "plan").Want(1, creator.state+": ALIVE", "tfwho --wait")
	rig.WriteFile(t, filepath.Join(other.ana.Dir, "plan.log"), blocked.Stderr)
	other.ana.Run("explain", "plan.log").Want(0, lock.GetName(), "leave the lock alone")

	waiting := other.ana.Start("--wait", "terraform", "plan")
	waiting.Await(creator.state + ": ALIVE")
	run.Type("no\n")
	waiting.Wait().Want(0, "No changes")
}
