package teamrunbook

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/storetest"
)

func TestFrozenRecordsAreReadWhole(t *testing.T) {
	storetest.WantWhole(t, entryTable)
	storetest.WantWhole(t, revisionTable)
	storetest.WantWhole(t, hitTable)
}
