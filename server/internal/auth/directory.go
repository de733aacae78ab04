package auth

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// FirstAdmin is the person whom the daemon makes on its first start. They stay
// an admin, so that a team cannot lock itself out.
const FirstAdmin = "admin"

var peopleTable = store.JSONTable[Person]("people")

// Directory holds the people and their tokens. A person can be in the store,
// in the configuration file or in both; each field that the file states wins.
type Directory struct {
	store *store.Store

	mu         sync.RWMutex
	configured map[string]Person
	stored     map[string]Person
	// people is the two above combined. Roles that have ended are still in it: see Person.at.
	people map[string]Person
	tokens map[TokenHash]token
	claims map[string]Claim
	// streams are told when their token ends.
	streams map[*stream]struct{}
}

// Open loads the people in db and lays the configured ones over them.
func Open(db *store.Store, configured []Person) (*Directory, error) {
	d := &Directory{store: db, configured: map[string]Person{}, tokens: map[TokenHash]token{}, streams: map[*stream]struct{}{}}
	err := db.View(func(tx *store.Tx) (err error) {
		if d.stored, err = peopleTable.All(tx); err != nil {
			return err
		}
		if d.claims, err = claimTable.All(tx); err != nil {
			return err
		}
		return d.loadTokens(tx)
	})
	if err != nil {
		return nil, err
	}
	return d, d.Configure(configured)
}

// Person returns the person with this name.
func (d *Directory) Person(name string) (Person, bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	person, found := d.people[name]
	return person.at(time.Now()), found
}

// People returns everyone, by name.
func (d *Directory) People() []Person {
	d.mu.RLock()
	defer d.mu.RUnlock()
	people, now := slices.SortedFunc(maps.Values(d.people), func(a, b Person) int { return cmp.Compare(a.Name, b.Name) }), time.Now()
	for i, person := range people {
		people[i] = person.at(now)
	}
	return people
}

// Owner returns the owner of a lock: the person whose run is bound to it, else
// the only person whose patterns match its Who. A runner owns nothing, and
// what a runner matches too is nobody's.
func (d *Directory) Owner(who, boundPerson string) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	owner := boundPerson
	if owner == "" {
		for name, person := range d.people {
			if !person.Matches(who) {
				continue
			}
			if owner != "" {
				return ""
			}
			owner = name
		}
	}
	if person, found := d.people[owner]; !found || person.Role == pb.Role_ROLE_RUNNER {
		return ""
	}
	return owner
}

// Unclaimed reports whether nobody's patterns match who.
func (d *Directory) Unclaimed(who string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, person := range d.people {
		if person.Matches(who) {
			return false
		}
	}
	return true
}

// Alone reports whether the first admin is the only person, runners aside.
func (d *Directory) Alone() bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for name, person := range d.people {
		if name != FirstAdmin && person.Role != pb.Role_ROLE_RUNNER {
			return false
		}
	}
	return true
}
