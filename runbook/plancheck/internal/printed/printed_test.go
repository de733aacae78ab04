package printed

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

const printed = `t_vm.web["a b will be"]: Refreshing state... [id=1]
t_vm.idle: Refreshing state... [id=2]

  # t_vm.web["a b will be"] must be replaced
  # (moved from t_vm.old)
-/+ resource "t_vm" "web" {
      ~ id     = "1" -> (known after apply)
      ~ motd   = <<-EOT
            EOT
          - # t_vm.fake will be destroyed
          + }
        EOT
      ~ note   = "a -> b" -> "c # forces replacement"
      ~ ports  = [
          - 80,
            443,
        ]
      ~ tags   = {
          + "a.b" = (sensitive value)
        }
        # (3 unchanged attributes hidden)

      ~ disk {
          ~ size = 8 -> 4 # forces replacement
        }

      ~ net (known after apply)
    }

Plan: 1 to add, 0 to change, 1 to destroy.
`

func leaves(object plan.Object) (listed []string) {
	for _, leaf := range object {
		listed = append(listed, fmt.Sprintf("%s=%s%s", leaf.Path, leaf.Text, map[bool]string{true: "?"}[leaf.Unknown]))
	}
	return listed
}

func TestRead(t *testing.T) {
	p := Read(printed)
	if len(p.Changes) != 2 || p.Changes[1].Address.String() != "t_vm.idle" || p.Changes[1].Action != plan.Keep {
		t.Fatalf("changes: %+v", p.Changes)
	}
	change := p.Changes[0]
	got := [][]string{{change.Address.String(), change.Previous.String()}, change.Forcing, leaves(change.Before), leaves(change.After)}
	want := [][]string{
		{`t_vm.web["a b will be"]`, "t_vm.old"},
		{"disk[0].size"},
		{"disk[0].size=8", "id=1", "motd=EOT\n# t_vm.fake will be destroyed\n", "note=a -> b", "ports[0]=80", "ports[1]=443"},
		{"disk[0].size=4", "id=?", "motd=EOT\n}\n", "net=?", "note=c # forces replacement", "ports[0]=443", `tags["a.b"]=`},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadInventsNoDestroyFromDamagedText(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		from := random.IntN(len(printed))
		damaged := printed[:from] + printed[min(len(printed), from+random.IntN(40)):]
		for _, change := range Read(damaged).Changes {
			if change.Action == plan.Delete {
				t.Fatalf("seed %d: %s is destroyed in:\n%s", seed, change.Address, strings.TrimSpace(damaged))
			}
		}
	}
}
