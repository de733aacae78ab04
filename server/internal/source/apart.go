package source

import (
	"context"
	"reflect"
	"slices"
)

// tellApart gives each source its Names, and a place if its states are watched
// in another store too. Any other source keeps its plain name and no place,
// since its locks and holds are stored under those.
func (s *Set) tellApart(ctx context.Context, before Set) error {
	for i, place := range places(s.Sources) {
		source := s.Sources[i]
		key := source.identity.spec
		if source.identity.place != place {
			placed, err := key.open(ctx, place)
			if err != nil {
				return err
			}
			before.closeUnlessOwn(key, source)
			source = placed
		}
		// A source with another pointer would have its polling started anew.
		if names := source.identity.names(s.Sources); !reflect.DeepEqual(names, source.Names) {
			source.Names = names
		}
		s.Sources[i], s.opened[key] = source, source
	}
	return nil
}

// places returns each source's place. Sources that meet, even through a third,
// are settled together: those on one store must share a place, or its locks
// would show twice.
func places(sources []Opened) []string {
	places, settled := make([]string, len(sources)), make([]bool, len(sources))
	for first := range sources {
		if settled[first] {
			continue
		}
		group := []int{first}
		settled[first] = true
		for next := 0; next < len(group); next++ {
			for i, other := range sources {
				if !settled[i] && meet(sources[group[next]], other) {
					group, settled[i] = append(group, i), true
				}
			}
		}
		slices.Sort(group)
		for _, i := range group {
			earliest := slices.IndexFunc(group, func(j int) bool { return sources[j].identity.sameStore(sources[i].identity) })
			places[i] = string(sources[group[earliest]].identity.store)
		}
		if !slices.ContainsFunc(group, func(i int) bool { return places[i] != places[first] }) {
			for _, i := range group {
				places[i] = ""
			}
		}
	}
	return places
}

func meet(a, b Opened) bool {
	return a.Backend.Kind() == b.Backend.Kind() && a.identity.meets(b.identity)
}

// aliasesClash reports whether an alias would make one run's lock that of two
// sources at different addresses.
func aliasesClash(a, b Opened) bool {
	first, second := a.identity, b.identity
	if meet(a, b) && first.store != second.store && (first.sameStore(second) || slices.ContainsFunc(first.aliases, second.answersTo)) {
		return true
	}
	if first.prefix == "" || second.prefix == "" || nested(first.prefix, second.prefix) {
		return false
	}
	for _, prefix := range slices.Concat([]string{first.prefix}, first.aliasPrefixes) {
		if slices.ContainsFunc(slices.Concat([]string{second.prefix}, second.aliasPrefixes), func(other string) bool { return nested(prefix, other) }) {
			return true
		}
	}
	return false
}
