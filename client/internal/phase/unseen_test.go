package phase

import (
	"fmt"
	"slices"
	"testing"
)

func TestAConciseApplyIsIncompleteOnceItMayHaveBegun(t *testing.T) {
	asks, auto, file, plans := apply, apply, applyFile, plan
	asks.Concise, auto.Concise, auto.AutoApproves, file.Concise, plans.Concise = true, true, true, true, true
	code := func(code int32) Exit { return Exit{Code: &code} }
	for _, c := range []struct {
		name   string
		rules  Rules
		output string
		exit   Exit
		want   bool
	}{
		{"killed while planning", auto, "", killed, false},
		{"killed after its plan", auto, summary, killed, true},
		{"killed at the prompt", asks, summary + approval, killed, false},
		{"killed after the prompt", asks, summary + approval + "\n", killed, true},
		{"a saved plan", file, "", killed, true},
		{"a saved plan that met a lock", file, failure("Error acquiring the state lock"), killed, false},
		{"nothing to do", auto, noChanges, killed, false},
		{"only a plan", plans, summary, killed, false},
		{"success", auto, summary + complete, code(0), false},
		{"a failed resource", auto, summary + failure("boom"), code(1), false},
		{"second interrupt", auto, summary + aborted, code(1), true},
		{"save failed", auto, summary + failure("Failed to save state"), code(1), true},
	} {
		tracker := follow(c.rules, c.output)
		if got := tracker.MayBeIncomplete(c.exit); got != c.want {
			t.Errorf("%s: incomplete is %v", c.name, got)
		}
	}
}

func TestAnApplyWhoseOutputWasLostIsIncomplete(t *testing.T) {
	tracker := follow(apply, summary)
	if tracker.Apply(Event{Kind: Gap}); !tracker.MayBeIncomplete(killed) {
		t.Error("the lost output may have told of changes")
	}
}

func TestActionsAreWorkInFlight(t *testing.T) {
	const first, second = `module.m.action.a.b (triggered by x.y["a) \" - b"])`, "module.m.action.a.b (triggered by CLI)"
	human := func(what, invocation string) string {
		return "\x1b[0m\x1b[1mAction " + what + ": " + invocation + "\x1b[0m\n"
	}
	hook := func(kind, trigger string) string {
		return fmt.Sprintf(`{"@level":"info","hook":{"action":{"addr":"module.m.action.a.b"},%s},"type":%q}`+"\n", trigger, kind)
	}
	byResource, byHand := fmt.Sprintf(`"lifecycle":{"resource":{"addr":%q}}`, `x.y["a) \" - b"]`), `"invoke":{}`
	for name, lines := range map[string][4]string{
		"human": {human("started", first), human("started", second), human("failed", first+" - exit (1)"), human("complete", second)},
		"JSON":  {hook("action_start", byResource), hook("action_start", byHand), hook("action_errored", byResource), hook("action_complete", byHand)},
	} {
		output := ""
		for i, want := range [][]string{{first}, {second, first}, {second}, nil} {
			output += lines[i]
			tracker := follow(applyFile, output)
			if got := tracker.Resources().GetInFlight(); !slices.Equal(got, want) || tracker.Holding() != (want != nil) || !tracker.MayBeIncomplete(killed) {
				t.Errorf("%s, line %d: in flight %q, holding %v", name, i+1, got, tracker.Holding())
			}
		}
	}
	if !IsAction(first) || IsAction(`x.y[" (triggered by z)"]`) {
		t.Error("an action is not told from a resource")
	}
}
