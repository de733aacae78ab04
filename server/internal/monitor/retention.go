package monitor

import (
	"context"
	"time"

	"github.com/tfwho/tfwho/store"
)

// ForgetEnded removes the locks that went before then, and counts them.
func (m *Monitor) ForgetEnded(ctx context.Context, before time.Time) (total int, err error) {
	// A transaction is kept short, since every state's saves wait behind it.
	const batch = 1000
	for next, more := "", true; more && ctx.Err() == nil; {
		var old []string
		more = false
		err = m.store.View(func(tx *store.Tx) error {
			seen := 0
			for row, err := range endedTable.From(tx, next) {
				if seen++; err != nil || seen > batch {
					next, more = row.Key, true
					return err
				}
				if row.Record.GetEnd().GetTime().AsTime().Before(before) {
					old = append(old, row.Key)
				}
			}
			return nil
		})
		if err == nil && len(old) > 0 {
			err = m.store.Update(func(tx *store.Tx) error {
				for _, name := range old {
					if err := endedTable.Delete(tx, name); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err != nil {
			return total, err
		}
		total += len(old)
	}
	return total, nil
}
