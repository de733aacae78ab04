package stateaddr

import (
	"slices"
	"strings"
)

// MayBeSame reports whether two addresses can name one state. A server has many
// names, and so has whatever a proxy or a pooler puts in front of it.
func MayBeSame(a, b string) bool {
	return slices.EqualFunc(certainPart(a), certainPart(b), strings.EqualFold)
}

// certainPart returns the kind of an address, and those of its segments that
// can be spelt in only one way.
func certainPart(address string) []string {
	scheme, rest, _ := strings.Cut(address, "://")
	segments := slices.DeleteFunc(strings.Split(rest, "/"), func(segment string) bool { return segment == "" || segment == "." })
	keep := len(segments)
	switch scheme {
	case "consul":
		keep--
	case "postgres", "kubernetes":
		keep = 2
	case "http", "https":
		// GitLab takes a project's number or its path.
		scheme, keep = "http", 1
	case "file":
		// A link can lead to the same file.
		keep = 0
	}
	return append([]string{scheme}, segments[len(segments)-max(0, min(keep, len(segments))):]...)
}
