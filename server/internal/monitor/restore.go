package monitor

import (
	"cmp"
	"time"

	"github.com/tfwho/tfwho/store"
)

// VoidRequests closes every request in a backup that is being restored, since
// any of them may have been denied or withdrawn after it was taken.
func VoidRequests(restored *store.Tx) error {
	records, err := stateTable.All(restored)
	for address, record := range records {
		if record.VoidRequests("The daemon was restored from a backup.", time.Now()) {
			err = cmp.Or(err, stateTable.Put(restored, address, record))
		}
	}
	return err
}
