package redact

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// gitLabPath is kept, since it is what the daemon asks GitLab for.
	gitLabPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`/api/v4/projects/[^/]+/terraform/state/[^/]+(?:/lock)?$`)
	})
	// plainSegment is words, numbers and short forms such as k8s, or a tag.
	plainSegment = sync.OnceValue(func() *regexp.Regexp {
		const word = `(?:(?:[a-z]{1,15}(?:[A-Z][a-z]{2,14})*|(?:[A-Z][a-z]{2,14})+|[A-Z]{1,8})\d{0,3}|\d{1,12}|[a-z]+\d[a-z])`
		return regexp.MustCompile(`^(?:masked-[0-9a-f]{8}|[._~-]*(?:` + word + `(?:[._~:@-]+|%20|%2F|%40))*` + word + `?)$`)
	})
	announcesSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:token|secret|passw(?:or)?d|api-?key|\bkey|\bauth)(?:$|[._~:-]\w)`)
	})
)

// State masks the path of an http backend's address, where a server can take its
// token. Any text can be one, so a segment is kept only if it reads as a name.
// Runs meet by this address, so the result for a path must never change. Other
// backends' addresses are the keys that the daemon reads, and stay as they are.
func State(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "http" && scheme != "https" {
		return address
	}
	kept := gitLabPath().FindString(rest)
	segments := strings.Split(strings.TrimSuffix(rest, kept), "/")
	announced := false
	for i := 1; i < len(segments); i++ {
		segment := segments[i]
		label := announcesSecret().FindString(segment)
		// A label that ends its segment announces the next one.
		labelsNext := label != "" && !strings.ContainsAny(label[max(0, len(label)-2):], "._~:-")
		secret := announced && segment != "lock" && segment != "" || label != "" && !labelsNext || !plainSegment().MatchString(segment) || Text(segment) != segment
		if secret && !strings.HasPrefix(segment, "masked-") {
			segments[i] = tag(segment)
		}
		announced = labelsNext
	}
	return scheme + "://" + strings.Join(segments, "/") + kept
}
