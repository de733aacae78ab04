package match

import (
	"slices"
	"strings"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// affinity is what two addresses have in common. It only breaks ties, and a
// higher bit outweighs all lower ones.
type affinity int

const (
	sameModule affinity = 1 << iota
	sameName
	sameKeys
	sameReferent
	sameReferrer
)

func (a affinity) String() string {
	switch {
	case a >= sameReferrer:
		return "what refers to it"
	case a >= sameReferent:
		return "what it refers to"
	case a >= sameKeys:
		return "its key"
	case a >= sameName:
		return "its name"
	}
	return "its module"
}

type blockValue struct{ block, text string }

type blockMove struct{ from, to string }

// links is what the pairs so far say about the ones still to be made.
type links struct {
	// changing holds the blocks whose values may be unknown, and waiting counts
	// their created instances that have no pair.
	changing map[string]bool
	waiting  map[string]int
	moved    map[blockMove]bool
	arrived  map[string]bool
	// computed finds a pair by a value, such as an ID, that its move preserves.
	// It is also stored under the empty block.
	computed map[blockValue]*Pair
	// oldModule and oldKeys say where a new module or key came from.
	oldModule, oldKeys map[string]string
	// referred maps a new object to the one that its referrers used to name.
	referred map[*plan.Change]*plan.Change
}

func newLinks(p *plan.Plan, olds []*plan.Change) *links {
	l := &links{
		changing: map[string]bool{}, waiting: map[string]int{}, moved: map[blockMove]bool{}, arrived: map[string]bool{},
		computed: map[blockValue]*Pair{}, oldModule: map[string]string{}, oldKeys: map[string]string{},
		referred: map[*plan.Change]*plan.Change{},
	}
	created := map[string]*plan.Change{}
	for _, change := range p.Changes {
		block := change.Address.Block()
		l.changing[block] = l.changing[block] || change.After.HasUnknown()
		if change.Action == plan.Create {
			l.waiting[block]++
			created[block] = change
		}
	}
	byID := map[string]*plan.Change{}
	for _, old := range olds {
		byID[old.Before.At("id").Text], byID[old.Before.At("arn").Text] = old, old
	}
	delete(byID, "")
	for _, referrer := range p.Changes {
		for _, leaf := range referrer.Before {
			if old := byID[leaf.Text]; old != nil && referrer.After.Opaque(leaf.Path) {
				if sources := referrer.Code.Origin(plan.Attribute(leaf.Path)).Resources; len(sources) == 1 && l.waiting[sources[0].Block] == 1 {
					l.referred[created[sources[0].Block]] = old
				}
			}
		}
	}
	return l
}

func (l *links) learn(pair *Pair) {
	from, to := pair.Old.Address, pair.New.Address
	block := to.Block()
	l.waiting[block]--
	l.moved[blockMove{from.Block(), block}], l.arrived[block] = true, true
	l.oldModule[to.Module().String()], l.oldKeys[to.Keys()] = from.Module().String(), from.Keys()
	for _, leaf := range pair.Old.Before {
		if leaf.Comparable() && pair.New.After.Opaque(leaf.Path) {
			l.computed[blockValue{block, leaf.Text}], l.computed[blockValue{"", leaf.Text}] = pair, pair
		}
	}
}

// explain files an argument that is not known yet as Linked or Unproven.
func (l *links) explain(pair *Pair, before plan.Object, attribute string) {
	origin := pair.New.Code.Origin(attribute)
	var sources []string
	for _, source := range origin.Resources {
		if l.changing[source.Block] {
			sources = append(sources, source.Block)
		}
	}
	if len(sources) == 0 && !origin.Incomplete && !pair.New.After.At(attribute).Unknown {
		return // The provider computes a part of this block.
	}
	if !slices.ContainsFunc(sources, func(block string) bool { return !l.arrived[block] }) {
		if origin.Incomplete {
			sources = append(sources, "")
		}
		old := before.Under(attribute)
		if l.holdsMovedValue(pair, old, sources) || len(old) > 0 && l.dependedOnMoved(pair.Old, sources) {
			pair.Linked = append(pair.Linked, attribute)
			return
		}
	}
	pair.Unproven = append(pair.Unproven, attribute)
}

func (l *links) holdsMovedValue(pair *Pair, old plan.Object, sources []string) bool {
	for _, leaf := range old {
		for _, block := range sources {
			referent := l.computed[blockValue{block, leaf.Text}]
			if referent == nil || !pair.New.After.Opaque(leaf.Path) {
				continue
			}
			keys := pair.New.Address.Keys()
			if referent.New.Address.Keys() == keys {
				pair.affinity |= sameReferent
				return true
			}
			if referent.New.Address.Keys() == "" || pair.Old.Address.Keys() == keys {
				return true
			}
		}
	}
	return false
}

// dependedOnMoved is for values built from others, as in "${x.id}/logs". The
// state names blocks only, so every instance of the block must have moved.
func (l *links) dependedOnMoved(old *plan.Change, sources []string) bool {
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source string) bool {
		return l.waiting[source] > 0 || !slices.ContainsFunc(old.DependsOn, func(block string) bool { return l.moved[blockMove{block, source}] })
	})
}

// place is where an object is, or where a new one is expected to have been.
type place struct{ module, name, keys string }

func placeOf(change *plan.Change) place {
	return place{change.Address.Module().String(), localName(change), change.Address.Keys()}
}

func (l *links) expectedPlace(created *plan.Change) place {
	at := placeOf(created)
	if module, moved := l.oldModule[at.module]; moved {
		at.module = module
	}
	if keys, moved := l.oldKeys[at.keys]; moved && at.keys != "" && !strings.HasPrefix(keys, `["`) && strings.Contains(at.keys, `"`) {
		// Only from count to for_each: elsewhere a key's own value says more.
		at.keys = keys
	}
	return at
}

func (l *links) affinityOf(old, created *plan.Change) affinity {
	was, expected := placeOf(old), l.expectedPlace(created)
	var a affinity
	if was.module == expected.module {
		a |= sameModule
	}
	if was.name == expected.name {
		a |= sameName
	}
	if was.keys == expected.keys && was.keys != "" {
		a |= sameKeys
	}
	if l.referred[created] == old {
		a |= sameReferrer
	}
	return a
}
