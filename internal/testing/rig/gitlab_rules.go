package rig

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

// gitLabAdmin is the administrator, whom no rule holds back.
const gitLabAdmin = "root"

// GitLabRule is a state protection rule, under the API's names.
type GitLabRule struct {
	State string `json:"state_name"`
	Role  string `json:"minimum_access_level_for_write"`
	From  string `json:"allowed_from"`
}

// Protect adds a rule to a project. Until then the project has the feature turned off.
func (g *GitLab) Protect(project int, rule GitLabRule) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.projects[project-1].rules = append(g.projects[project-1].rules, rule)
}

// refuses reports whether a rule keeps a user, who is never a CI job here, from writing.
func (p *gitLabProject) refuses(user, state string) bool {
	levels := map[string]int{"developer": developer, "maintainer": maintainer, "owner": 50, "admin": 60}
	return user != gitLabAdmin && slices.ContainsFunc(p.rules, func(rule GitLabRule) bool {
		return rule.State == state && (gitLabRoles[user] < levels[rule.Role] || rule.From != "anywhere")
	})
}

func (g *GitLab) listRules(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(g.projects) || g.projects[id-1].rules == nil {
		http.Error(w, `{"message":"404 Not Found"}`, http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(g.projects[id-1].rules)
}

func showGitLabUser(w http.ResponseWriter, r *http.Request) {
	_ = json.NewEncoder(w).Encode(object{"username": gitLabUser(r), "is_admin": gitLabUser(r) == gitLabAdmin})
}
