package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	client "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/tfwho/tfwho/internal/plain"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// A state protection rule refuses a lock and an unlock to anyone below its role,
// and can refuse all but CI jobs. Only an administrator is exempt.

// rulesLast is how long a project's rules are reused, since a waiter has its
// state read twice a second.
const rulesLast = 30 * time.Second

type protectionRule struct {
	State       string `json:"state_name"`
	Role        string `json:"minimum_access_level_for_write"`
	AllowedFrom string `json:"allowed_from"`
}

var ruleLevels = map[string]int{"developer": developer.level, "maintainer": maintainer.level, "owner": 50}

func (r protectionRule) admits(level int) bool {
	least, known := ruleLevels[r.Role]
	return known && level >= least && r.AllowedFrom == "anywhere"
}

// refusals is the states of one project that rules keep from the token.
type refusals struct {
	states []string
	read   time.Time
}

// protectedStates returns the states of a project that the token cannot unlock.
func (g *Group) protectedStates(ctx context.Context, p project) (states []string, err error) {
	var rules []protectionRule
	request, err := g.client.NewRequest(http.MethodGet, "projects/"+p.number()+"/terraform/state_protection_rules", nil,
		[]client.RequestOptionFunc{client.WithContext(ctx)})
	if err == nil {
		_, err = g.client.Do(request, &rules)
	}
	// That is the answer of a GitLab that has no such rules, or has them turned off.
	if errors.Is(err, client.ErrNotFound) {
		return nil, nil
	}
	for _, rule := range rules {
		if !rule.admits(p.MaxAccessLevel.IntegerValue) {
			states = append(states, rule.State)
		}
	}
	if err != nil || len(states) == 0 {
		return nil, err
	}
	user, _, err := g.client.Users.CurrentUser(client.WithContext(ctx))
	if err != nil || user.IsAdmin {
		return nil, err
	}
	return states, nil
}

// unreleasable says why a rule keeps the token from a state, if one is known to.
func (g *Group) unreleasable(ctx context.Context, p project) string {
	g.mu.Lock()
	known := g.protected[p.ID]
	g.mu.Unlock()
	if time.Since(known.read) > rulesLast {
		// Rules that cannot be read must not hide a lock. GitLab still enforces them.
		states, _ := g.protectedStates(ctx, p)
		known = refusals{states, time.Now()}
		g.mu.Lock()
		g.protected[p.ID] = known
		g.mu.Unlock()
	}
	if !slices.Contains(known.states, p.TerraformState.Name) {
		return ""
	}
	return "a state protection rule in GitLab refuses the daemon's token; run force-unlock where that rule allows it, such as in a CI job"
}

// tryProtected names the states that rules keep from the token.
func (g *Group) tryProtected(ctx context.Context) error {
	projects, err := g.listProjects(ctx, developer)
	if err != nil {
		return err
	}
	var refused []string
	for _, p := range projects {
		if len(p.TerraformStates.Nodes) == 0 {
			continue
		}
		states, err := g.protectedStates(ctx, p)
		if err != nil {
			return fmt.Errorf("reading the rules of %s: %w", p.FullPath, err)
		}
		for _, state := range states {
			refused = append(refused, state+" in "+p.FullPath)
		}
	}
	if len(refused) > 0 {
		return fmt.Errorf("%w: GITLAB_TOKEN cannot unlock %s; give it the rule's role, and have the rule allow writes from anywhere",
			backend.ErrDenied, plain.List(refused, len(refused)))
	}
	return nil
}
