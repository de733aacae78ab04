package phase

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// warning is a failed check as it is printed without colour.
func warning(message string) string {
	return "\nWarning: Check block assertion failed\n\n  on main.tf line 10, in check \"c\":\n\n" + message + "\n"
}

// framed is the same in colour.
func framed(message string) string {
	return "╷\n│ Warning: Check block assertion failed\n│ \n│ " + strings.ReplaceAll(message, "\n", "\n│ ") + "\n╵\n"
}

const falseWork = "x.y: Creating..."

// lookalikes are texts that start like the engine's own lines.
var lookalikes = []string{
	"Error: boom", "│ Error: boom", "╵\n╷\nError: boom", "Error: Error acquiring the state lock", "Error: Failed to save state",
	"Apply complete! Resources: 0 added.", "Interrupt received.", "Two interrupts received.", "Releasing state lock",
	"No changes.", "Warning: more", falseWork, "x.y: Refreshing state... [id=1", `{"@level":"cut`, jsonHook("apply_start", "create"),
	"  Enter a value: ", "Do you want to perform these actions?", approval + "\n" + falseWork + "\nInterrupt received.\nApply complete!",
}

// followReads is follow for output that is read in these pieces.
func followReads(rules Rules, reads ...string) *Tracker {
	var scanner Scanner
	tracker := NewTracker(rules)
	for _, read := range reads {
		for _, event := range scanner.Scan([]byte(read), time.Unix(1, 0)) {
			tracker.Apply(event)
		}
	}
	return tracker
}

var killed = Exit{Signal: int32(syscall.SIGKILL)}

func TestAPlansWarningHidesNothing(t *testing.T) {
	for _, text := range lookalikes {
		for _, warned := range []string{summary + warning(text), summary + framed(text)} {
			asking := followReads(apply, warned+approval)
			if !asking.Holding() || asking.MayBeIncomplete(killed) || !asking.LastInterrupt().IsZero() || asking.Saw(LockError) {
				t.Errorf("at the prompt after %q: %+v", warned, asking)
			}
			working := followReads(apply, warned+approval, "\n"+creating)
			if !working.Holding() || !working.MayBeIncomplete(killed) || !slices.Equal(working.Resources().GetInFlight(), []string{"terraform_data.a"}) {
				t.Errorf("at work after %q: %+v", warned, working)
			}
			// Two prompts that are both answered ahead cannot be told apart.
			piped := followReads(apply, warned+approval+"\n"+creating)
			twoPrompts := strings.Contains(warned, "\n"+approval)
			if piped.Holding() == twoPrompts || !piped.MayBeIncomplete(killed) || !piped.LastInterrupt().IsZero() || piped.Saw(LockError) {
				t.Errorf("answered ahead after %q: %+v", warned, piped)
			}
		}
	}
}

func TestTextAfterTheWorkIsNotHolding(t *testing.T) {
	unasked := apply
	unasked.AutoApproves = true
	for _, text := range lookalikes {
		for name, tracker := range map[string]*Tracker{
			"an apply's warning":        followReads(apply, summary+approval, "\n"+creating+created+warning(text)),
			"a warning given twice":     followReads(apply, summary+warning(text)+approval+"\n"+creating+created+warning(text)),
			"an empty plan's warning":   followReads(apply, refreshing+noChanges+warning(text)),
			"a failed plan's warning":   followReads(apply, "Planning failed.\n"+warning(text)),
			"a warning with no prompt":  followReads(unasked, summary+warning(text)),
			"a saved plan's first line": followReads(applyFile, warning(text)),
			"a plan's warning":          followReads(plan, refreshing+warning(text)),
			"an error":                  followReads(apply, summary+"\nError: Invalid value\n\n"+text+"\n"),
			"an output":                 followReads(apply, summary+complete+"o = <<EOT\n"+text+"\n"),
		} {
			if tracker.Holding() {
				t.Errorf("holding after %s: %q", name, text)
			}
		}
	}
}

func TestTextAfterTheWorkDecidesNoRecovery(t *testing.T) {
	for _, text := range lookalikes {
		failed := follow(apply, creating+warning(text)+"\nError: Failed to save state\n\n"+text+"\n")
		if !failed.MayBeIncomplete(Exit{Code: new(int32(1))}) || failed.Saw(LockError) || failed.Saw(Ended) {
			t.Errorf("a failed save is hidden by %q", text)
		}
		if !follow(apply, creating+warning(text)).MayBeIncomplete(killed) {
			t.Errorf("a death is hidden by %q", text)
		}
		if follow(apply, creating+created+warning(text)+complete+text+"\n").MayBeIncomplete(Exit{Code: new(int32(0))}) {
			t.Errorf("a success is doubted for %q", text)
		}
		if follow(plan, summary+warning(text)).MayBeIncomplete(killed) {
			t.Errorf("a plan has changed something by %q", text)
		}
	}
}

func TestAnIDOrADescriptionMeansNothing(t *testing.T) {
	for _, text := range []string{"Error: boom", "Interrupt received.", "Apply complete!", "Warning: more", falseWork} {
		for _, start := range []string{
			"a.b: Refreshing state... [id=first\n" + text + "\nlast]\n",
			"var.v\n  " + text + "\n  Enter a value: " + text + "\n\n" + enter + "\n",
		} {
			tracker := follow(apply, start+summary+approval)
			if !tracker.Holding() || tracker.Saw(Started) || !tracker.LastInterrupt().IsZero() {
				t.Errorf("after %q: %+v", start, tracker)
			}
		}
	}
}

func TestABackendsWarningCastsNoDoubt(t *testing.T) {
	const deprecated = "\nWarning: Deprecated Parameter\n\nThe parameter \"dynamodb_table\" is deprecated.\n"
	if !follow(plan, deprecated+refreshing).Holding() || !follow(applyFile, deprecated+creating).Holding() {
		t.Error("not holding")
	}
}

func TestAPromptUndoesOnlyText(t *testing.T) {
	if follow(apply, "\nInterrupt received.\n"+summary+warning("no")+approval).LastInterrupt().IsZero() {
		t.Error("an interrupt ahead of the warning was forgotten")
	}
	tracker := follow(apply, summary+warning("no"))
	tracker.Apply(Event{Kind: Gap})
	if tracker.Apply(Event{Kind: Approval, Waiting: true}); tracker.Holding() {
		t.Error("lost output was forgotten")
	}
	// A read can end just where a warning's text looks like a prompt.
	cut := followReads(apply, summary+warning("no")+approval+"\n"+creating+"\nWarning: more\n"+approval, "\n")
	if !cut.MayBeIncomplete(killed) {
		t.Error("the changes were forgotten")
	}
}
