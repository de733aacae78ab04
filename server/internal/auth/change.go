package auth

import (
	"maps"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// change is a draft of the next snapshot, with the writes that store it.
// Readers see none of it before commit, so one that fails needs no undoing.
type change struct {
	snapshot
	directory *Directory
	writes    []func(*store.Tx) error
}

// begin waits for earlier changes to finish. The caller must call finish.
func (d *Directory) begin() *change {
	d.writing.Lock()
	return &change{snapshot: *d.read(), directory: d}
}

// finish discards whatever was not committed, and lets the next change begin.
func (c *change) finish() { c.directory.writing.Unlock() }

// commit stores the draft in one transaction and, if that succeeds, publishes it.
// It also clears away spent tokens, which would otherwise pile up.
func (c *change) commit() error {
	now := time.Now()
	c.endTokens(func(_ TokenHash, old token) bool { return old.spent(now) })
	if err := c.save(); err != nil {
		return err
	}
	c.publish()
	return nil
}

func (c *change) save() error {
	writes := c.writes
	if c.writes = nil; len(writes) == 0 {
		return nil
	}
	return c.directory.store.Update(func(tx *store.Tx) error {
		for _, write := range writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// publish makes the draft what readers see, and ends the streams of the tokens that it lacks.
func (c *change) publish() {
	c.directory.latest.Store(new(c.snapshot))
	c.directory.streams.endRevoked(c.tokens)
}

func (c *change) write(write func(*store.Tx) error) { c.writes = append(c.writes, write) }

func (c *change) audit(event *pb.Event) {
	c.write(func(tx *store.Tx) error { return tx.Append(event) })
}

func (c *change) putPeople(records map[string]Person) {
	c.people = combine(c.people.configured, put(c, peopleTable, c.people.stored, records))
}

func (c *change) dropPeople(unwanted func(name string, record Person) bool) {
	c.people = combine(c.people.configured, drop(c, peopleTable, c.people.stored, unwanted))
}

func (c *change) putTokens(records tokens) { c.tokens = put(c, tokenTable, c.tokens, records) }

func (c *change) endTokens(unwanted func(TokenHash, token) bool) {
	c.tokens = drop(c, tokenTable, c.tokens, unwanted)
}

func (c *change) putLinks(records links) { c.links = put(c, linkTable, c.links, records) }

func (c *change) dropLinks(unwanted func(person string, l link) bool) {
	c.links = drop(c, linkTable, c.links, unwanted)
}

func (c *change) putClaims(records claims) { c.claims = put(c, claimTable, c.claims, records) }

func (c *change) dropClaims(unwanted func(id string, claim Claim) bool) {
	c.claims = drop(c, claimTable, c.claims, unwanted)
}

// put returns a copy of old with records in it, and has c write them to table.
func put[M ~map[K]V, K ~string, V any](c *change, table store.Table[V], old, records M) M {
	next := maps.Clone(old)
	for key, record := range records {
		next[key] = record
		c.write(func(tx *store.Tx) error { return table.Put(tx, string(key), record) })
	}
	return next
}

// drop returns old without its unwanted records, and has c delete those from table.
func drop[M ~map[K]V, K ~string, V any](c *change, table store.Table[V], old M, unwanted func(K, V) bool) M {
	next := old
	for key, record := range old {
		if !unwanted(key, record) {
			continue
		}
		// Readers share old, so the first deletion makes a copy.
		if len(next) == len(old) {
			next = maps.Clone(old)
		}
		delete(next, key)
		c.write(func(tx *store.Tx) error { return table.Delete(tx, string(key)) })
	}
	return next
}
