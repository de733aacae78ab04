package output

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tfwho/tfwho/internal/inert"
)

// normalise calls emit with raw as the engine wrote it: one line, or many if a
// logger put them in a string. A value's own "\n" is never a line break, or the
// value could pass for an error.
func normalise(raw string, isValue bool, emit func(line string)) {
	if isValue || !isEscaped(raw) || isAttribute(strings.TrimSpace(stripColour(raw))) {
		emit(unmark(raw))
		return
	}
	for line := range strings.SplitSeq(jsonEscapes().Replace(raw), "\n") {
		emit(unmark(line))
	}
}

var jsonEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\n`, "\n", `\\\"`, `"`, `\\`, `\`, `\n`, "\n", `\r`, "", `\t`, " ", `\"`, `"`, "%0A", "\n",
		`\u2502`, boxSide, `\u2577`, boxTop, `\u2575`, boxBottom, `\u251c`, "", `\u2500`, "",
		`\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u0027`, "'", `\u0022`, `"`)
})

// link is a Slack link or a Markdown one. Its text is group 1 or 2.
var link = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(?:https?|mailto):[^|<>\s]*\|([^<>]*)>|\[([^\[\]]*)\]\((?:https?|mailto):[^()\s]*\)`)
})

// isEscaped says that a line is many lines inside a string, as Ansible,
// Crossplane and JSON loggers print them. One \n may be a Windows path.
func isEscaped(line string) bool {
	return strings.Contains(line, "rror") && (strings.Count(line, `\n`)+strings.Count(line, "%0A") >= 2 || strings.Contains(line, `\nError: `))
}

// isMarked says that line may have colour, a box, markup, escapes or JSON. Most
// lines of a long log have none, and are spared the search for each.
func isMarked(line string) bool {
	for i := range len(line) {
		switch c := line[i]; c {
		case '[', '&', '<', '*', '\\', '%', '{':
			return true
		default:
			if c >= utf8.RuneSelf {
				return true
			}
		}
	}
	return false
}

// unmark removes what terminals, chat and web pages add to a line.
func unmark(line string) string {
	line = stripColour(line)
	line = strings.ReplaceAll(strings.ReplaceAll(line, "\u00a0", " "), "\ufeff", "")
	if strings.Contains(line, "&") && strings.Contains(line, ";") {
		// Twice, as text that has been through two web pages has &amp;quot;.
		line = html.UnescapeString(html.UnescapeString(line))
	}
	if len(line) <= maxBytes && (strings.Contains(line, "](") || strings.Contains(line, "<") && strings.Contains(line, "|")) {
		line = link().ReplaceAllString(line, "$1$2")
	}
	if strings.Contains(line, "**") && !strings.Contains(line, "***") {
		line = strings.ReplaceAll(line, "**", "")
	}
	return line
}

// escapeSpellings are what a paste or a logger turns the escape character into.
var escapeSpellings = [...]string{"\ufffd", `\u001b`, `\u001B`, `\x1b`, `\033`, `\e`, "^[", "␛", "←", "?"}

// bareColour is what is left of a colour code without its escape character.
var bareColour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[0-9;]+m`) })

// stripColour removes colour codes, and what a paste has left of them.
func stripColour(line string) string {
	if strings.Contains(line, "\x1b") {
		line = inert.Uncoloured(line)
	}
	if !strings.Contains(line, "[") {
		return line
	}
	parts := bareColour().Split(line, -1)
	for i := range len(parts) - 1 {
		for _, spelling := range escapeSpellings {
			parts[i] = strings.TrimSuffix(parts[i], spelling)
		}
	}
	return strings.Join(parts, "")
}
