package output

import "strings"

// The engines draw these at the left of a diagnostic.
const (
	boxTop    = "╷"
	boxSide   = "│"
	boxBottom = "╵"
)

const (
	maxPrefix = 120
	// padding is more space than a logger leaves after its prefix.
	padding = "  "
)

type pieceKind uint8

const (
	// textPiece is a line of text, which may be blank.
	textPiece pieceKind = iota
	// valuePiece is a line that shows an expression's value, without its bar.
	valuePiece
	topPiece
	sidePiece
	bottomPiece
)

// piece is what the framer hands to the parser: some text, or an edge of a box.
type piece struct {
	kind pieceKind
	// boxed says that the text stood inside a box, and debug that it had the time
	// and level of a TF_LOG record.
	boxed, debug bool
	text         string
	// prefix is the open diagnostic's prefix, if the text had it too.
	prefix string
}

// pieceParser is all that the framer knows of the parser. The questions are
// needed because a bar may be a box, a pane's edge or a value's mark, and only
// the text before it tells which.
type pieceParser interface {
	parse(piece)
	// inBox says that the open diagnostic is in a box, and underBoxTop that a box
	// has begun and has no heading yet.
	inBox() bool
	underBoxTop() bool
	// takesValue says that a value may come next, and inValues that values have begun.
	takesValue() bool
	inValues() bool
	// headingPrefix returns what stood before the latest heading.
	headingPrefix() string
}

// framer cuts normalised lines into pieces.
type framer struct {
	parser pieceParser
	// hasMargin says that the last line with a box had an unknown prefix.
	hasMargin bool
}

// frame cuts a line, which may be many whose breaks were lost.
func (f *framer) frame(line string) {
	line, bordered := f.cutBorder(line)
	at := indexBox(line)
	if at < 0 {
		f.frameText(line, bordered && (f.parser.inBox() || f.parser.underBoxTop()))
		return
	}
	margin, _ := stripPrefix(line[:at])
	if margin != "" && f.isTextBeforeBox(line, at) {
		f.frameText(line[:at], false)
		margin = ""
	}
	f.hasMargin = margin != ""
	if value, found := f.cutValue(line[at:]); found {
		f.parser.parse(piece{kind: valuePiece, text: value})
		return
	}
	for line = line[at:]; line != ""; {
		edge, rest := edgeOf(line[:len(boxSide)]), line[len(boxSide):]
		end := indexBox(rest)
		if end < 0 {
			end = len(rest)
		}
		f.parser.parse(piece{kind: edge})
		f.frameText(rest[:end], edge == sidePiece)
		line = rest[end:]
	}
}

func edgeOf(box string) pieceKind {
	switch box {
	case boxTop:
		return topPiece
	case boxBottom:
		return bottomPiece
	}
	return sidePiece
}

// cutValue returns the value that line, which starts with a bar, shows. That bar
// is no box: with -no-color it is drawn all the same.
func (f *framer) cutValue(line string) (value string, found bool) {
	if !f.parser.takesValue() {
		return "", false
	}
	if f.parser.inBox() {
		line = strings.TrimLeft(strings.TrimPrefix(line, boxSide), " ")
	}
	value, barred := strings.CutPrefix(line, boxSide)
	value = strings.TrimSpace(value)
	// More bars are more lines, whose breaks were lost.
	return value, barred && (f.parser.inValues() || value != "" && indexBox(value) < 0 && !hasAnyPrefix(value, "Error: ", "Warning: "))
}

// cutBorder removes a box from the end of a padded line. It is a pane's edge,
// or the start of the next line.
func (f *framer) cutBorder(line string) (rest string, found bool) {
	rest, found = strings.CutSuffix(trimEnd(line), padding+boxSide)
	if !found || f.hasMargin {
		return line, false
	}
	return rest, true
}

// isTextBeforeBox tells lines that ran together from a logger's prefix.
func (f *framer) isTextBeforeBox(line string, at int) bool {
	before := line[:at]
	return f.parser.inBox() && !f.hasMargin && strings.HasSuffix(before, padding) ||
		strings.Count(line, boxSide) > 2 || containsAny(before, "Error: ", " complete after ")
}

func indexBox(line string) int {
	for at := 0; ; at++ {
		next := strings.IndexByte(line[at:], boxSide[0])
		if next < 0 {
			return -1
		}
		if at += next; hasAnyPrefix(line[at:], boxSide, boxTop, boxBottom) {
			return at
		}
	}
}

// frameText splits text that has no box where one error runs into the next.
func (f *framer) frameText(line string, boxed bool) {
	const heading = " Error: "
	for at := 1; at+len(heading) <= len(line); at++ {
		next := strings.Index(line[at:], heading)
		if next < 0 {
			break
		}
		at += next
		if endsAnError(line[:at], line[at+len(heading):]) {
			f.emitText(line[:at], boxed)
			line, at = line[at:], 0
		}
	}
	f.emitText(line, boxed)
}

// emitText hands over a line without its loggers' prefixes.
func (f *framer) emitText(line string, boxed bool) {
	next := piece{boxed: boxed}
	line, next.debug = stripPrefix(line)
	if prefix := f.parser.headingPrefix(); prefix != "" {
		if rest, found := cutShape(line, prefix); found {
			line, next.prefix = rest, prefix
		}
	}
	next.text = trimEnd(line)
	f.parser.parse(next)
}

// endsAnError tells a heading in mid-line from one that an error quotes.
func endsAnError(before, summary string) bool {
	if strings.IndexByte(".{] ", before[len(before)-1]) < 0 && !hasAnyPrefix(summary, "Error ", "Failed to ") && !strings.HasSuffix(before, "exit status 1") {
		return false
	}
	// A short start may be a logger's prefix, which readLoose has to learn.
	return (len(before) > maxPrefix || containsAny(before, "Error", "Warning") || strings.HasSuffix(before, ".")) &&
		!strings.HasSuffix(before, "Original") && !isAttribute(strings.TrimLeft(before, " "))
}
