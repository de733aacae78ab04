package monitor

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/retry"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// Each try is audited, so one that keeps failing must not fill the history.
const firstAutomaticRetry, slowestAutomaticRetry = 30 * time.Second, time.Hour

// startAutoRelease frees an expired hold, and a dead plan's lock where the
// source says so. The caller holds s.mu.
func (s *state) startAutoRelease() {
	for _, held := range s.held {
		// This runs on every heartbeat, so it builds no case for a lock that cannot qualify.
		if held.Verdict != pb.Verdict_VERDICT_HELD && (!verdict.ProvenDead(held.Verdict) || !s.autoReleases()) {
			continue
		}
		if held.Name == s.autoReleased && time.Since(s.autoReleaseTime) < s.autoReleaseRetry {
			return
		}
		if c, found := s.caseOf(s.tracker, held.Name, time.Now()); !found || c.Automatic() == "" {
			continue
		}
		if held.Name != s.autoReleased {
			s.autoReleasePauses = retry.Doubling(firstAutomaticRetry, slowestAutomaticRetry)
		}
		s.autoReleaseRetry = s.autoReleasePauses.Next()
		s.autoReleased, s.autoReleaseTime = held.Name, time.Now()
		s.monitor.spawn(func() {
			_, err := s.monitor.act(s.monitor.life, action{
				automatic: true, verb: "release automatically", lock: held.Name, mayRelease: true,
				decide: func(d decision) (bool, error) { return d.Automatic() != "", nil },
			})
			if err != nil {
				s.monitor.log.Warn("cannot release a lock automatically", "state", s.address, "error", headline(err))
			}
		})
		return
	}
}

func (s *state) autoReleases() bool {
	return slices.ContainsFunc(s.watchers, func(w *watcher) bool { return w.Rules.AutoRelease })
}
