package printed

import (
	"slices"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// mostPairs bounds the work on one list, in which each printed element may be
// held against each stored one.
const mostPairs = 250_000

// compareElements compares the printed elements of a list or a set in l, or its
// blocks of one name. Their places say little: unchanged ones are left out, and
// a set has no order. So an element has drifted only if no stored one fits it.
func (l *level) compareElements(printed []*level, stored []any, of side) (result comparison) {
	var present, added []*level
	for _, element := range printed {
		switch {
		case len(printed)*len(stored) > mostPairs:
			result.add(element.doubt())
		case of == world && element.onlyAfter:
			added = append(added, element)
		case of == world || !element.onlyBefore:
			present = append(present, element)
		}
	}
	allPrinted := l.omitted == 0 && len(present) == len(stored)
	taken := make([]bool, len(stored))
	for place, element := range present {
		if allPrinted && element.mark == "~" {
			// Only a list's elements are edited in place.
			taken[place] = true
			result.add(element.compare(stored[place], of))
			continue
		}
		best, at := element.nearest(stored, taken, of)
		if at >= 0 {
			taken[at] = true
		}
		if of == world && element.mark == "~" && len(best.differing) == 0 && element.plannedAmong(stored, at) {
			// It may have been given a sibling's value by hand.
			best = element.doubt()
		}
		result.add(best)
	}
	for _, element := range added {
		result.add(element.compareAdded(stored, taken, len(present)+l.omitted < len(stored)))
	}
	return result
}

// nearest compares l with the stored element that fits it best, and returns its place or -1.
func (l *level) nearest(stored []any, taken []bool, of side) (best comparison, at int) {
	if len(stored) == 0 {
		return l.compare(nil, of), -1
	}
	rank := func(c comparison, place int) []int {
		return []int{len(c.differing), len(c.doubtful), -c.agreeing, map[bool]int{true: 1}[taken[place]]}
	}
	for place, element := range stored {
		if c := l.compare(element, of); place == 0 || slices.Compare(rank(c, place), rank(best, at)) < 0 {
			best, at = c, place
		}
	}
	return best, at
}

// plannedAmong reports whether a stored element, but for one, is as the plan would leave l.
func (l *level) plannedAmong(stored []any, but int) bool {
	for place, element := range stored {
		if c := l.compare(element, planned); place != but && len(c.differing) == 0 {
			return true
		}
	}
	return false
}

// compareAdded finds an element that the plan adds, and that the state has but
// the world has lost. Shrunk says that the world surely has fewer than the state.
func (l *level) compareAdded(stored []any, taken []bool, shrunk bool) comparison {
	for place, element := range stored {
		c := l.compare(element, planned)
		if len(c.differing)+len(c.doubtful) > 0 || c.agreeing == 0 {
			continue
		}
		set := slices.DeleteFunc(plan.Flatten(element, nil, nil), isUnset)
		switch {
		case !taken[place] && (shrunk || l.form == formBlock && c.agreeing == len(set)):
			// A list may well get a second equal value, but not a second equal block.
			return comparison{differing: l.plannedPaths()}
		case taken[place] || l.form == formBlock:
			// The order was changed, in the world or in the code; or a block is like one that is not printed.
			return l.doubt()
		}
	}
	return comparison{}
}

func (l *level) plannedPaths() (paths []string) {
	if l.will.Comparable() {
		paths = append(paths, l.after)
	}
	for _, entry := range l.inner {
		paths = append(paths, entry.plannedPaths()...)
	}
	return paths
}
