package printed

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// side is one of the two objects that a change prints together.
type side bool

const (
	world   side = false
	planned side = true
)

// comparison is how printed values stand to stored ones, by their printed paths.
type comparison struct {
	// agreeing counts the equal values, zeros aside.
	agreeing  int
	differing []string
	// doubtful has the paths under which nothing could be told.
	doubtful []string
}

func (c *comparison) add(other comparison) {
	c.agreeing += other.agreeing
	c.differing = append(c.differing, other.differing...)
	c.doubtful = append(c.doubtful, other.doubtful...)
}

func (c *comparison) doubts(path string) bool {
	return slices.ContainsFunc(c.doubtful, func(outer string) bool { return plan.Within(path, outer) })
}

func (l *level) doubt() comparison { return comparison{doubtful: []string{l.before, l.after}} }

// compare holds one side of an entry against its decoded JSON in the state.
// Wherever the two have different shapes it doubts, since drift must be certain.
func (l *level) compare(stored any, of side) comparison {
	stored = l.untyped(stored)
	switch l.form {
	case formScalar, formHeredoc:
		return l.compareScalar(stored, of)
	case formObject, formBlock:
		if fields, fits := stored.(map[string]any); fits || stored == nil {
			return l.compareFields(fields, of)
		}
	case formList:
		if elements, fits := stored.([]any); fits || stored == nil {
			return l.compareElements(l.inner, elements, of)
		}
	case formJSON:
		if text, fits := stored.(string); len(l.inner) == 1 && (stored == nil || fits && (text == "" || json.Valid([]byte(text)))) {
			return l.inner[0].compare(plan.Decode([]byte(text)), of)
		}
	case formOther:
	}
	return l.doubt()
}

// untyped unwraps an attribute of no fixed type, which is stored beside its type.
func (l *level) untyped(stored any) any {
	fields, _ := stored.(map[string]any)
	value, hasValue := fields["value"]
	if len(fields) != 2 || !hasValue {
		return stored
	}
	switch kind := fields["type"].(type) {
	case string:
		if l.form != formObject && l.form != formBlock {
			return value
		}
	case []any:
		if len(kind) == 2 && slices.Contains([]any{"object", "map", "tuple", "list", "set"}, kind[0]) {
			return value
		}
	}
	return stored
}

func (l *level) compareFields(stored map[string]any, of side) (result comparison) {
	for _, same := range plan.GroupBy(l.inner, func(entry *level) string { return entry.name }) {
		first := same[0]
		value, found := stored[first.name]
		switch single, isSingle := value.(map[string]any); {
		case !found && (l.form == formBlock && stored != nil || strings.ContainsAny(first.name, "{\\") || first.name == ""):
			// A block stores every attribute, so a newer provider has added or renamed
			// this one. And a key may be printed with escapes.
			for _, entry := range same {
				result.add(entry.doubt())
			}
		case first.form != formBlock:
			for _, entry := range same {
				result.add(entry.compare(value, of))
			}
		case isSingle:
			result.add(l.compareElements(same, []any{single}, of))
		default:
			blocks, _ := value.([]any)
			result.add(l.compareElements(same, blocks, of))
		}
	}
	return result
}

func (l *level) compareScalar(stored any, of side) comparison {
	printed, path := l.was, l.before
	if of == planned {
		printed = l.will
	}
	if l.onlyAfter {
		path = l.after
	}
	if printed.Unknown || l.was.Sensitive || l.will.Sensitive {
		return comparison{}
	}
	var held plan.Leaf
	switch leaves := plan.Flatten(stored, nil, nil); {
	case len(leaves) > 0 && leaves[0].Path != "":
		return l.doubt()
	case len(leaves) > 0:
		held = leaves[0]
	}
	switch {
	case isUnset(printed) && isUnset(held):
		return comparison{}
	case printed.Text == held.Text || equalNumbers(printed, held):
		return comparison{agreeing: 1}
	case l.form == formHeredoc && slices.Equal(strings.Fields(printed.Text), strings.Fields(held.Text)):
		// A heredoc is printed without the white space around it.
		return comparison{agreeing: 1}
	case l.form == formHeredoc && strings.Contains(held.Text, "\x1b"), !printed.IsString && strings.Contains(printed.Text, "("):
		// Colour codes are taken out of the text, and jsonencode({}) is not a value.
		return l.doubt()
	}
	return comparison{differing: []string{path}}
}

func isUnset(leaf plan.Leaf) bool { return leaf.Text == "" || leaf.IsZero() }

// equalNumbers allows for engines that print a number as the nearest float.
func equalNumbers(a, b plan.Leaf) bool {
	x, errX := strconv.ParseFloat(a.Text, 64)
	y, errY := strconv.ParseFloat(b.Text, 64)
	return !a.IsString && !b.IsString && errX == nil && errY == nil && x == y
}
