package retry_test

import (
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/retry"
)

func TestPausesDoubleVaryAndNeverPassTheirLimits(t *testing.T) {
	pauses, seen := retry.Doubling(time.Second, 30*time.Second), map[time.Duration]bool{}
	for range 1000 {
		for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
			pause, limit := pauses.Next(), seconds*time.Second
			if pause < limit/2 || pause > limit {
				t.Fatalf("pause %d is %v, want between %v and %v", i+1, pause, limit/2, limit)
			}
			seen[pause] = true
		}
		pauses.Reset()
	}
	if len(seen) < 1000 {
		t.Errorf("7,000 pauses had only %d lengths", len(seen))
	}
}
