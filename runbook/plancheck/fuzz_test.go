package plancheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"google.golang.org/protobuf/proto"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook"
	"github.com/tfwho/tfwho/runbook/plancheck"
)

// wantSoundFindings checks that a plan's findings can be sent, and their code pasted.
func wantSoundFindings(t *testing.T, plan *plancheck.Plan) []*pb.Finding {
	t.Helper()
	findings, err := plancheck.Check(runbook.New(nil), []*plancheck.Plan{plan}, plancheck.Options{Acknowledged: slices.Concat(plan.Destroyed(), plan.Kept())})
	if err != nil {
		t.Fatalf("the plan's own addresses cannot be acknowledged: %v", err)
	}
	for _, finding := range findings {
		if _, err := proto.Marshal(finding); err != nil || finding.GetEntry() == nil || finding.GetSummary() == "" {
			t.Errorf("%v: %v", finding, err)
		}
		if _, problems := hclsyntax.ParseConfig([]byte(finding.GetHcl()), "fix.tf", hcl.InitialPos); problems.HasErrors() {
			t.Errorf("%q: %v", finding.GetHcl(), problems)
		}
	}
	return findings
}

func FuzzFindingsInAJSONPlanAreSound(f *testing.F) {
	a, b := values{"name": "a", "size": 1, "key": secret("hunter22")}, values{"name": "b", "tags": values{"k": []any{"v"}}, "id": from{"x_y.z.id"}}
	f.Add(planJSON(f, gone("x_y.old", a), made(`module.m["k"].x_y.new`, a)))
	f.Add(planJSON(f, gone("x_y.a[0]", a).because("delete_because_wrong_repetition"), made(`x_y.a["k"]`, a)))
	f.Add(planJSON(f, updated("x_y.a[0]", a, b).forcedBy("name"), gone("x_y.a[1]", values{"name": "b"}).because("delete_because_count_index")))
	f.Add(planJSON(f, drifted("x_y.a", a, values{"name": "b"}), updated("x_y.a", values{"name": "b"}, a), kept("x_y.z", a)))
	f.Fuzz(func(t *testing.T, document []byte) {
		// With no Dir, nothing is read from disk.
		if plan, err := plancheck.ReadJSON(document, plancheck.Origin{}); err == nil {
			wantSoundFindings(t, plan)
		}
	})
}

func FuzzFindingsInAPrintedPlanAreSound(f *testing.F) {
	f.Add(`x_y.old: Refreshing state... [id=1]
  # x_y.old will be destroyed
  # (because x_y.old is not in configuration)
  - resource "x_y" "old" {
      - name = "a" -> null
    }
  # module.m["k"].x_y.new will be created
  + resource "x_y" "new" {
      + id   = (known after apply)
      + name = "a"
    }
`)
	f.Add(`  # x_y.a[0] must be replaced
  # (moved from x_y.a)
-/+ resource "x_y" "a" {
      ~ name = "a" -> "b" # forces replacement
      ~ tags = {
          - "k" = [
              - (sensitive value),
            ]
        }
      ~ text = <<-EOT
          - one
        EOT
    }
`)
	f.Add("  # x_y.a[\"\xff\"] will be destroyed\n  - resource \"x_y\" \"a\" {}\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\r", "")
		unix := wantSoundFindings(t, plancheck.ReadPrinted(text, plancheck.Origin{}))
		windows := wantSoundFindings(t, plancheck.ReadPrinted(strings.ReplaceAll(text, "\n", "\r\n"), plancheck.Origin{}))
		if !slices.EqualFunc(unix, windows, func(a, b *pb.Finding) bool { return proto.Equal(a, b) }) {
			t.Errorf("with LF: %v\nwith CRLF: %v", unix, windows)
		}
	})
}
