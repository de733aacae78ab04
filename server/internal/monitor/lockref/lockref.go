// Package lockref says which locks and states a person's word for one stands for.
package lockref

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/ryanuber/go-glob"

	"github.com/tfwho/tfwho/internal/stateaddr"
)

const (
	// minIDStart keeps a short word from passing for the start of an ID.
	minIDStart = 4
	// maxTypos is how far a state may be from a ref and still read much like it.
	maxTypos = 2
	// maxDistance bounds the work of ranking states. All that are further rank alike.
	maxDistance = 20
)

// Ref is what someone typed or pasted to name a lock.
type Ref string

// label is what comes along when a line of Lock Info is pasted whole.
var label = regexp.MustCompile(`^(?i:ID|Path):\s+`)

// Parse returns the ref in text.
func Parse(text string) Ref { return Ref(label.ReplaceAllString(strings.TrimSpace(text), "")) }

// Names are all that one lock goes by.
type Names struct{ Name, ID, State, Path string }

// Is reports whether the ref is the lock's name, ID or state, in full.
func (r Ref) Is(lock Names) bool {
	return r != "" && (string(r) == lock.Name || string(r) == lock.State || strings.EqualFold(string(r), lock.ID))
}

// Fits reports whether the ref is the lock's Path, the start of its ID, or whole
// parts of its state. None outranks another, so that a ref which two locks fit
// in different ways stays ambiguous.
func (r Ref) Fits(lock Names) bool {
	ref := string(r)
	startsID := len(ref) >= minIDStart && len(ref) <= len(lock.ID) && strings.EqualFold(ref, lock.ID[:len(ref)])
	return ref != "" && (ref == lock.Path || startsID || !r.IsURL() && hasParts(lock.State, ref))
}

// IsURL reports whether the ref is written as a state's address is.
func (r Ref) IsURL() bool { return strings.Contains(string(r), "://") }

// IsName reports whether the ref is written as the daemon's names for locks are.
func (r Ref) IsName() bool { return strings.HasPrefix(string(r), "locks/") }

// hasParts takes only whole parts: "prod" must not stop a run on "pre-prod".
func hasParts(state, parts string) bool {
	scheme, rest, _ := strings.Cut(state, "://")
	parts = "/" + strings.Trim(parts, "/") + "/"
	if strings.Contains("/"+rest+"/", parts) || strings.HasSuffix("/"+strings.TrimSuffix(rest, ".tfstate")+"/", parts) {
		return true
	}
	// These backends join a workspace's name to the last part.
	last, word := rest[strings.LastIndexByte(rest, '/')+1:], strings.Trim(parts, "/")
	switch scheme {
	case "azurerm", "consul":
		return strings.HasSuffix(last, "env:"+word)
	case "kubernetes":
		return strings.HasPrefix(last, "tfstate-"+word+"-")
	}
	return false
}

// State returns the address of the state that a URL stands for. A Path can be
// the URL of a lock file or, from OpenTofu, of an Azure blob.
func (r Ref) State() string {
	ref := string(r)
	if object, isLock := strings.CutSuffix(ref, ".tflock"); isLock && strings.HasPrefix(ref, "gs://") {
		return object + ".tfstate"
	} else if isLock && strings.HasPrefix(ref, "s3://") {
		return object
	}
	if blob, err := url.Parse(ref); err == nil && blob.Scheme == "https" {
		account, _, isBlob := strings.Cut(blob.Host, ".blob.")
		if container, name, found := strings.Cut(strings.TrimPrefix(blob.Path, "/"), "/"); isBlob && found {
			return stateaddr.Azure(account, container, name)
		}
	}
	return ref
}

// Resembles reports whether the ref is within state, or is state but for a typo.
// That is enough to mention a lock, and never to act on one.
func (r Ref) Resembles(state string) bool {
	distance := r.distance(state, maxTypos+1)
	// The daemon cannot see the caller's folder, whose state may be any.
	return r == "." || distance == 0 || distance <= maxTypos && len(r) > 3*distance
}

// Nearest returns the few states that the ref most likely meant.
func (r Ref) Nearest(states []string, few int) []string {
	distances := make(map[string]int, len(states))
	for _, state := range states {
		distances[state] = r.distance(state, maxDistance)
	}
	nearest := slices.Compact(slices.SortedFunc(slices.Values(states), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	}))
	// States that have the ref in them leave no room for guesses.
	if len(nearest) > 0 && distances[nearest[0]] == 0 {
		nearest = slices.DeleteFunc(nearest, func(state string) bool { return distances[state] > 0 })
	}
	return nearest[:min(few, len(nearest))]
}

// distance is 0 for a state that has the ref in it, with * for anything, and
// otherwise counts the typos that would make it the state or the state's end,
// up to limit.
func (r Ref) distance(state string, limit int) int {
	ref, state := strings.ToLower(string(r)), strings.ToLower(state)
	if glob.Glob("*"+ref+"*", state) {
		return 0
	}
	if !r.IsURL() {
		ref, state = strings.TrimSuffix(ref, ".tfstate"), strings.TrimSuffix(state, ".tfstate")
		parts := strings.Split(state, "/")
		state = strings.Join(parts[max(0, len(parts)-1-strings.Count(ref, "/")):], "/")
	}
	if max(len(ref)-len(state), len(state)-len(ref)) >= limit {
		return limit
	}
	// The library's own limit, MaxCost, panics on some inputs.
	return min(limit, levenshtein.Distance(ref, state, nil))
}
