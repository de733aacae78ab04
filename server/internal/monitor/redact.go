package monitor

import (
	"errors"

	"github.com/tfwho/tfwho/internal/redact"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/store"
)

// maskStoredAddresses moves each tracker that the first release stored under an
// address with a token in it. Addresses are masked before they are looked up,
// so its recoveries would never be found there.
func maskStoredAddresses(db *store.Store) error {
	moving := map[string]lockstate.Record{}
	err := db.View(func(tx *store.Tx) error {
		for row, err := range stateTable.From(tx, "http") {
			if err != nil {
				return err
			}
			if redact.State(row.Key) != row.Key {
				moving[row.Key] = row.Record
			}
		}
		return nil
	})
	if err != nil || len(moving) == 0 {
		return err
	}
	return db.Update(func(tx *store.Tx) (err error) {
		for address, record := range moving {
			err = errors.Join(err, stateTable.Delete(tx, address), stateTable.Put(tx, redact.State(address), record))
		}
		return err
	})
}
