package auth

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/tfwho/tfwho/store"
)

// Directory is the daemon's way to its people, tokens, sign-in links and claims.
// Readers use the latest snapshot and take no lock, since every heartbeat checks
// a token and a slow disk must not make live runs look silent. Writers take
// turns, and each publishes a new snapshot: see change.
type Directory struct {
	store   *store.Store
	latest  atomic.Pointer[snapshot]
	writing sync.Mutex
	streams streams
}

// snapshot is the directory at one moment. Nothing in it is ever modified, so a
// reader cannot see half of a change that spans several parts.
type snapshot struct {
	people people
	tokens tokens
	links  links
	claims claims
}

// Open loads the people in db and lays the configured ones over them.
func Open(db *store.Store, configured []Person) (*Directory, error) {
	var loaded snapshot
	err := db.View(func(tx *store.Tx) error {
		return cmp.Or(
			load(tx, peopleTable, &loaded.people.stored), load(tx, tokenTable, &loaded.tokens),
			load(tx, linkTable, &loaded.links), load(tx, claimTable, &loaded.claims),
		)
	})
	if err != nil {
		return nil, err
	}
	d := &Directory{store: db, streams: streams{open: map[*stream]struct{}{}}}
	d.latest.Store(&loaded)
	return d, d.Configure(configured)
}

func load[M ~map[K]V, K ~string, V any](tx *store.Tx, table store.Table[V], into *M) error {
	records, err := table.All(tx)
	*into = make(M, len(records))
	for key, record := range records {
		(*into)[K(key)] = record
	}
	return err
}

func (d *Directory) read() *snapshot { return d.latest.Load() }
