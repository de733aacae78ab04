// Package redact hides secrets in the names and short texts that runs and locks
// bring to the daemon. It goes by shape, and masking twice changes nothing more.
//
// A token gives way to a short hash of itself, so that names which differed still
// do. A password gets none, since a weak one could be guessed from it.
package redact

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const masked = "[masked]"

// Each of these keeps its two groups and hides what lies between them.
var passwords = sync.OnceValue(func() []*regexp.Regexp {
	const label = `(?i)((?:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|signature|\bsig|(?:api|access|account|private|secret|client)[_-]?key)`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?s)(://[^\s:/@\[]*:).*(@)`),
		// A long user with no password is a token.
		regexp.MustCompile(`(://)[^\s:/@]{16,}(@)`),
		// Without a scheme, only what follows tells it from an IAM member such as user:ana@example.com.
		regexp.MustCompile(`^([\w.-]+:)[^/].*(@(?:(?:tcp|unix)\(|[\w.-]+:\d))`),
		regexp.MustCompile(label + `\\?["']?\s*[=:]\s*\\?["']).*?(\\?["']|$)`),
		regexp.MustCompile(label + `\s*=\s*|passw(?:or)?d:\s*)[^\s&;"'\\]+()`),
	}
})

// tokenPrefixes are those that their issuers chose so that a token can be recognised.
var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glcbt-", "glptt-",
	"xoxb-", "xoxp-", "xoxa-", "xoxe-", "xapp-", "sk_live_", "rk_live_", "sk-ant-", "sk-proj-", "dop_v1_", "dckr_pat_", "AIza", "ya29.",
}

// tokenShapes are for issuers whose prefix also occurs in ordinary names, by a
// text that every match has.
var tokenShapes = [][2]string{
	{"AKIA", `AKIA[A-Z0-9]{16}`}, {"ASIA", `ASIA[A-Z0-9]{16}`}, {"hvs.", `hvs\.[\w-]{24,}`}, {"hvb.", `hvb\.[\w-]{24,}`},
	{"npm_", `npm_[A-Za-z0-9]{36}`}, {"tfwho_", `tfwho_[A-Z2-7]{26,}`}, {".atlasv1.", `[A-Za-z0-9]+\.atlasv1\.[\w-]+`},
	{"eyJ", `eyJ[\w-]{8,}\.[\w-]+\.[\w-]*`}, {"hooks.slack.com/", `hooks\.slack\.com/[\w/-]+`}, {"Bearer ", `Bearer [\w.~+/=-]{8,}`},
}

var tokens = sync.OnceValue(func() *regexp.Regexp {
	var shapes []string
	for _, prefix := range tokenPrefixes {
		shapes = append(shapes, regexp.QuoteMeta(prefix)+`[\w.-]{10,}`)
	}
	for _, shape := range tokenShapes {
		shapes = append(shapes, shape[1])
	}
	return regexp.MustCompile(strings.Join(shapes, "|"))
})

// mayHaveToken spares nearly every text the slower search.
func mayHaveToken(text string) bool {
	return slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.Contains(text, prefix) }) ||
		slices.ContainsFunc(tokenShapes, func(shape [2]string) bool { return strings.Contains(text, shape[0]) })
}

func tag(token string) string {
	sum := sha256.Sum256([]byte(token))
	return fmt.Sprintf("masked-%x", sum[:4])
}

func bracketedTag(token string) string { return "[" + tag(token) + "]" }

// Name masks what is plainly a secret: a password in a URL or after its label,
// and a token of a known kind. It suits a text that is compared or looked up.
func Name(text string) string {
	if strings.Contains(text, "=") || strings.Contains(text, ":") {
		for _, rule := range passwords() {
			text = rule.ReplaceAllString(text, "${1}"+masked+"${2}")
		}
	}
	if mayHaveToken(text) {
		text = tokens().ReplaceAllStringFunc(text, bracketedTag)
	}
	return text
}

const shortestRandomWord = 24

var longWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`[\w+/-]{%d,}`, shortestRandomWord))
})

// Text is Name for a text that is only shown. It also masks any long random word.
func Text(text string) string {
	if text = Name(text); len(text) < shortestRandomWord {
		return text
	}
	return longWord().ReplaceAllStringFunc(text, func(word string) string {
		if looksRandom(word) {
			return bracketedTag(word)
		}
		return word
	})
}

// looksRandom tells a key from a long name by how often it changes between upper
// case, lower case and digits: over all of it, or within one unbroken part.
func looksRandom(word string) bool {
	total := 0
	for part := range strings.FieldsFuncSeq(word, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		changes := 0
		for i := 1; i < len(part); i++ {
			startsWord := unicode.IsUpper(rune(part[i-1])) && unicode.IsLower(rune(part[i]))
			// These two bits tell the three kinds of ASCII character apart.
			if part[i]&0x60 != part[i-1]&0x60 && !startsWord {
				changes++
			}
		}
		if total += changes; len(part) >= shortestRandomWord && strings.ContainsAny(part, "0123456789") && changes*5 > len(part) {
			return true
		}
	}
	return word != strings.ToLower(word) && total*10 > len(word)*3
}

// Who masks a lock's Who. A host's name is kept, and an account is masked as Name
// masks it alone, since a look must still find that machine and that account.
func Who(who string) string {
	// An account's name can be an e-mail address, and a host's has no @.
	at := strings.LastIndexByte(who, '@')
	if at < 0 || strings.ContainsAny(who, ":=") || strings.ContainsAny(who[at:], "/ ") {
		return Name(who)
	}
	return Name(who[:at]) + who[at:]
}

// Address masks the for_each keys in a resource's address.
func Address(address string) string {
	var result strings.Builder
	for {
		before, rest, quoted := strings.Cut(address, `"`)
		if result.WriteString(Name(before)); !quoted {
			return result.String()
		}
		end := 0
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		// An address that was cut short has no closing quote.
		end, next := min(end, len(rest)), min(end+1, len(rest))
		result.WriteString(`"` + Text(rest[:end]) + rest[end:next])
		address = rest[next:]
	}
}
