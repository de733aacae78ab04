package printed

import (
	"slices"

	"github.com/tfwho/tfwho/internal/statefile"
	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// WantsState reports whether the state could show drift, or what a moved object depended on.
func (t *Text) WantsState() bool { return len(t.bodies) > 0 || t.mayMove() }

func (t *Text) mayMove() bool { return t.has(plan.Delete) && t.has(plan.Create) }

func (t *Text) has(action plan.Action) bool {
	return slices.ContainsFunc(t.Changes, func(c *plan.Change) bool { return c.Action == action && !c.Deposed })
}

// AddState adds the drift in what the plan changes. The text has each value as the
// refresh found it in the world, so one that the state lacks was changed outside.
func (t *Text) AddState(objects map[string]statefile.Object) {
	drifts := map[string]*plan.Change{}
	for _, drift := range t.Drift {
		drifts[drift.Address.String()] = drift
	}
	for _, change := range t.Changes {
		storedAt := change.Address
		if change.Previous != nil {
			storedAt = change.Previous
		}
		object, found := objects[storedAt.String()]
		change.DependsOn = object.Dependencies
		body := t.bodies[change]
		if body == nil || !found {
			continue
		}
		stored, _ := plan.Decode(object.Attributes).(map[string]any)
		if id, isText := stored["id"].(string); stored == nil || isText && change.Before.At("id").Comparable() && change.Before.At("id").Text != id {
			// It is another object, so this may well be another state.
			continue
		}
		result := body.compare(stored, world)
		if !slices.ContainsFunc(plan.Differences(change.Before, change.After), result.doubts) {
			delete(t.bodies, change)
		}
		if len(result.differing) == 0 {
			continue
		}
		drift := drifts[change.Address.String()]
		if drift == nil {
			drift = &plan.Change{Address: change.Address, Type: change.Type, Action: plan.Update}
			t.Drift = append(t.Drift, drift)
		}
		drift.Outside = result.differing
	}
}

// Uncompared returns the changes that may undo drift which has not been seen.
func (t *Text) Uncompared() []string {
	return t.addresses(func(c *plan.Change) bool { return t.bodies[c] != nil && len(plan.Differences(c.Before, c.After)) > 0 })
}

// Sensitive returns the changes that alter a hidden value, or may be moving an object that has one.
func (t *Text) Sensitive() []string {
	mayMove := t.mayMove()
	return t.addresses(func(c *plan.Change) bool {
		return t.altersHidden[c] || mayMove && c.Action == plan.Delete && slices.ContainsFunc(c.Before, func(l plan.Leaf) bool { return l.Sensitive })
	})
}

// WithoutCode returns the changes whose block would show a module's default, or
// a data source, at work.
func (t *Text) WithoutCode() []string {
	defers := t.has(plan.Read)
	return t.addresses(func(c *plan.Change) bool {
		inModule := len(c.Address) > 1
		return c.Code == nil && (c.Action == plan.Update && inModule || c.Action == plan.Replace && (inModule || defers))
	})
}

func (t *Text) addresses(test func(*plan.Change) bool) (found []string) {
	for _, change := range t.Changes {
		if test(change) {
			found = append(found, change.Address.String())
		}
	}
	return found
}

// altersHidden reports whether a sensitive value in the entry is marked as changing.
func (l *level) altersHidden() bool {
	return l.mark != "" && (l.was.Sensitive || l.will.Sensitive) || slices.ContainsFunc(l.inner, (*level).altersHidden)
}

// Creates returns the objects that the plan creates, and does not say have vanished.
func (t *Text) Creates() []string {
	vanished := t.Vanished()
	return t.addresses(func(c *plan.Change) bool { return c.Action == plan.Create && !vanished[c.Address.String()] })
}

// ShowsState reports whether the plan has an object that must be in a state.
func (t *Text) ShowsState() bool {
	return len(t.Drift) > 0 || len(t.bodies) > 0 || t.has(plan.Delete)
}

// AddVanished is for a text without the lines that say what was refreshed. An
// object that is in the state and must be created was found gone.
func (t *Text) AddVanished(objects map[string]statefile.Object) {
	explained := t.Vanished()
	for _, change := range t.Changes {
		if change.Previous != nil {
			explained[change.Previous.String()] = true
		}
	}
	for _, change := range t.Changes {
		address := change.Address.String()
		if _, stored := objects[address]; stored && change.Action == plan.Create && !explained[address] {
			t.Drift = append(t.Drift, &plan.Change{Address: change.Address, Action: plan.Delete})
		}
	}
}
