package monitor

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	"github.com/tfwho/tfwho/internal/retry"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

// Each try is audited, so one that keeps failing must not fill the history.
const firstAutomaticRetry, slowestAutomaticRetry = 30 * time.Second, time.Hour

// startAutoRelease frees an expired hold, and a dead plan's lock where the
// source says so. The caller holds s.mu.
func (s *state) startAutoRelease() {
	for _, held := range s.held {
		// This runs on every heartbeat, so it builds no case for a lock that cannot qualify.
		if held.Verdict != pb.Verdict_VERDICT_HELD && (!plain.ProvenDead(held.Verdict) || !s.autoReleases()) {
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
			_, err := s.monitor.handle(s.monitor.life, auth.Caller{}, held.Name, release.Command{Verb: release.AutoRelease})
			if err != nil {
				s.monitor.log.Warn("cannot release a lock automatically", "state", s.address, "error", headline(err))
			}
		})
		return
	}
}

func (s *state) autoReleases() bool {
	return slices.ContainsFunc(s.pollers, func(p *poll.Poller) bool { return p.Rules.AutoRelease })
}
