package match

import (
	"slices"
	"strings"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// These bounds keep the work linear in the size of the plan.
const (
	// mostCandidates is how many old objects one lookup may bring.
	mostCandidates = 16
	// mostShapes is how many sets of arguments a kind is hashed by.
	mostShapes = 64
)

type value struct{ kind, path, text string }

func countHolders(changes []*plan.Change) map[value]int {
	holders := map[value]int{}
	for _, change := range changes {
		for _, leaf := range change.Before {
			if leaf.IsString {
				holders[value{change.Type, leaf.Path, leaf.Text}]++
			}
		}
	}
	return holders
}

// index finds the few old objects that a new one is worth comparing with.
type index struct {
	*matcher
	kinds map[string]*kindIndex
}

type kindIndex struct {
	all pool
	// shapes holds, for a list of attributes, the objects by their values there.
	shapes  map[string]map[string]*pool
	byValue map[value][]*plan.Change
}

func newIndex(m *matcher, olds []*plan.Change) index {
	x := index{m, map[string]*kindIndex{}}
	for _, old := range olds {
		kind := m.kind(old)
		if x.kinds[kind] == nil {
			x.kinds[kind] = &kindIndex{shapes: map[string]map[string]*pool{}}
		}
		x.kinds[kind].all.olds = append(x.kinds[kind].all.olds, old)
	}
	return x
}

type candidates struct {
	olds []*plan.Change
	// narrowed says that others with the same values were left out for their
	// addresses.
	narrowed bool
	// crowd is set if olds is only a sample of it, as nothing tells them apart.
	crowd []*plan.Change
}

// candidates returns the old objects with created's values. If there are none
// and loosely is set, it returns those that share a rare value or its place.
func (x index) candidates(created *plan.Change, loosely bool) candidates {
	kind := x.kinds[x.kind(created)]
	if kind == nil {
		return candidates{}
	}
	shape := shapeOf(created)
	pools := x.pools(kind, shape)
	if same := pools[fingerprint(created.After, shape)]; same != nil {
		return same.narrow(x.links, created)
	}
	if !loosely && pools != nil {
		return candidates{}
	}
	var olds []*plan.Change
	if found := kind.all.narrow(x.links, created); found.crowd == nil {
		olds = slices.Clone(found.olds)
	}
	for _, leaf := range created.After {
		if holders := x.holdersOf(kind, leaf); len(holders) <= mostCandidates && len(olds) < 4*mostCandidates {
			for _, old := range holders {
				if !slices.Contains(olds, old) {
					olds = append(olds, old)
				}
			}
		}
	}
	return candidates{olds: olds}
}

func (x index) pools(kind *kindIndex, shape []string) map[string]*pool {
	name := strings.Join(shape, " ")
	if kind.shapes[name] == nil && len(kind.shapes) < mostShapes {
		pools := map[string]*pool{}
		for _, old := range kind.all.olds {
			values := fingerprint(x.before(old), shape)
			if pools[values] == nil {
				pools[values] = &pool{}
			}
			pools[values].olds = append(pools[values].olds, old)
		}
		kind.shapes[name] = pools
	}
	return kind.shapes[name]
}

func (x index) holdersOf(kind *kindIndex, leaf plan.Leaf) []*plan.Change {
	if kind.byValue == nil {
		kind.byValue = map[value][]*plan.Change{}
		for _, old := range kind.all.olds {
			for _, held := range x.before(old) {
				if key := (value{path: held.Path, text: held.Text}); held.Comparable() {
					kind.byValue[key] = append(kind.byValue[key], old)
				}
			}
		}
	}
	return kind.byValue[value{path: leaf.Path, text: leaf.Text}]
}

// shapeOf lists the attributes that the code sets and that can be seen in full.
func shapeOf(change *plan.Change) []string {
	var shape, hidden []string
	for _, leaf := range change.After {
		if attribute := plan.Attribute(leaf.Path); !leaf.Comparable() {
			hidden = append(hidden, attribute)
		} else if isSet(change, attribute) {
			shape = append(shape, attribute)
		}
	}
	return slices.DeleteFunc(slices.Compact(shape), func(attribute string) bool { return slices.Contains(hidden, attribute) })
}

func fingerprint(object plan.Object, shape []string) string {
	var text strings.Builder
	for _, leaf := range object {
		if !leaf.IsZero() && slices.Contains(shape, plan.Attribute(leaf.Path)) {
			text.WriteString(leaf.Path + "\x00" + leaf.Text + "\x00")
		}
	}
	return text.String()
}

// pool is a set of old objects that values do not tell apart.
type pool struct {
	olds    []*plan.Change
	byPlace map[place][]*plan.Change
}

// likenesses returns ever vaguer versions of a place, in order of affinity.
func likenesses(at place) []place {
	const anywhere = "*"
	vague := []place{{at.module, at.name, anywhere}, {anywhere, at.name, anywhere}, {at.module, anywhere, anywhere}}
	if at.keys == "" {
		return vague
	}
	return append([]place{at, {anywhere, at.name, at.keys}, {at.module, anywhere, at.keys}, {anywhere, anywhere, at.keys}}, vague...)
}

// narrow returns the pool if it is small, else those of it nearest to created.
func (p *pool) narrow(l *links, created *plan.Change) candidates {
	if len(p.olds) <= mostCandidates {
		return candidates{olds: p.olds}
	}
	if p.byPlace == nil {
		p.byPlace = map[place][]*plan.Change{}
		for _, old := range p.olds {
			for _, likeness := range likenesses(placeOf(old)) {
				p.byPlace[likeness] = append(p.byPlace[likeness], old)
			}
		}
	}
	nearest := p.olds
	for _, likeness := range likenesses(l.expectedPlace(created)) {
		if found := p.byPlace[likeness]; found != nil {
			nearest = found
			break
		}
	}
	if len(nearest) > mostCandidates {
		return candidates{olds: nearest[:2], crowd: nearest}
	}
	return candidates{olds: nearest, narrowed: true}
}
