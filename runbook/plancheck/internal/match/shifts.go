package match

import (
	"slices"
	"strings"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// Shift is a repeated block whose instances pass their values on to each
// other, as when an item leaves the middle of the list behind a count.
type Shift struct {
	// Repeated is the resource or module call, without its key.
	Repeated plan.Address
	// Pairs holds each object with the instance that gets its values.
	Pairs []*Pair
	// Members holds every instance inside Repeated, changed or not.
	Members []*plan.Change
}

// Shifts returns the plan's shifts, in the plan's order.
func Shifts(p *plan.Plan) []*Shift {
	var shifts []*Shift
	byRepeated := map[string]*Shift{}
	for _, siblings := range plan.GroupBy(p.Changes, func(c *plan.Change) string { return c.Address.Block() }) {
		for _, pair := range handovers(siblings) {
			repeated := repeatedPart(pair.Old.Address, pair.New.Address)
			if byRepeated[repeated.String()] == nil {
				shifts = append(shifts, &Shift{Repeated: repeated})
				byRepeated[repeated.String()] = shifts[len(shifts)-1]
			}
			shift := byRepeated[repeated.String()]
			shift.Pairs = append(shift.Pairs, pair)
		}
	}
	if len(shifts) == 0 {
		return nil
	}
	for _, change := range p.Changes {
		for depth, step := range change.Address {
			if shift := byRepeated[change.Address[:depth+1].WithKey("").String()]; shift != nil && step.Key != "" && !change.Deposed {
				shift.Members = append(shift.Members, change)
			}
		}
	}
	return slices.DeleteFunc(shifts, func(s *Shift) bool { return !s.credible() })
}

// credible rules out a plain move, which needs no instance to be overwritten,
// and one edit that happens to give an instance its neighbour's old value.
func (s *Shift) credible() bool {
	overwrites := slices.ContainsFunc(s.Pairs, func(p *Pair) bool { return p.Old.Action != plan.Delete || p.New.Action != plan.Create })
	resizes := slices.ContainsFunc(s.Members, func(c *plan.Change) bool { return c.Action == plan.Delete || c.Action == plan.Create })
	return overwrites && (resizes || len(s.Pairs) > 1)
}

// handovers pairs instances of one block whose values pass from one to another.
func handovers(siblings []*plan.Change) []*Pair {
	changing := slices.DeleteFunc(slices.Clone(siblings), func(c *plan.Change) bool { return c.Deposed || c.Action == plan.Keep })
	first := slices.IndexFunc(changing, func(c *plan.Change) bool { return c.Action == plan.Update || c.Action == plan.Replace })
	if first < 0 || len(changing) < 2 {
		return nil
	}
	// Only what changes is compared: a printed plan hides the rest.
	var shape []string
	for _, change := range changing {
		if change.Action == plan.Update || change.Action == plan.Replace {
			for _, path := range plan.Differences(change.Before, change.After) {
				if attribute := plan.Attribute(path); isSet(change, attribute) && !slices.Contains(shape, attribute) {
					shape = append(shape, attribute)
				}
			}
		}
	}
	shape = slices.DeleteFunc(shape, func(attribute string) bool {
		return slices.ContainsFunc(changing, func(c *plan.Change) bool { return c.After.At(attribute).Unknown })
	})
	template := changing[first].After
	olds, news := map[string][]*plan.Change{}, map[string][]*plan.Change{}
	for _, change := range changing {
		before, after := visible(change.Before, shape, template), visible(change.After, shape, template)
		olds[before], news[after] = append(olds[before], change), append(news[after], change)
	}
	var pairs []*Pair
	for _, old := range changing {
		values := visible(old.Before, shape, template)
		if values != "" && len(olds[values]) == 1 && len(news[values]) == 1 && news[values][0] != old && !keepsOwnValues(old, news[values][0]) {
			pairs = append(pairs, &Pair{Old: old, New: news[values][0], Agree: shape})
		}
	}
	return pairs
}

// keepsOwnValues reports whether two for_each instances still differ in a string
// that the code sets. Under count that proves nothing, as names often hold the
// index.
func keepsOwnValues(old, heir *plan.Change) bool {
	return strings.Contains(old.Address.Keys(), `"`) && slices.ContainsFunc(heir.After, func(leaf plan.Leaf) bool {
		was := old.Before.At(leaf.Path)
		return leaf.IsString && was.IsString && leaf.Text != was.Text && heir.Code.Sets(plan.Attribute(leaf.Path))
	})
}

// visible joins an object's strings within shape, but for those that template
// does not know yet. Numbers are left out: sizes trade places by chance.
func visible(object plan.Object, shape []string, template plan.Object) string {
	var text strings.Builder
	for _, leaf := range object {
		if leaf.IsString && slices.Contains(shape, plan.Attribute(leaf.Path)) && template.At(leaf.Path).Comparable() {
			text.WriteString(leaf.Path + "\x00" + leaf.Text + "\x00")
		}
	}
	return text.String()
}

// repeatedPart returns the address up to the first key in which a and b differ.
func repeatedPart(a, b plan.Address) plan.Address {
	depth := 0
	for depth < len(a)-1 && a[depth] == b[depth] {
		depth++
	}
	return a[:depth+1].WithKey("")
}
