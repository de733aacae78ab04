package messages

import (
	"testing"

	"github.com/tfwho/tfwho/server/internal/storetest"
)

func TestFrozenRecordsAreReadWhole(t *testing.T) {
	storetest.WantWhole(t, messageTable)
}
