// Package storetest gives tests a real store.
package storetest

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/store"
)

// Open returns an empty store, which is closed when the test ends.
func Open(t testing.TB) *store.Store {
	t.Helper()
	db, err := store.Open(t.TempDir())
	rig.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}
