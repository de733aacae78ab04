package lookup

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Shared accounts, and the words that mark an account as a machine's.
var (
	sharedLogin = regexp.MustCompile(`^(root|admin|administrator|containeradministrator|containeruser|system|nobody|nonroot|daemon|default|guest|` +
		`user|appuser|azureuser|app|dev|developer|test|me|owner|pc|pi|ubuntu|debian|centos|fedora|rocky|core|opc|vagrant|docker|vscode|node|coder|` +
		`codespace|gitpod|git|circleci|travis|bamboo|semaphore|drone|spacelift|runneradmin|vssadministrator|www-data|x+)\d*$`)
	machineWord = regexp.MustCompile(`(^|[._ -])(runner|agent|user|ci|cd|bot|svc|service|build|builder|deploy|deployer|automation|pipeline|` +
		`terraform|tofu|tf|tfc|atlantis|jenkins|gitlab|github|buildkite|teamcity|vsts)\d*([._ -]|$)|\$$`)
)

// login returns the account name in a Who, in lower case, or nothing if it does
// not name one human. The host is never a clue: anyone can sit at bobs-mbp.
func login(who string) string {
	// The last @, since directory logins such as ana@example.com have one too.
	if at := strings.LastIndex(who, "@"); at >= 0 {
		who = who[:at]
	}
	// Windows writes DOMAIN\name.
	name := strings.ToLower(strings.TrimSpace(who[strings.LastIndex(who, `\`)+1:]))
	if local := localPart(name); sharedLogin.MatchString(local) || machineWord.MatchString(local) {
		return ""
	}
	return name
}

func localPart(email string) string {
	local, _, _ := strings.Cut(email, "@")
	return local
}

// fold leaves the letters and digits of a name, without case or accents, so
// that José Díaz is jose.diaz.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFD.String(name))
}
