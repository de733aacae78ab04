package auth

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/storetest"
)

func TestFrozenRecordsAreReadWhole(t *testing.T) {
	storetest.WantWhole(t, tokenTable)
	storetest.WantWhole(t, linkTable)
	storetest.WantWhole(t, claimTable)
	storetest.WantWhole(t, peopleTable)
}
