package rig

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// GitLab's access levels.
const (
	reporter   = 20
	developer  = 30
	maintainer = 40
)

// gitLabRoles has each user's access level in every project. A token is its user's name.
var gitLabRoles = map[string]int{"ana": maintainer, "raj": maintainer, "tfwhod": maintainer, "developer": developer, "reporter": reporter, gitLabAdmin: maintainer}

// GitLab is a mock of GitLab's Terraform state API, with the behaviour that
// GitLab's source shows. It is no GraphQL engine: it knows tfwho's queries by name.
type GitLab struct {
	*httptest.Server
	// CAFile, as SSL_CERT_FILE, makes a program trust it.
	CAFile string

	mu       sync.Mutex
	projects []*gitLabProject
	before   func(*http.Request)
	blind    int
}

type gitLabProject struct {
	id     int
	path   string
	states map[string]*gitLabState
	rules  []GitLabRule
}

type gitLabState struct {
	content  []byte
	lockID   string
	lockedBy string
	lockedAt time.Time
}

// StartGitLab starts the mock inside this process, with TLS.
func StartGitLab(t T) *GitLab {
	t.Helper()
	g, routes := &GitLab{CAFile: filepath.Join(t.TempDir(), "ca.pem")}, http.NewServeMux()
	const state = " /api/v4/projects/{id}/terraform/state/{name}"
	routes.HandleFunc("POST /api/graphql", g.graphQL)
	routes.HandleFunc("GET /api/v4/user", showGitLabUser)
	routes.HandleFunc("GET /api/v4/projects/{id}/terraform/state_protection_rules", g.listRules)
	routes.HandleFunc("GET"+state, g.onState(developer, getGitLabState))
	routes.HandleFunc("POST"+state, g.onState(maintainer, putGitLabState))
	routes.HandleFunc("POST"+state+"/lock", g.onState(maintainer, lockGitLabState))
	routes.HandleFunc("DELETE"+state+"/lock", g.onState(maintainer, g.unlockState))
	g.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		before := g.before
		g.mu.Unlock()
		if before != nil {
			before(r)
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(g.Close)
	WriteFile(t, g.CAFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.Certificate().Raw})))
	return g
}

// Before has hook called ahead of every request, so that a test can stage a race.
func (g *GitLab) Before(hook func(*http.Request)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.before = hook
}

// BlindUnlocks counts the unlocks that came with no ID.
func (g *GitLab) BlindUnlocks() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.blind
}

// Project makes a project, and returns its ID.
func (g *GitLab) Project(path string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.projects = append(g.projects, &gitLabProject{id: len(g.projects) + 1, path: path, states: map[string]*gitLabState{}})
	return len(g.projects)
}

// StatePath returns what follows the server in a state's address.
func (*GitLab) StatePath(project int, name string) string {
	return fmt.Sprintf("/api/v4/projects/%d/terraform/state/%s", project, url.PathEscape(name))
}

// Call makes a call as a user.
func (g *GitLab) Call(user, method, path, body string) (code int, answer string) {
	return callWithToken(g.Client(), user, method, g.URL+path, body)
}

// Backend returns a terraform block as GitLab's own instructions have it.
func (g *GitLab) Backend(user, statePath string) string {
	return fmt.Sprintf(`terraform {
  backend "http" {
    address        = "%s"
    lock_address   = "%[1]s/lock"
    unlock_address = "%[1]s/lock"
    lock_method    = "POST"
    unlock_method  = "DELETE"
    username       = %[2]q
    password       = %[2]q
  }
}
`, g.URL+statePath, user)
}

func gitLabUser(r *http.Request) string {
	if _, token, basic := r.BasicAuth(); basic {
		return token
	}
	token := r.Header.Get("Private-Token")
	_, _ = fmt.Sscanf(r.Header.Get("Authorization"), "Bearer %s", &token)
	return token
}

// gitLabCall is a call on one state.
type gitLabCall struct {
	user string
	body []byte
	// params are from the body or the query. ID is nil if neither has one.
	params struct {
		ID                             *string
		Operation, Info, Version, Path string
	}
}

// matches is false for a wrong ID, and for any ID on a free state.
func (c gitLabCall) matches(state *gitLabState) bool {
	return c.params.ID == nil && state.lockID == "" || c.params.ID != nil && *c.params.ID == state.lockID
}

func (g *GitLab) onState(level int, handle func(gitLabCall, *gitLabState) (int, []byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := gitLabCall{user: gitLabUser(r)}
		call.body, _ = io.ReadAll(r.Body)
		_ = json.Unmarshal(call.body, &call.params) // An unlock may have no body.
		if r.URL.Query().Has("ID") {
			call.params.ID = new(r.URL.Query().Get("ID"))
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		id, _ := strconv.Atoi(r.PathValue("id"))
		name := r.PathValue("name")
		switch {
		case gitLabRoles[call.user] == 0:
			http.Error(w, `{"message":"401 Unauthorized"}`, http.StatusUnauthorized)
		case gitLabRoles[call.user] < level:
			http.Error(w, `{"message":"403 Forbidden"}`, http.StatusForbidden)
		case id < 1 || id > len(g.projects) || r.Method == http.MethodGet && g.projects[id-1].states[name] == nil:
			http.Error(w, `{"message":"404 Not found"}`, http.StatusNotFound)
		case r.Method != http.MethodGet && g.projects[id-1].refuses(call.user, name):
			http.Error(w, `{"message":"403 Forbidden - restricted by a protection rule"}`, http.StatusForbidden)
		default:
			// Every call but a read makes the state's record, an unlock too.
			states := g.projects[id-1].states
			if states[name] == nil {
				states[name] = &gitLabState{}
			}
			code, answer := handle(call, states[name])
			w.WriteHeader(code)
			_, _ = w.Write(answer)
		}
	}
}

func getGitLabState(_ gitLabCall, state *gitLabState) (int, []byte) {
	if state.content == nil {
		return http.StatusNoContent, nil
	}
	return http.StatusOK, state.content
}

func putGitLabState(call gitLabCall, state *gitLabState) (int, []byte) {
	if !call.matches(state) {
		return http.StatusConflict, nil
	}
	state.content = call.body
	return http.StatusOK, nil
}

func lockGitLabState(call gitLabCall, state *gitLabState) (int, []byte) {
	if call.params.ID == nil || *call.params.ID == "" {
		return http.StatusBadRequest, nil
	}
	code := http.StatusConflict
	if state.lockID == "" {
		code, state.lockID, state.lockedBy, state.lockedAt = http.StatusOK, *call.params.ID, call.user, time.Now().UTC()
	}
	answer, _ := json.Marshal(map[string]string{
		"ID": state.lockID, "Who": state.lockedBy, "Created": state.lockedAt.Format("2006-01-02T15:04:05.000Z"),
		"Operation": call.params.Operation, "Info": call.params.Info, "Version": call.params.Version, "Path": call.params.Path,
	})
	return code, answer
}

func (g *GitLab) unlockState(call gitLabCall, state *gitLabState) (int, []byte) {
	if call.params.ID == nil {
		g.blind++
	} else if !call.matches(state) {
		return http.StatusConflict, nil
	}
	*state = gitLabState{content: state.content}
	return http.StatusOK, nil
}
