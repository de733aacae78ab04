package retry_test

import (
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/retry"
)

func TestPausesDoubleVaryAndNeverPassTheirLimits(t *testing.T) {
	for leastPercent, series := range map[time.Duration]func(first, longest time.Duration) *retry.Pauses{75: retry.Doubling, 50: retry.Scattered} {
		pauses, seen := series(time.Second, 30*time.Second), map[time.Duration]bool{}
		for range 1000 {
			for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
				pause, most := pauses.Next(), seconds*time.Second
				if least := most * leastPercent / 100; pause < least || pause > most {
					t.Fatalf("pause %d is %v, want between %v and %v", i+1, pause, least, most)
				}
				seen[pause] = true
			}
			pauses.Reset()
		}
		if len(seen) < 1000 {
			t.Errorf("7,000 pauses had only %d lengths", len(seen))
		}
	}
}
