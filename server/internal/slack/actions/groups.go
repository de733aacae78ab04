package actions

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tfwho/tfwho/notify"
)

// memberLife is how long a group's members are believed. Slack answers 20 times
// a minute, so each further group adds as much again.
const memberLife = 4 * time.Second

// Group is a Slack user group whose members approve.
type Group struct {
	ID string
	// States limits them to the states that match. Empty means all.
	States []string
}

// Groups asks Slack who is in the approvers' groups.
type Groups struct {
	Slack  *notify.Slack
	Groups []Group
	Log    *slog.Logger

	mu      sync.Mutex
	members map[string][]string
	read    time.Time
}

// statesOf returns the patterns of the states that user approves for through a
// group. A group that cannot be read gives none.
func (g *Groups) statesOf(ctx context.Context, user string) (patterns []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.read) > time.Duration(len(g.Groups))*memberLife {
		g.members, g.read = map[string][]string{}, time.Now()
		for _, group := range g.Groups {
			members, err := g.Slack.GroupMembers(ctx, group.ID)
			if err != nil {
				g.Log.Warn("cannot read a Slack user group, so it makes nobody an approver; see `tfwhod slack check`", "group", group.ID, "error", err)
				continue
			}
			g.members[group.ID] = members
		}
	}
	for _, group := range g.Groups {
		switch {
		case !slices.Contains(g.members[group.ID], user):
		case len(group.States) == 0:
			return []string{"*"}
		default:
			patterns = append(patterns, group.States...)
		}
	}
	return patterns
}
