package source

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/config"
)

// identity says which store a source is on, and how runs refer to it. It does
// not change once the source is open.
type identity struct {
	spec spec
	// name is the source's URL without credentials, and without its store.
	name string
	// place is set if the source's states are watched in another store too.
	place string

	// store is empty where a state's address names the server.
	store stateaddr.Store
	// aliases are the store's other names.
	aliases []stateaddr.Store
	// reach has the paths under which the source finds locks in its store. A
	// segment * stands for any.
	reach []string

	// prefix is how its states' addresses begin, if they name the server.
	prefix string
	// aliasPrefixes are how they begin under each alias.
	aliasPrefixes []string
}

// addEndpoints takes in the aliases of a store that addresses do not name.
func (id *identity) addEndpoints(aliases config.Aliases, storeAt func(endpoint string) stateaddr.Store) error {
	if id.store == "" {
		return errors.New("the endpoint that the daemon's environment gives it is not an http or https URL; correct that, or set endpoint")
	}
	for i, alias := range aliases.URLs() {
		store := storeAt(strings.TrimPrefix(alias.String(), "//"))
		if store == "" {
			return fmt.Errorf("its alias number %d is not an endpoint; write it as https://HOST[:PORT], with no bucket, table or container", i+1)
		}
		id.aliases = append(id.aliases, store)
	}
	return nil
}

// addHosts takes in the aliases of a server that addresses do name.
func (id *identity) addHosts(aliases config.Aliases, schemes []string, prefixAt func(alias *url.URL) string) error {
	for i, alias := range aliases.URLs() {
		if alias.Scheme != "" && !slices.Contains(schemes, alias.Scheme) {
			return fmt.Errorf("its alias number %d is for another kind of server; write it as HOST[:PORT], or start it with %s://", i+1, strings.Join(schemes, ":// or "))
		}
		if prefix := prefixAt(alias); prefix != id.prefix {
			id.aliasPrefixes = append(id.aliasPrefixes, prefix)
		}
	}
	return nil
}

// fullName tells the source from one of the same name in another store.
func (id *identity) fullName() string {
	switch {
	case id.place == "":
		return id.name
	case strings.Contains(id.name, "?"):
		return id.name + "&store=" + id.place
	}
	return id.name + "?store=" + id.place
}

func (id *identity) answersTo(store stateaddr.Store) bool {
	return store == id.store || slices.Contains(id.aliases, store)
}

func (id *identity) sameStore(other *identity) bool {
	return id.answersTo(other.store) || other.answersTo(id.store)
}

// meets reports whether the two would find one state, were they on one store.
func (id *identity) meets(other *identity) bool {
	return slices.ContainsFunc(id.reach, func(a string) bool {
		return slices.ContainsFunc(other.reach, func(b string) bool { return nested(a, b) })
	})
}

// nested reports whether one path is the other, or lies under it.
func nested(a, b string) bool {
	first, second := strings.Split(strings.TrimSuffix(a, "/"), "/"), strings.Split(strings.TrimSuffix(b, "/"), "/")
	shared := min(len(first), len(second))
	return slices.EqualFunc(first[:shared], second[:shared], func(x, y string) bool { return x == y || x == "*" || y == "*" })
}

// names returns how runs refer to the store. An address that one of the other
// sources has as its own is left to that source.
func (id *identity) names(others []Opened) *backend.Names {
	var names backend.Names
	if id.store != "" || len(id.aliases) > 0 {
		for _, store := range slices.Concat([]stateaddr.Store{id.store}, id.aliases) {
			if fingerprint := store.Fingerprint(); !slices.Contains(names.Fingerprints, fingerprint) {
				names.Fingerprints = append(names.Fingerprints, fingerprint)
			}
		}
	}
	for _, prefix := range id.otherPrefixes() {
		if !slices.ContainsFunc(others, func(other Opened) bool { return other.identity.prefix != "" && nested(other.identity.prefix, prefix) }) {
			if names.Prefixes == nil {
				names.Prefixes = map[string]string{}
			}
			names.Prefixes[prefix] = id.prefix
		}
	}
	if names.Fingerprints == nil && names.Prefixes == nil {
		return nil
	}
	return &names
}

// otherPrefixes returns those of the aliases, and each other spelling of localhost.
func (id *identity) otherPrefixes() []string {
	prefixes := slices.Clone(id.aliasPrefixes)
	for _, prefix := range slices.Concat([]string{id.prefix}, id.aliasPrefixes) {
		scheme, rest, _ := strings.Cut(prefix, "://")
		server, path, _ := strings.Cut(rest, "/")
		for _, spelling := range stateaddr.LoopbackSpellings(server) {
			prefixes = append(prefixes, scheme+"://"+spelling+"/"+path)
		}
	}
	return slices.DeleteFunc(prefixes, func(prefix string) bool { return prefix == id.prefix })
}
