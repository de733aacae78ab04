package gitlab

import (
	"context"

	"github.com/tfwho/tfwho/server/internal/backend"
)

const underRules = "write access under the state protection rules"

// Permissions implements backend.Checker.
func (g *Group) Permissions() []backend.Permission {
	try := func(least role) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := g.listProjects(ctx, least)
			return err
		}
	}
	return []backend.Permission{
		{Name: "the Developer role", For: backend.Watching, Try: try(developer)},
		{Name: "the Maintainer role", For: backend.Releasing, Try: try(maintainer)},
		{Name: underRules, For: backend.Releasing, Try: g.tryProtected},
	}
}
