package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/redact"
	"github.com/tfwho/tfwho/runbook/internal/mask"
)

// Below this length a secret is looked for as a whole value only: "1" or "on"
// occurs inside almost anything.
const shortSecret = 4

// Secrets decides which values of a plan may be shown. The plan's own marks
// are not enough, because a provider's copy or hash of a secret has none.
type Secrets struct {
	printed bool
	whole   map[string]bool
	inside  *strings.Replacer
	// holders are the blocks with a sensitive value, or downstream of one.
	holders map[string]bool
	traced  map[*Resource]bool
	marked  map[ownedPath]bool
}

// Secrets gathers what the plan marks as sensitive.
func (p *Plan) Secrets() *Secrets {
	s := &Secrets{
		printed: p.Printed, whole: map[string]bool{}, holders: map[string]bool{},
		traced: map[*Resource]bool{}, marked: map[ownedPath]bool{},
	}
	maps.Copy(s.holders, p.secretBlocks)
	for _, secret := range p.secrets {
		s.whole[secret] = true
	}
	for _, change := range slices.Concat(p.Changes, p.Drift) {
		for _, object := range []Object{change.Before, change.After} {
			for _, leaf := range object {
				if leaf.Sensitive {
					s.whole[leaf.Text], s.holders[change.Address.Block()] = true, true
				}
			}
		}
	}
	var pairs []string
	for secret := range s.whole {
		if len(secret) >= shortSecret {
			pairs = append(pairs, secret, "")
		}
	}
	s.inside = strings.NewReplacer(pairs...)
	return s
}

var secretName = Lazy(`(?i)passw|passphrase|secret|token|credential|(private|access|api|account)_?key|connection_?string|user_data`)

// Safe reports whether leaf may be shown. Owners are the changes that it is a
// value of: one, or both ends of a move, or a change and its drift.
func (s *Secrets) Safe(leaf Leaf, owners ...*Change) bool {
	if leaf.Sensitive || s.whole[leaf.Text] || s.inside.Replace(leaf.Text) != leaf.Text || secretName().MatchString(leaf.Path) || redact.Name(leaf.Text) != leaf.Text {
		return false
	}
	attribute := Attribute(leaf.Path)
	set := slices.ContainsFunc(owners, func(c *Change) bool { return c.Code.Sets(attribute) })
	for _, owner := range owners {
		origin := owner.Code.Origin(attribute)
		switch {
		case s.marks(owner, leaf.Path):
			return false
		case !set && (s.holders[owner.Address.Block()] || s.holds(owner.Code)):
			// The provider computed it, perhaps from the secret.
			return false
		case s.fromSecret(origin, owner):
			return false
		}
	}
	return true
}

type ownedPath struct {
	owner *Change
	path  string
}

// marks reports whether either side of a change marks path, or anything in the
// same list, where a value's place can shift.
func (s *Secrets) marks(owner *Change, path string) bool {
	if !s.holders[owner.Address.Block()] {
		return false
	}
	list, _, _ := strings.Cut(path, "[")
	marked, known := s.marked[ownedPath{owner, list}]
	if !known {
		marked = slices.ContainsFunc(slices.Concat(owner.Before.Under(list), owner.After.Under(list)), func(l Leaf) bool { return l.Sensitive })
		s.marked[ownedPath{owner, list}] = marked
	}
	return marked
}

func (s *Secrets) fromSecret(origin *Origin, owner *Change) bool {
	if origin.Sensitive || slices.ContainsFunc(origin.Resources, s.holds) {
		return true
	}
	if s.printed {
		// An unchanged resource is not printed, so any may hold a secret.
		return origin.Incomplete || len(origin.Resources) > 0
	}
	return (origin.Incomplete || owner.Code == nil) &&
		slices.ContainsFunc(owner.DependsOn, func(block string) bool { return s.holders[block] })
}

func (s *Secrets) holds(resource *Resource) bool {
	if resource == nil {
		return false
	}
	if !s.traced[resource] && !s.holders[resource.Block] {
		s.traced[resource] = true
		for attribute := range resource.Arguments {
			if origin := resource.Origin(attribute); origin.Sensitive || slices.ContainsFunc(origin.Resources, s.holds) {
				s.holders[resource.Block] = true
			}
		}
	}
	return s.holders[resource.Block]
}

// Name returns path, or only its attribute if the value there is withheld: the
// keys of a sensitive map are sensitive too.
func (s *Secrets) Name(path string, owners ...*Change) string {
	if path != Attribute(path) && !s.Safe(Leaf{Path: path, Text: path}, owners...) {
		return Attribute(path)
	}
	return path
}

// Show words the value at path for a person, or says why it does not.
func (s *Secrets) Show(object Object, path string, owners ...*Change) string {
	const longest = 80
	leaf := object.At(path)
	switch {
	case leaf.Unknown:
		return "(known after apply)"
	case leaf.Path == "" && !object.Opaque(path):
		return "(not set)"
	case !leaf.Comparable() || !s.Safe(leaf, owners...) || mask.Secrets(leaf.Text) != leaf.Text:
		return "(withheld)"
	case leaf.IsString:
		return strconv.Quote(inert.Clip(leaf.Text, longest))
	}
	return inert.Clip(leaf.Text, longest)
}
