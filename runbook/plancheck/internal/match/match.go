// Package match finds the objects that a plan destroys at one address and
// creates at another. A wrong pair is worse than none, so a pair needs values
// that agree, and each side must prefer the other to every rival.
package match

import (
	"slices"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

const (
	// Each round pairs one more layer of resources that refer to each other.
	rounds = 32
	// mostRivals is how many candidates a Doubt keeps.
	mostRivals = 4
)

// Pair is an object that is destroyed and one that is created, compared.
type Pair struct {
	Old, New *plan.Change
	// Agree holds the paths that the code sets to the old value, and Edits the
	// paths that differ.
	Agree, Edits []string
	// These arguments are not known yet. Linked ones come from a resource that
	// is itself paired; nothing speaks for Unproven ones.
	Linked, Unproven []string
	// Tiebreak says what chose this pair among equals, if there were any.
	Tiebreak string

	grade    grade
	affinity affinity
}

// Doubt is what speaks for an object that could not be paired.
type Doubt struct {
	// Ambiguous says that the rivals are good enough, but equally so.
	Ambiguous bool
	Rivals    []*Pair
}

// Result holds the pairs in the plan's order, and doubts by destroyed object.
type Result struct {
	Pairs  []*Pair
	Doubts map[*plan.Change]Doubt
}

type matcher struct {
	olds, news []*plan.Change
	// acrossTypes is for the second pass, over what the first left.
	acrossTypes bool
	paired      map[*plan.Change]*Pair
	doubts      map[*plan.Change]Doubt
	*links
	// holders counts the existing objects that have a value.
	holders map[value]int
}

// Moves pairs the plan's deletes with its creates, leaving out those in skip.
func Moves(p *plan.Plan, skip map[*plan.Change]bool) Result {
	m := &matcher{paired: map[*plan.Change]*Pair{}, doubts: map[*plan.Change]Doubt{}}
	vanished := p.Vanished()
	for _, change := range p.Changes {
		switch {
		case skip[change] || change.Deposed || change.Importing:
		case change.Action == plan.Delete:
			m.olds = append(m.olds, change)
		case change.Action == plan.Create && !vanished[change.Address.String()]:
			m.news = append(m.news, change)
		}
	}
	if len(m.olds) == 0 || len(m.news) == 0 {
		return Result{}
	}
	m.links, m.holders = newLinks(p, m.olds), countHolders(p.Changes)
	for range rounds {
		if !m.settle(exact, false) && !m.settle(near, false) && !m.settle(exact, true) {
			break
		}
	}
	result := Result{Doubts: m.doubts}
	for _, old := range m.olds {
		if pair := m.paired[old]; pair != nil {
			result.Pairs = append(result.Pairs, pair)
		}
	}
	return result
}

// choice is the best of the pairs that one object is in.
type choice struct {
	best []*Pair
	// contested says that a pair of the same grade lost on affinity alone.
	contested bool
}

func (c *choice) consider(pair *Pair) {
	if len(c.best) == 0 || pair.grade > c.best[0].grade {
		c.best, c.contested = []*Pair{pair}, false
		return
	}
	if leader := c.best[0]; pair.grade == leader.grade {
		c.contested = true
		if pair.affinity > leader.affinity {
			c.best = []*Pair{pair}
		} else if pair.affinity == leader.affinity {
			c.best = append(c.best, pair)
		}
	}
}

// settle makes every pair of at least this grade that both sides choose.
func (m *matcher) settle(least grade, acrossTypes bool) (progress bool) {
	m.acrossTypes = acrossTypes
	olds, news := m.unpaired(m.olds), m.unpaired(m.news)
	if len(olds) == 0 || len(news) == 0 {
		return false
	}
	index := newIndex(m, olds)
	choices := make(map[*plan.Change]*choice, len(olds)+len(news))
	for _, change := range slices.Concat(olds, news) {
		choices[change] = &choice{}
	}
	crowds := map[*plan.Change][]*plan.Change{}
	for _, created := range news {
		found := index.candidates(created, least < exact)
		if found.crowd != nil {
			crowds[created] = found.crowd
		}
		for _, old := range found.olds {
			if pair := m.compare(old, created); pair.grade > unrelated {
				choices[old].consider(pair)
				choices[created].consider(pair)
			}
		}
		choices[created].contested = choices[created].contested || found.narrowed
	}
	for _, old := range olds {
		best := choices[old].best
		if len(best) == 0 {
			continue
		}
		pair, answer := best[0], choices[best[0].New]
		if pair.grade < least || len(best) > 1 || len(answer.best) > 1 || answer.best[0] != pair || crowds[pair.New] != nil {
			if !acrossTypes || m.doubts[old].Rivals == nil {
				m.doubt(old, best, crowds[pair.New])
			}
			continue
		}
		if choices[old].contested || answer.contested {
			pair.Tiebreak = pair.affinity.String()
		}
		m.paired[old], m.paired[pair.New], progress = pair, pair, true
	}
	for _, old := range olds {
		if pair := m.paired[old]; pair != nil {
			m.learn(pair)
		}
		m.dropSettledDoubt(old)
	}
	return progress
}

// doubt records old's rivals. The first of a crowd speaks for all of it.
func (m *matcher) doubt(old *plan.Change, rivals []*Pair, crowd []*plan.Change) {
	doubted := []*plan.Change{old}
	if len(crowd) > 0 && crowd[0] == old && rivals[0].grade == exact {
		doubted = crowd
	}
	for _, one := range doubted {
		m.doubts[one] = Doubt{Ambiguous: rivals[0].grade >= near, Rivals: slices.Clone(rivals[:min(len(rivals), mostRivals)])}
	}
}

func (m *matcher) dropSettledDoubt(old *plan.Change) {
	doubt := m.doubts[old]
	doubt.Rivals = slices.DeleteFunc(doubt.Rivals, func(pair *Pair) bool { return m.paired[pair.New] != nil })
	if m.doubts[old] = doubt; len(doubt.Rivals) == 0 || m.paired[old] != nil {
		delete(m.doubts, old)
	}
}

func (m *matcher) unpaired(changes []*plan.Change) []*plan.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return m.paired[c] != nil })
}
