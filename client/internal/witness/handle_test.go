package witness

import (
	"encoding/json"
	"net"
	"strconv"
	"testing"

	"github.com/tfwho/tfwho/client/internal/phase"
	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestAWitnessThatStopsReadingBlocksNothingAndMissesNothing(t *testing.T) {
	const events = 1000
	ours, theirs := net.Pipe()
	defer ours.Close()
	h := Start(Brief{}, nil)
	h.conn = ours
	for i := range events {
		h.Observe([]phase.Event{{Kind: phase.Started, Address: strconv.Itoa(i)}})
	}

	decoder := json.NewDecoder(theirs)
	for i := range events {
		var n note
		rig.Must(t, decoder.Decode(&n))
		if n.Events[0].Address != strconv.Itoa(i) {
			t.Fatalf("note %d has %v", i, n.Events)
		}
	}
}
