// Package gitlab watches the locks on GitLab-managed Terraform states.
//
// GitLab lists who locked a state and when, but not the lock's ID, and an
// unlock without an ID removes whichever lock is there. The only way to learn
// the ID is to try to lock. So watching is read-only, and only a release tries.
package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	client "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/wait"
)

// tick is the precision of the time that GitLab lists for a lock.
const tick = time.Second

// Group is the states of every project in a group and its subgroups.
type Group struct {
	client *client.Client
	path   string
	// address is what the addresses of states on this GitLab start with.
	address string

	mu sync.Mutex
	// projects has the IDs that the latest listing found. It is nil before the first.
	projects map[string]bool
	// settled has, by state, a version whose second is known to be over.
	settled map[string]backend.Version
	// protected has, by project, what its protection rules last refused.
	protected map[string]refusals
}

// New watches the group at path on the GitLab at server, a URL with no path.
func New(server *url.URL, token, path string) (*Group, error) {
	// A redirect would take the token along, and turn an unlock into a GET that succeeds.
	direct := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	// A retried lock call would meet its own lock, and the daemon backs off by itself.
	api, err := client.NewClient(token,
		client.WithBaseURL(server.String()), client.WithHTTPClient(direct), client.WithoutRetries(), client.WithUserAgent("tfwhod"))
	if err != nil {
		return nil, err
	}
	return &Group{client: api, path: path, address: AddressPrefix(server), settled: map[string]backend.Version{}, protected: map[string]refusals{}}, nil
}

// AddressPrefix returns what the addresses of states on the GitLab at server start with.
func AddressPrefix(server *url.URL) string {
	return strings.TrimSuffix(strings.TrimRight(stateaddr.HTTP(server), "/"), "/api/v4") + "/api/v4/projects/"
}

// Kind implements backend.Backend.
func (*Group) Kind() pb.LockKind { return pb.LockKind_LOCK_KIND_HTTP }

// Place implements backend.Backend. An address does not say which group a project is in.
func (g *Group) Place() string { return strings.ToLower(g.path) }

// ref names a state as GitLab does.
type ref struct{ project, name string }

func (r ref) path() string { return r.project + "/terraform/state/" + url.PathEscape(r.name) }

var statePath = regexp.MustCompile(`^([1-9]\d{0,17})/terraform/state/([^/]+)$`)

// parse takes only the spelling that List gives. With two, one lock would show
// twice, and once without the run that holds it.
func (g *Group) parse(state string) (ref, bool) {
	match := statePath.FindStringSubmatch(strings.TrimPrefix(state, g.address))
	if match == nil {
		return ref{}, false
	}
	name, err := url.PathUnescape(match[2])
	parsed := ref{project: match[1], name: name}
	return parsed, err == nil && name != "." && name != ".." && g.address+parsed.path() == state
}

// Covers implements backend.Backend. Until the projects have been listed it
// claims them all, or a restart would forget their locks. Read and the rest
// check a project's group for themselves.
func (g *Group) Covers(state string) bool {
	parsed, ok := g.parse(state)
	g.mu.Lock()
	defer g.mu.Unlock()
	return ok && (g.projects == nil || g.projects[parsed.project])
}

// List implements backend.Backend.
func (g *Group) List(ctx context.Context) (map[string]backend.Version, error) {
	projects, err := g.listProjects(ctx, developer)
	if err != nil {
		return nil, fmt.Errorf("listing the states of %s: %w", g.path, err)
	}
	versions, ids := map[string]backend.Version{}, map[string]bool{}
	for _, project := range projects {
		ids[project.number()] = true
		for _, state := range project.TerraformStates.Nodes {
			if state.locked() {
				versions[g.address+ref{project.number(), state.Name}.path()] = state.version()
			}
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.projects = ids
	return versions, nil
}

// States implements backend.Holder.
func (g *Group) States(ctx context.Context) (states []string, _ error) {
	projects, err := g.listProjects(ctx, developer)
	if err != nil {
		return nil, fmt.Errorf("listing the states of %s: %w", g.path, err)
	}
	for _, project := range projects {
		for _, state := range project.TerraformStates.Nodes {
			states = append(states, g.address+ref{project.number(), state.Name}.path())
		}
	}
	return states, nil
}

// Read implements backend.Backend. Two locks that one user takes within a
// second are listed alike. So a new one is read again when its second is over:
// no later lock can then have the same version.
func (g *Group) Read(ctx context.Context, state string) (backend.Lock, error) {
	lock, err := g.find(ctx, state)
	for err == nil && !g.isSettled(lock) {
		if !wait.For(ctx, tick, nil) {
			return backend.Lock{}, ctx.Err()
		}
		first := lock.Version
		if lock, err = g.find(ctx, state); err == nil && lock.Version == first {
			g.mu.Lock()
			g.settled[state] = first
			g.mu.Unlock()
		}
	}
	return lock, err
}

func (g *Group) isSettled(lock backend.Lock) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.settled[lock.State] == lock.Version
}

var errOutside = errors.New("its project is not in the group")

func (g *Group) find(ctx context.Context, state string) (backend.Lock, error) {
	project, err := g.getState(ctx, state)
	found := project.TerraformState
	if errors.Is(err, errOutside) || err == nil && !found.locked() {
		return backend.Lock{}, backend.ErrGone
	}
	if err != nil {
		return backend.Lock{}, fmt.Errorf("reading the lock on %s: %w", state, err)
	}
	return backend.Lock{
		State: state, Kind: g.Kind(), Version: found.version(), Taken: found.LockedAt.UTC(),
		Info:         backend.Info{Who: found.LockedByUser.Username},
		Unreadable:   "GitLab shows only which of its users locked a state, and when",
		Unreleasable: g.unreleasable(ctx, project),
	}, nil
}
