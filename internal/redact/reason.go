package redact

import (
	"regexp"
	"sync"
)

var (
	// phrase is a word, with the value that follows it if it is a label. An unquoted
	// value after a space needs a digit, since "password: expired" is a sentence.
	phrase = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\s*=\s*(?:"[^"]*"|'[^']*')?|:\s*(?:"[^"]*"|'[^']*')|(?:(?i:passw(?:or)?d):\s+|Bearer )\S*\d|\S)+`)
	})
	// linkWithPort is the start of a link whose port would pass for a password, if an @ came later.
	linkWithPort = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\W*https?://[\w.-]+:\d{1,5}/`) })
)

// Reason is Name for what a person wrote. It takes one phrase at a time, so that no mask
// runs from a link to a later address, and it keeps long words such as a commit's hash.
func Reason(text string) string {
	return phrase().ReplaceAllStringFunc(text, func(words string) string {
		start := linkWithPort().FindString(words)
		return start + Name(words[len(start):])
	})
}
