package recovery

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwho/tfwho/client/internal/journal"
	"github.com/tfwho/tfwho/client/internal/phase"
	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestCompare(t *testing.T) {
	done := func(address string, action phase.Action, id string) journal.Change {
		return journal.Change{Address: address, Action: action, ID: id, Done: true}
	}
	changes := []journal.Change{
		done("a.saved", phase.Create, "1"),
		done("a.lost", phase.Create, "2"),
		{Address: "a.begun", Action: phase.Create},
		done("a.duplicated", phase.Create, "3"),
		{Address: "a.replacing", Action: phase.Delete, ID: "old"}, done("a.replacing", phase.Delete, ""),
		{Address: "a.replacing", Action: phase.Create},
		done("a.updated", phase.Update, "4"),
		done("a.destroyed", phase.Delete, ""),
	}
	stored := Stored{"a.saved": "1", "a.duplicated": "later", "a.replacing": "old", "a.updated": "4"}
	want := []Resource{
		{"a.lost", Missing, "2"},
		{"a.duplicated", Shadowed, "3"},
		{"a.begun", MaybeMissing, ""},
		{"a.replacing", MaybeShadowed, ""},
		{"a.updated", Outdated, ""},
		{"a.saved", Saved, "1"},
		{"a.destroyed", Saved, ""},
	}
	if diff := cmp.Diff(want, Compare(changes, stored)); diff != "" {
		t.Error(diff)
	}
	if draft := Draft(Compare(changes, nil)); draft != "" {
		t.Errorf("drafted without reading the state:\n%s", draft)
	}
}

func TestAMaskedKeyIsFoundInTheState(t *testing.T) {
	stored := Stored{`a.b["https://ana:pw@db"]`: "1"}
	if got := Compare([]journal.Change{{Address: `a.b["https://ana:[masked]@db"]`}}, stored); got[0].Standing != MaybeShadowed {
		t.Errorf("got %v", got)
	}
}

func TestDraftKeepsTextAsTextAndGuessesNothing(t *testing.T) {
	const id = `a"${b}\`
	draft := Draft([]Resource{
		{`module.m["k"].a.b[0]`, Missing, id},
		{`module.m["k"].a.b[0]`, Missing, "second\nresource"},
		{"a.unknown", MaybeMissing, ""},
		{"a.b\n}\nresource \"x\" \"y\" {", Missing, "1"},
	})
	file, problems := hclsyntax.ParseConfig([]byte(draft), "", hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatalf("%v in\n%s", problems, draft)
	}
	blocks := file.Body.(*hclsyntax.Body).Blocks
	if len(blocks) != 1 || !strings.Contains(draft, "#   to = a.unknown") {
		t.Fatalf("want one live block:\n%s", draft)
	}
	if got, _ := blocks[0].Body.Attributes["id"].Expr.Value(nil); got.AsString() != id {
		t.Errorf("the id is %q", got.AsString())
	}
}

func TestStateAddressesAreSpelledAsTheEnginePrintsThem(t *testing.T) {
	got, err := parseState([]byte(`{"version":4,"resources":[
		{"mode":"data","type":"a","name":"read","instances":[{"attributes":{"id":"0"}}]},
		{"mode":"managed","type":"a","name":"b","instances":[{"deposed":"1f","attributes":{"id":"old"}},{"attributes":{"id":"1"}}]},
		{"module":"module.m[0]","mode":"managed","type":"a","name":"c","instances":[
			{"index_key":2,"attributes":{"id":7}},{"index_key":"x\"<${","attributes":{}}]}]}`))
	rig.Must(t, err)
	if diff := cmp.Diff(Stored{"a.b": "1", "module.m[0].a.c[2]": "", `module.m[0].a.c["x\"<$${"]`: ""}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := parseState([]byte("Installing...\n")); err == nil {
		t.Error("other text was taken for an empty state")
	}
}
