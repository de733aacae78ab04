package output

import "strings"

// stripPrefix removes the times, levels, tags and quote marks that loggers put
// before a line, and says whether the line is one of TF_LOG's.
func stripPrefix(line string) (rest string, debug bool) {
	timed := false
	for {
		for line != "" && (line[0] == ' ' || line[0] == '\t') {
			line = line[1:]
		}
		if line == "" || !mayHavePrefix(line) {
			return line, debug
		}
		end := strings.IndexAny(line, " \t")
		if end < 0 {
			end = len(line)
		}
		word := line[:end]
		switch {
		case isTime(word):
			timed = true
		case isLogLevel(word):
			debug = debug || timed
		case strings.HasPrefix(word, "##[error]"), strings.HasPrefix(word, "::error::"):
			end = len("##[error]")
		case isDigits(word) && strings.HasPrefix(line[end:], " |"), isPrefixWord(word):
		default:
			return line, debug
		}
		line = line[end:]
	}
}

// mayHavePrefix rules most lines out at a glance: of the words that start with
// a letter, a logger adds only an engine's name and those in capitals.
func mayHavePrefix(line string) bool {
	return !isLetter(line[0]) || len(line) > 1 && 'A' <= line[1] && line[1] <= 'Z' || hasAnyPrefix(line, "terraform:", "tofu:")
}

func isTime(word string) bool {
	word = strings.Trim(word, "[]")
	return len(word) >= len("0:00:00") && isDigit(word[0]) && strings.Trim(word, "0123456789-:./,TZ+") == "" &&
		(strings.Count(word, ":") >= 2 || strings.Count(word, "/") == 2 || strings.Count(word, "-") == 2)
}

func isLogLevel(word string) bool {
	switch word {
	case "[TRACE]", "[DEBUG]", "[INFO]", "[WARN]", "[ERROR]":
		return true
	}
	return false
}

func isPrefixWord(word string) bool {
	switch word {
	case "STDERR", "STDOUT", "ERROR", "WARN", "INFO", "LOG:", "ERR:", "terraform:", "tofu:":
		return true
	}
	if word[0] == '[' {
		return strings.HasSuffix(word, "]") || strings.HasSuffix(word, "]:")
	}
	return strings.Trim(word, ">|?`\ufffd") == ""
}

// cutShape removes prefix from line, taking any number to equal any other, so
// that the prefix on an error's first line comes off its later ones too.
func cutShape(line, prefix string) (rest string, found bool) {
	const digits = "0123456789"
	rest = line
	for prefix != "" {
		switch {
		case rest == "":
			return line, false
		case isDigit(prefix[0]) && isDigit(rest[0]):
			prefix, rest = strings.TrimLeft(prefix, digits), strings.TrimLeft(rest, digits)
		case prefix[0] == rest[0]:
			prefix, rest = prefix[1:], rest[1:]
		default:
			return line, false
		}
	}
	rest, _ = stripPrefix(rest)
	return rest, true
}
