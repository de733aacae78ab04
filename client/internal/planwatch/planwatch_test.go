package planwatch

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/tfcommand"
)

const (
	firstPlan = `  # terraform_data.a will be created
  + resource "terraform_data" "a" {
      + input = "orders"
    }

Plan: 1 to add, 0 to change, 0 to destroy.
`
	appliedState = `{"version": 4, "serial": 1, "lineage": "l", "resources": [
		{"mode": "managed", "type": "terraform_data", "name": "a", "instances": [{"attributes": {"input": "orders"}}]}]}`
)

// With -auto-approve the engine does not wait for the check, and may have finished by then.
func TestTheStateThatARunWritesIsNotTakenForAnother(t *testing.T) {
	for name, state := range map[string]struct {
		sinceStart time.Duration
		another    bool
	}{"written by the run": {sinceStart: time.Second}, "there before it": {sinceStart: -time.Second, another: true}} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TFWHO_HOME", t.TempDir())
			t.Setenv("TFWHO_CHECK", "")
			synctest.Test(t, func(t *testing.T) {
				var stderr strings.Builder
				dir, written := t.TempDir(), time.Now().Add(state.sinceStart)
				rig.WriteFile(t, filepath.Join(dir, "main.tf"), `resource "terraform_data" "a" { input = "orders" }`)
				w := Begin("tofu", nil, tfcommand.Parse(dir, []string{"apply", "-auto-approve"}, nil), &stderr)
				stdout := w.Attach(io.Discard, func() bool { return true })

				path := filepath.Join(dir, "terraform.tfstate")
				rig.WriteFile(t, path, appliedState)
				rig.Must(t, os.Chtimes(path, written, written))
				time.Sleep(2 * time.Second)
				_, err := io.WriteString(stdout, firstPlan)
				rig.Must(t, err)

				if strings.Contains(stderr.String(), "wrong-state") != state.another {
					t.Errorf("the check said %q", &stderr)
				}
			})
		})
	}
}
