package rig

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is a part of a GraphQL answer.
type object = map[string]any

type gitLabQuery struct {
	Query     string
	Variables struct{ Path, ID, Name, After string }
}

func (g *GitLab) graphQL(w http.ResponseWriter, r *http.Request) {
	var query gitLabQuery
	_ = json.NewDecoder(r.Body).Decode(&query) // It then has no name, below.
	name, _, _ := strings.Cut(strings.TrimPrefix(query.Query, "query "), "(")
	user, asked := gitLabUser(r), query.Variables
	g.mu.Lock()
	defer g.mu.Unlock()

	// A bad token makes an anonymous caller, who still sees a public group.
	data, projects := object{"currentUser": nil, "group": nil}, []object{}
	if gitLabRoles[user] > 0 {
		data["currentUser"] = object{"username": user}
	}
	for _, project := range g.projects {
		view := project.view(gitLabRoles[user], asked.Name, "")
		switch {
		case name == "Group" && strings.HasPrefix(project.path, asked.Path+"/"):
			projects = append(projects, view)
			data["group"] = object{"projects": gitLabPage(projects, asked.After, 50)}
		case view["id"] == asked.ID:
			projects = append(projects, project.view(gitLabRoles[user], asked.Name, asked.After))
		}
	}
	answer := object{"data": data}
	switch name {
	case "Group":
	case "States", "State":
		data["projects"] = object{"nodes": projects}
	default:
		answer = object{"errors": []object{{"message": "the mock does not know this query"}}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (p *gitLabProject) view(level int, name, after string) object {
	view := object{"id": fmt.Sprint("gid://gitlab/Project/", p.id), "fullPath": p.path, "maxAccessLevel": object{"integerValue": level}}
	states := []object{}
	for _, each := range slices.Sorted(maps.Keys(p.states)) {
		// Someone below Developer is shown no states, and no error.
		if level < developer {
			break
		}
		record := object{"name": each, "lockedAt": nil, "lockedByUser": nil}
		if state := p.states[each]; state.lockID != "" {
			record["lockedAt"], record["lockedByUser"] = state.lockedAt.Format(time.RFC3339), object{"username": state.lockedBy}
		}
		if states = append(states, record); each == name {
			view["terraformState"] = record
		}
	}
	view["terraformStates"] = gitLabPage(states, after, 100)
	return view
}

func gitLabPage(nodes []object, after string, size int) object {
	start, _ := strconv.Atoi(after)
	end := min(start+size, len(nodes))
	return object{"nodes": nodes[min(start, end):end], "pageInfo": object{"hasNextPage": end < len(nodes), "endCursor": strconv.Itoa(end)}}
}
