package check

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestAConcisePlanShowsDrift(t *testing.T) {
	t.Parallel()
	rig.NeedProviders(t)
	r := newRoot(t, rig.NewWorkdir(t, rig.Program(t, "tofu")))
	r.code("resource \"local_file\" \"motd\" {\nfilename = \"motd\"\ncontent = \"hello\"\n}\n")
	r.MustRun(t, "init")
	if said := r.sameAsBare("", "plan", "-concise"); said != "" {
		t.Errorf("of a first plan it said:\n%s", said)
	}
	r.MustRun(t, "apply", "-auto-approve")
	r.Write(t, "motd", "edited")
	r.tfwho(r.Engine, "plan", "-refresh=false").Want(0, "Not checked")
	r.tfwho(r.Engine, "plan", "-concise").Want(0, "drift-reverted")
	r.tfwho(r.Engine, "plan", "-concise", "-out", "p").Want(0, "drift-reverted")
	r.run("no\n", stage.Binary(t, "tfwho"), r.Engine, "apply", "-concise").Want(1, "drift-reverted")
	r.tfwho(r.Engine, "apply", "-concise", "-auto-approve").Want(0, "drift-reverted")
}
