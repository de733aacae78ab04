package inert

import "bytes"

// Uncoloured returns an engine's output without its colour and cursor codes, of
// which the last may be unfinished.
func Uncoloured(output string) string {
	return string(AppendUncoloured(make([]byte, 0, len(output)), []byte(output)))
}

// AppendUncoloured is Uncoloured for bytes on their way to a terminal, which a
// regular expression would slow severalfold. The usual library for this links
// go-runewidth, whose start-up every wrapped command would pay for.
func AppendUncoloured(text, output []byte) []byte { return appendWithout(text, output, anyCodeSize) }

// AppendUncolouredStrictly drops only the codes that the engines write, ESC [ … m,
// and only whole ones. It is for telling the engine's lines from other text: with
// more dropped, a script's line or half of a line could pass for the engine's.
func AppendUncolouredStrictly(text, output []byte) []byte {
	return appendWithout(text, output, colourCodeSize)
}

// appendWithout appends output to text without its codes. CodeSize returns the
// length of the code that an escape opens, or 0 if it opens none.
func appendWithout(text, output []byte, codeSize func(escaped []byte) int) []byte {
	for at := bytes.IndexByte(output, '\x1b'); at >= 0; at = bytes.IndexByte(output, '\x1b') {
		if size := codeSize(output[at:]); size > 0 {
			text, output = append(text, output[:at]...), output[at+size:]
		} else {
			text, output = append(text, output[:at+1]...), output[at+1:]
		}
	}
	return append(text, output...)
}

func colourCodeSize(escaped []byte) int {
	for i := 1; i < len(escaped); i++ {
		switch c := escaped[i]; {
		case c == 'm':
			return i + 1
		case (c < '0' || '9' < c) && c != ';' && c != '[':
			return 0
		}
	}
	return 0
}

func anyCodeSize(escaped []byte) int {
	for i := 1; i < len(escaped); i++ {
		switch c := escaped[i]; {
		case i == 1:
			if c != '[' {
				return 0
			}
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			return i + 1
		case (c < '0' || '9' < c) && c != ';' && c != '?':
			return 0
		}
	}
	return len(escaped)
}
