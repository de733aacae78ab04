package config

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	maxAliases     = 32
	maxAliasLength = 512
)

// Aliases is a list of endpoints or hosts, with spaces between. It is one
// string so that a Source can be compared.
type Aliases string

// UnmarshalYAML takes a list, or one line with commas or spaces between.
func (a *Aliases) UnmarshalYAML(node *yaml.Node) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var all []string
	for _, item := range items {
		var text string
		// The decoder's message is left out, since it quotes the value.
		if item.Decode(&text) != nil {
			return &yaml.TypeError{Errors: []string{fmt.Sprintf(
				`line %d: aliases must be a list of addresses, such as ["https://minio.example.com", "[::1]:9000"]`, item.Line)}}
		}
		all = append(all, strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
	}
	*a = Aliases(strings.Join(all, " "))
	return nil
}

// URLs returns each alias, with no scheme if it was written as a host. One that
// CheckSources refuses is left out.
func (a Aliases) URLs() (urls []*url.URL) {
	for text := range strings.FieldsSeq(string(a)) {
		if alias, ok := parseAlias(text); ok {
			urls = append(urls, alias)
		}
	}
	return urls
}

var aliasHost = regexp.MustCompile(`^(\w[\w.-]*|\[[\da-fA-F:.]+\])(:\d{1,5})?$`)

func parseAlias(text string) (_ *url.URL, ok bool) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	alias, err := url.Parse(text)
	if err != nil || !aliasHost.MatchString(alias.Host) || strings.ContainsAny(text, "@#*") {
		return nil, false
	}
	_, err = strconv.ParseUint(alias.Port(), 10, 16)
	return alias, err == nil || alias.Port() == ""
}

var datacenterQuery = regexp.MustCompile(`^datacenter=[\w-]*$`)

// aliasProblems never quotes an alias, since it may hold a password.
func (s Source) aliasProblems() (problems []string) {
	aliases := strings.Fields(string(s.Aliases))
	scheme, _, isURL := strings.Cut(strings.ToLower(strings.TrimSpace(s.URL)), "://")
	switch {
	case len(aliases) > 0 && !isURL:
		return []string{"aliases, which a directory cannot have; name the store as a source of its own, and give it the aliases"}
	case len(aliases) > maxAliases:
		return []string{fmt.Sprintf("%d aliases, and the limit is %d", len(aliases), maxAliases)}
	}
	for i, text := range aliases {
		var problem string
		switch alias, ok := parseAlias(text); {
		case len(text) > maxAliasLength:
			problem = fmt.Sprintf("is longer than %d bytes", maxAliasLength)
		case strings.Contains(text, "@"):
			problem = "has a user or password; leave that out, since the daemon never connects to an alias"
		case strings.Contains(text, "*"):
			problem = "has a *; an alias is not a pattern, so list each address"
		case !ok:
			problem = "is not an address; write it as HOST[:PORT], or as the URL that the runs use"
		case alias.RawQuery != "" && (scheme != "consul" || !datacenterQuery.MatchString(alias.RawQuery)):
			problem = "has a query; leave it out, unless it is a Consul agent's ?datacenter=NAME"
		default:
			continue
		}
		problems = append(problems, fmt.Sprintf("an unusable alias: number %d %s", i+1, problem))
	}
	return problems
}
