package rules

import (
	"fmt"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// reversal is a change that undoes what was done outside the engine.
type reversal struct {
	change, drift *plan.Change
	paths         []string
}

// drift reports drift that the plan undoes. Drift that the code has adopted,
// or ignores, leaves no change at its path.
func (c *checker) drift() {
	drifts := map[string]*plan.Change{}
	for _, drift := range c.Drift {
		drifts[addressOf(drift)] = drift
	}
	var reversals []reversal
	for _, change := range c.untold(func(change *plan.Change) bool { return len(drifts) > 0 && drifts[addressOf(change)] != nil }) {
		r := reversal{change: change, drift: drifts[addressOf(change)]}
		if change.Action == plan.Update || change.Action == plan.Replace {
			drifted := r.drift.Drifted()
			r.paths = filter(plan.Differences(change.Before, change.After), func(path string) bool {
				_, found := slices.BinarySearch(drifted, path)
				return found
			})
		}
		if len(r.paths) > 0 || r.drift.Action == plan.Delete && change.Action == plan.Create {
			reversals = append(reversals, r)
		}
	}
	for _, same := range plan.GroupBy(reversals, func(r reversal) string { return fmt.Sprint(blockOf(r.change), r.forcesReplacement()) }) {
		changes := each(same, func(r reversal) *plan.Change { return r.change })
		finding := Finding{EntryID: "drift-reverted", Severity: medium, Summary: "the plan undoes a change made outside the code to " + subject(changes)}
		if same[0].forcesReplacement() {
			finding = Finding{EntryID: "drift-forces-replacement", Severity: high, Summary: subject(changes) + " will be replaced to undo a change made outside the code"}
		}
		for _, r := range same {
			finding.Evidence = append(finding.Evidence, c.reversalEvidence(r, len(same) > 1)...)
		}
		finding.Evidence = few(finding.Evidence)
		c.add(changes, finding)
		for _, r := range same {
			// A replacement for some other reason still needs its own finding.
			c.told[r.change] = r.change.Action != plan.Replace || r.forcesReplacement()
		}
	}
}

func (r reversal) forcesReplacement() bool {
	return slices.ContainsFunc(r.paths, func(path string) bool {
		return slices.ContainsFunc(r.change.Forcing, func(forcing string) bool { return plan.Within(path, forcing) })
	})
}

func (c *checker) reversalEvidence(r reversal, named bool) []string {
	if r.drift.Action == plan.Delete {
		return []string{fmt.Sprintf("The provider reports %s as gone, as some also do after an edit. The plan creates it again from the code.", r.change.Address)}
	}
	var prefix string
	if named {
		prefix = addressOf(r.change) + ": "
	}
	return each(r.paths, func(path string) string {
		show := func(object plan.Object) string { return c.secrets.Show(object, path, r.change, r.drift) }
		return fmt.Sprintf("%s%s is %s in the world and %s in the code.", prefix, c.secrets.Name(path, r.change, r.drift), show(r.change.Before), show(r.change.After))
	})
}

// replacementCauses reports replacements that no edit to the resource explains.
func (c *checker) replacementCauses() {
	drifted, deferred := map[string]bool{}, map[string]*plan.Change{}
	for _, drift := range c.Drift {
		relevant := c.Relevant[addressOf(drift)]
		if drift.Action == plan.Delete || slices.ContainsFunc(drift.Drifted(), func(path string) bool { return slices.Contains(relevant, plan.Attribute(path)) }) {
			drifted[blockOf(drift)] = true
		}
	}
	for _, finding := range c.findings {
		if finding.EntryID == "drift-forces-replacement" {
			drifted[finding.AtRisk[0].Block()] = true
		}
	}
	for _, change := range c.Changes {
		if change.Action == plan.Read {
			deferred[blockOf(change)] = change
		}
	}
	forced := c.untold(func(change *plan.Change) bool { return change.Action == plan.Replace && !requested(change) })
	type cause struct{ block, path, source string }
	causeOf := func(change *plan.Change) cause {
		for _, path := range change.Forcing {
			for _, source := range sourcesOf(change, path) {
				if drifted[source] || deferred[source] != nil && change.After.Under(plan.Attribute(path)).HasUnknown() {
					return cause{blockOf(change), plan.Attribute(path), source}
				}
			}
		}
		return cause{}
	}
	for _, changes := range plan.GroupBy(forced, causeOf) {
		switch why := causeOf(changes[0]); {
		case why.source == "":
		case drifted[why.source]:
			c.add(changes, Finding{
				EntryID: "drift-forces-replacement", Severity: high,
				Summary:  fmt.Sprintf("%s will be replaced because %s changed outside the code", subject(changes), why.source),
				Evidence: []string{fmt.Sprintf("%s forces the replacement, and takes its value from %s.", why.path, why.source)},
			})
		default:
			c.add(changes, Finding{
				EntryID: "data-source-forces-replacement", Severity: high, Successors: []plan.Address{deferred[why.source].Address},
				Summary: fmt.Sprintf("%s will be replaced because %s is not read until apply", subject(changes), why.source),
				Evidence: []string{
					fmt.Sprintf("%s forces the replacement. It is unknown until that read, and may well come out the same.", why.path),
					whyDeferred(deferred[why.source]),
				},
			})
		}
	}
}

func whyDeferred(read *plan.Change) string {
	if read.Reason == tfjson.ActionReasonReadBecauseDependencyPending {
		return "The read waits because it, or its module, depends on a resource that has changes pending."
	}
	return "The read waits because one of its own arguments is not known yet."
}

// sourcesOf returns the blocks that the value at path comes from. Where the
// code cannot be followed, an unknown value may come from any dependency.
func sourcesOf(change *plan.Change, path string) []string {
	attribute := plan.Attribute(path)
	origin := change.Code.Origin(attribute)
	sources := each(origin.Resources, func(r *plan.Resource) string { return r.Block })
	if origin.Incomplete && change.After.Under(attribute).HasUnknown() {
		sources = append(sources, change.DependsOn...)
	}
	return sources
}
