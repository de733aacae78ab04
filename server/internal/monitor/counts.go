package monitor

import (
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// Census counts what the monitor has now.
type Census struct {
	// Runs that have not ended: those that are heard, and those that are not.
	HeardRuns, SilentRuns int
	Recoveries            int
	// UnsavedStates have changes that the store has refused so far.
	UnsavedStates int
	// FailedPolls counts, by source, since that source was set up.
	FailedPolls map[string]int
	Locks       map[pb.Verdict]int
}

// Census takes one.
func (k *Monitor) Census() Census {
	census := Census{UnsavedStates: int(k.failingSaves.Load()), FailedPolls: map[string]int{}, Locks: map[pb.Verdict]int{}}
	for _, s := range k.awakeStates() {
		s.look(func(l *lockstate.Tracker) {
			for _, run := range l.Runs(time.Now()) {
				if run.GetSilent() {
					census.SilentRuns++
				} else {
					census.HeardRuns++
				}
			}
			for _, held := range l.Held() {
				census.Locks[held.Verdict]++
			}
			census.Recoveries += len(l.Recoveries())
		})
	}
	for _, p := range k.allPollers() {
		census.FailedPolls[p.Name] = p.FailedPolls()
	}
	return census
}
