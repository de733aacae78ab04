package check

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// renamed returns a root with one high and one medium finding in tfplan.
func renamed(t *testing.T, engine string) root {
	t.Helper()
	r := refactored(t, engine, data("a", `input = "ledger"`)+data("old", "for_each = toset([\"```@all\"])\ninput = 1"), data("b", `input = "ledger"`))
	r.plan()
	return r
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := renamed(t, engine)
		shown := r.MustRun(t, "show", "-json", "tfplan")
		want := r.tfwho("check", "tfplan").Want(3).Stdout
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(shown, "\n", "\r\n"))
		rig.Must(t, err)
		for name, content := range map[string]string{"plain.json": shown, "powershell.json": utf16, "bom.json": "\ufeff" + shown} {
			r.Write(t, name, content)
			if got := r.tfwho("check", name).Want(3).Stdout; got != want {
				t.Errorf("%s gives:\n%s", name, got)
			}
		}
		r.run(shown, stage.Binary(t, "tfwho"), "check", "-").Want(3, want)

		saved := r.read("tfplan")
		r.Write(t, "cut", saved[:len(saved)/2])
		r.Write(t, "state.json", r.MustRun(t, "show", "-json"))
		r.Write(t, "plan.txt", r.MustRun(t, "show", "tfplan"))
		for name, cause := range map[string]string{
			"cut": "cut short", "terraform.tfstate": "a state, not a plan", "state.json": "a state, not a plan",
			"plan.txt": "neither a saved plan nor JSON", "missing": "no such file", "service": "a folder",
		} {
			r.tfwho("check", name).Want(1, name+": ", cause)
		}
		r.with("PATH=").tfwho("check", "tfplan").Want(1, "neither terraform nor tofu")
	})
}

func TestAnEncryptedPlan(t *testing.T) {
	t.Parallel()
	bare := newRoot(t, rig.NewWorkdir(t, rig.Program(t, "tofu")))
	bare.code(data("a", `input = "ledger"`))
	bare.MustRun(t, "apply", "-auto-approve")
	bare.code(data("b", `input = "ledger"`))
	r := bare.with(`TF_ENCRYPTION=key_provider "pbkdf2" "k" {
  passphrase = "not-a-real-passphrase"
  iterations = 200000
}
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
plan { method = method.aes_gcm.m }`)
	r.plan()
	r.wantEntries("rename-resource")
	wantText(t, r.sameAsBare("", "plan"), "rename-resource")
	bare.tfwho("check", "tfplan").Want(1, "the file is encrypted")
}

func TestFlagsForCI(t *testing.T) {
	t.Parallel()
	r := renamed(t, rig.Program(t, "tofu"))
	r.Write(t, "plan.json", r.MustRun(t, "show", "-json", "tfplan"))
	check := func(args ...string) stage.Result { return r.tfwho(append([]string{"check", "plan.json"}, args...)...) }

	check("--fail-on", "HIGH").Want(3)
	check("--fail-on", "never").Want(0, "2 findings")
	check("--fail-on", "high", "--ack", "terraform_data.a").Want(0, "1 medium, 1 acknowledged")
	check("--fail-on", "grave").Want(1, "not a severity")
	r.Write(t, "acks", "\ufeff# Agreed in review\r\n\r\n terraform_data.a # moves later\r\nterraform_data.old\r\n")
	check("--ack-file", "acks").Want(0, "2 acknowledged")
	check("--format", "markdown").Want(3, "#### High: `rename-resource`", "```hcl\nmoved {", "``````text\nterraform_data.old[\"```@all\"] will be destroyed")

	var shape struct {
		Findings []struct {
			Entry     struct{ ID string }
			Addresses []string
			HCL       string
		}
	}
	rig.Must(t, json.Unmarshal([]byte(check("--json").Stdout), &shape))
	if first := shape.Findings[0]; first.Entry.ID != "rename-resource" || len(first.Addresses) != 2 || !strings.HasPrefix(first.HCL, "moved {") {
		t.Errorf("the first finding is %+v", first)
	}

	const mine = "# Kept as it is.\nlocals { a = 1 }"
	r.Write(t, "moved.tf", mine)
	check("--write", "moved.tf").Want(3, "added the fixes")
	check("--write", "moved.tf").Want(3, "already has the fixes")
	if got := r.read("moved.tf"); got != mine+"\n"+moved("terraform_data.a", "terraform_data.b") {
		t.Errorf("moved.tf is now:\n%s", got)
	}
	check("--write", "tfplan").Want(1, "not written")

	other := renamed(t, r.Engine)
	r.tfwho("check", "tfplan", filepath.Join(other.Dir, "tfplan"), "--write", "moved.tf").Want(3, "4 findings in 2 plans")
	wantText(t, other.read("moved.tf"), "terraform_data.b")
}

func TestAPasswordInAURLIsInNoFormat(t *testing.T) {
	t.Parallel()
	const urls = `for_each = toset(["postgres://app:CANARY@db/app"])`
	code := func(name, host string) string {
		return data(name, `input = { name = "db", url = "postgres://app:CANARY@`+host+`/app" }`) + data(name+"_each", urls+"\ninput = \"ledger\"")
	}
	r := refactored(t, rig.Program(t, "tofu"), code("a", "old")+data("gone", urls+"\ninput = 1"), code("b", "new"))
	r.plan()
	said := r.sameAsBare("", "plan")
	r.Write(t, "plan.json", r.MustRun(t, "show", "-json", "tfplan"))
	for _, flags := range [][]string{{"--format=json"}, {"--format=markdown"}, {"--verify", "--write=moved.tf"}} {
		result := r.tfwho(append([]string{"check", "plan.json"}, flags...)...).Want(3, "(withheld)", "postgres://app:[masked]@db/app")
		said += result.Stdout + result.Stderr
	}
	// A move of all instances names no key, so it is still offered.
	if said += r.read("moved.tf"); strings.Contains(said, "CANARY") || !strings.Contains(r.read("moved.tf"), "terraform_data.b_each") {
		t.Errorf("it printed and wrote:\n%s", said)
	}
}

func TestNoSecretIsPrinted(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		code := func(name, size string) string {
			return "variable \"pw\" {\nsensitive = true\ndefault = \"CANARY-" + size + "\"\n}\n" +
				data(name, `input = { name = "db", pw = var.pw, users = sensitive({ (var.pw) = 1 }) }`) +
				data("vault", `input = sensitive("CANARY")`) +
				data(name+"_copy", `input = { name = "copy", a = "${terraform_data.vault.output}-`+size+`", b = lower("${terraform_data.vault.output}`+size+`") }`)
		}
		r := refactored(t, engine, code("a", "1"), code("b", "2"))
		r.plan()
		said := r.sameAsBare("", "plan") + r.sameAsBare("no\n", "apply")
		for _, format := range []string{"text", "json", "markdown"} {
			result := r.tfwho("check", "tfplan", "--format", format).Want(3, "(withheld)")
			said += result.Stdout + result.Stderr
		}
		if strings.Contains(strings.ToUpper(said), "CANARY") {
			t.Errorf("a secret was printed:\n%s", said)
		}
	})
}
