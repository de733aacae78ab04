package gitlab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	client "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/tfwho/tfwho/server/internal/backend"
)

const (
	stateFields   = `name lockedAt lockedByUser { username }`
	pageFields    = `pageInfo { hasNextPage endCursor }`
	projectFields = `id fullPath maxAccessLevel { integerValue }`

	groupQuery = `query Group($path: ID!, $after: String) { currentUser { username }
		group(fullPath: $path) { projects(includeSubgroups: true, first: 50, after: $after) { ` + pageFields + `
			nodes { ` + projectFields + ` terraformStates(first: 100) { ` + pageFields + ` nodes { ` + stateFields + ` } } } } } }`
	statesQuery = `query States($id: ID!, $after: String) { currentUser { username }
		projects(ids: [$id]) { nodes { ` + projectFields + `
			terraformStates(first: 100, after: $after) { ` + pageFields + ` nodes { ` + stateFields + ` } } } } }`
	stateQuery = `query State($id: ID!, $name: String!) { currentUser { username }
		projects(ids: [$id]) { nodes { ` + projectFields + ` terraformState(name: $name) { ` + stateFields + ` } } } }`
)

// role is one of GitLab's access levels.
type role struct {
	name  string
	level int
}

var (
	developer  = role{"Developer", 30}
	maintainer = role{"Maintainer", 40}
)

type page[Node any] struct {
	PageInfo client.PageInfo
	Nodes    []Node
}

type user struct{ Username string }

type project struct {
	ID, FullPath    string
	MaxAccessLevel  struct{ IntegerValue int }
	TerraformStates page[stateRecord]
	TerraformState  stateRecord
}

func (p project) number() string { return path.Base(p.ID) }

// need is what keeps a weak token from reading as "no lock": GitLab answers it
// with no states and no error.
func (p project) need(least role) error {
	if p.MaxAccessLevel.IntegerValue < least.level {
		return fmt.Errorf("%w: GITLAB_TOKEN needs the %s role in %s", backend.ErrDenied, least.name, p.FullPath)
	}
	return nil
}

type stateRecord struct {
	Name         string
	LockedAt     time.Time
	LockedByUser user
}

func (s stateRecord) locked() bool { return !s.LockedAt.IsZero() }

// version leaves the user out, who can be renamed or deleted under a lock.
func (s stateRecord) version() backend.Version { return versionAt(s.LockedAt) }

func versionAt(locked time.Time) backend.Version {
	return backend.Version(locked.UTC().Truncate(tick).Format(time.RFC3339))
}

// answer is the data of any of the queries.
type answer struct {
	CurrentUser *user
	Group       *struct{ Projects page[project] }
	Projects    page[project]
}

func (g *Group) query(ctx context.Context, text string, variables map[string]any) (answer, error) {
	var response struct {
		Data answer
		client.GenericGraphQLErrors
	}
	_, err := g.client.GraphQL.Do(client.GraphQLQuery{Query: text, Variables: variables}, &response, client.WithContext(ctx))
	if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
		return answer{}, errors.New("the answer is not from GitLab's API; check the source's host")
	}
	switch {
	case err != nil:
		return answer{}, err
	// GraphQL reports a failure with status 200, and can send half of the data with it.
	case len(response.Errors) > 0:
		return answer{}, fmt.Errorf("GitLab answered: %s", response.Errors[0].Message)
	case response.Data.CurrentUser == nil:
		return answer{}, errors.New("GitLab does not accept GITLAB_TOKEN; it may have expired")
	}
	return response.Data, nil
}

// listProjects returns the group's projects, each with all of its states.
func (g *Group) listProjects(ctx context.Context, least role) (projects []project, err error) {
	for variables := (map[string]any{"path": g.path}); ; {
		data, err := g.query(ctx, groupQuery, variables)
		if err != nil {
			return nil, err
		}
		if data.Group == nil {
			return nil, errors.New("there is no such group, or GITLAB_TOKEN cannot see it")
		}
		for _, project := range data.Group.Projects.Nodes {
			if err := project.need(least); err != nil {
				return nil, err
			}
			if err := g.addRemainingStates(ctx, &project); err != nil {
				return nil, err
			}
			projects = append(projects, project)
		}
		if !data.Group.Projects.PageInfo.HasNextPage {
			return projects, nil
		}
		variables["after"] = data.Group.Projects.PageInfo.EndCursor
	}
}

func (g *Group) addRemainingStates(ctx context.Context, p *project) error {
	for states := &p.TerraformStates; states.PageInfo.HasNextPage; {
		more, err := g.getProject(ctx, statesQuery, map[string]any{"id": p.ID, "after": states.PageInfo.EndCursor})
		if err != nil {
			return err
		}
		states.Nodes, states.PageInfo = append(states.Nodes, more.TerraformStates.Nodes...), more.TerraformStates.PageInfo
	}
	return nil
}

// getState returns a state's project with its record, which is empty if it has none.
func (g *Group) getState(ctx context.Context, state string) (project, error) {
	parsed, ok := g.parse(state)
	if !ok {
		return project{}, errOutside
	}
	return g.getProject(ctx, stateQuery, map[string]any{"id": "gid://gitlab/Project/" + parsed.project, "name": parsed.name})
}

func (g *Group) getProject(ctx context.Context, text string, variables map[string]any) (project, error) {
	data, err := g.query(ctx, text, variables)
	if err != nil {
		return project{}, err
	}
	if len(data.Projects.Nodes) == 0 {
		return project{}, errors.New("there is no such project, or GITLAB_TOKEN cannot see it")
	}
	found := data.Projects.Nodes[0]
	if !strings.HasPrefix(strings.ToLower(found.FullPath), g.Place()+"/") {
		return project{}, errOutside
	}
	return found, found.need(developer)
}
