package output

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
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

// misreadBoxes restores box characters that were read in a Windows code page.
var misreadBoxes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("â”‚", boxSide, "â•·", boxTop, "â•µ", boxBottom,
		"Γöé", boxSide, "Γò╖", boxTop, "Γò╡", boxBottom, "\u00a0", " ", "\ufeff", "")
})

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
	if !isASCII(line) && containsAny(line, "â", "Γ", "\u00a0", "\ufeff") {
		line = misreadBoxes().Replace(line)
	}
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

// escapeSpellings are what the escape character turns into on its way here.
var escapeSpellings = [...]string{"\x1b", "\ufffd", `\u001b`, `\u001B`, `\x1b`, `\033`, `\e`, "^[", "␛", "←", "?"}

// stripColour removes colour codes. A library for it would need the escape
// character, which a paste has usually lost.
func stripColour(line string) string {
	var kept strings.Builder
	from := 0
	for at := 0; ; {
		next := strings.IndexByte(line[at:], '[')
		if next < 0 {
			break
		}
		open := at + next
		at = open + 1
		end := at
		for end < len(line) && (isDigit(line[end]) || line[end] == ';') {
			end++
		}
		if end == len(line) {
			break
		}
		escaped := open > 0 && line[open-1] == '\x1b'
		if isCode := line[end] == 'm' && end > at || escaped && isLetter(line[end]); !isCode {
			continue
		}
		before := line[from:open]
		for _, spelling := range escapeSpellings {
			before = strings.TrimSuffix(before, spelling)
		}
		kept.WriteString(before)
		from, at = end+1, end+1
	}
	if from == 0 {
		return line
	}
	return kept.String() + line[from:]
}
