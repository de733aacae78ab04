package lockref

import (
	"regexp"
	"strings"
)

// Workspaces are the addresses of one root's states. A * stands for a workspace's name.
type Workspaces []string

// usualLayouts have, for each backend, what all of a root's addresses share
// under the backend's default settings, and the addresses made of that.
var usualLayouts = []struct {
	shared     *regexp.Regexp
	workspaces Workspaces
}{
	{regexp.MustCompile(`^(s3://[^/]+/)(?:env:/[^/]+/)?(.+)$`), Workspaces{"${1}${2}", "${1}env:/*/${2}"}},
	{regexp.MustCompile(`^(gs://.+/)[^/]+\.tfstate$`), Workspaces{"${1}*.tfstate"}},
	{regexp.MustCompile(`^(azurerm://.+?)(?:env:[^/]+)?$`), Workspaces{"${1}", "${1}env:*"}},
	{regexp.MustCompile(`^(consul://.+?)(?:-env:[^/]+)?$`), Workspaces{"${1}", "${1}-env:*"}},
	{regexp.MustCompile(`^(postgres://.+/)[^/]+$`), Workspaces{"${1}*"}},
	{regexp.MustCompile(`^(kubernetes://.+/tfstate-)default(-[^/]+)$`), Workspaces{"${1}*${2}"}},
	{regexp.MustCompile(`^(file://.+?/)(?:terraform\.tfstate\.d/[^/]+/)?terraform\.tfstate$`),
		Workspaces{"${1}terraform.tfstate", "${1}terraform.tfstate.d/*/terraform.tfstate"}},
}

// WorkspacesOf guesses a root's workspaces from one address, for a caller who is not in its folder.
func WorkspacesOf(state string) (workspaces Workspaces) {
	for _, layout := range usualLayouts {
		if layout.shared.MatchString(state) {
			for _, template := range layout.workspaces {
				workspaces = append(workspaces, layout.shared.ReplaceAllString(state, template))
			}
		}
	}
	return workspaces
}

// Have reports whether state is one of the workspaces.
func (w Workspaces) Have(state string) bool {
	for _, pattern := range w {
		before, after, varies := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(state, before)
		name, ends := strings.CutSuffix(rest, after)
		if starts && ends && varies == (name != "") && !strings.Contains(name, "/") {
			return true
		}
	}
	return false
}
