package monitor

import (
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// Counts is how much the monitor has now.
type Counts struct {
	// Runs that have not ended: those that are heard, and those that are not.
	HeardRuns, SilentRuns int
	Recoveries            int
	// UnsavedStates have changes that the store has refused so far.
	UnsavedStates int
	// FailedPolls counts, by source, since that source was set up.
	FailedPolls map[string]int
	Locks       map[pb.Verdict]int
}

// Counts returns the figures that the metrics show.
func (m *Monitor) Counts() Counts {
	counts := Counts{UnsavedStates: int(m.failingSaves.Load()), FailedPolls: map[string]int{}, Locks: map[pb.Verdict]int{}}
	for _, s := range m.activeStates() {
		s.inspect(func(t *lockstate.Tracker) {
			for _, run := range t.Runs(time.Now()) {
				if run.GetSilent() {
					counts.SilentRuns++
				} else {
					counts.HeardRuns++
				}
			}
			for _, held := range t.Held() {
				counts.Locks[held.Verdict]++
			}
			counts.Recoveries += len(t.Recoveries())
		})
	}
	for _, p := range m.allPollers() {
		counts.FailedPolls[p.Name] = p.FailedPolls()
	}
	return counts
}
