package gitlab

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

func TestAProtectionRuleIsKnownBeforeAReleaseFails(t *testing.T) {
	for name, c := range map[string]struct {
		token   string
		rule    rig.GitLabRule
		refused bool
	}{
		"its own role":     {"tfwhod", rig.GitLabRule{State: "app é.v2", Role: "maintainer", From: "anywhere"}, false},
		"a higher role":    {"tfwhod", rig.GitLabRule{State: "app é.v2", Role: "owner", From: "anywhere"}, true},
		"only jobs":        {"tfwhod", rig.GitLabRule{State: "app é.v2", Role: "developer", From: "ci_only"}, true},
		"an administrator": {"root", rig.GitLabRule{State: "app é.v2", Role: "admin", From: "ci_only"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			state, group := s.State("app", "default"), groupAt(t, s.wire.URL, c.token)
			s.Lock(state, backendtest.Info(1))
			s.mock.Protect(1, c.rule)

			lock := backendtest.MustRead(t, group, state)
			if err := group.Release(t.Context(), lock); (lock.Unreleasable != "") != c.refused || (err != nil) != c.refused {
				t.Errorf("read %+v, and the release gave %v", lock, err)
			}
			if c.refused {
				backendtest.WantDenied(t, group, underRules)
			} else {
				backendtest.WantDenied(t, group)
			}
		})
	}
}
