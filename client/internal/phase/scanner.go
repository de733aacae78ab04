package phase

import (
	"bytes"
	"time"

	"github.com/tfwho/tfwho/internal/inert"
)

// maxLine is how much of one line is kept. Only its start decides what it is.
const maxLine = 1 << 20

const (
	promptText = "  Enter a value: "
	// planIndent is deeper than the prompt's. Such lines are the bulk of a plan, and mean nothing.
	planIndent = "   "
	// frameSide starts each line of an error or a warning that is in colour.
	frameSide = "│"
)

// Scanner turns one stream's bytes into events, however they are cut up.
type Scanner struct {
	// partial is the line so far, and plain is scratch for it without colour.
	partial, plain []byte
	// label is how the latest provisioner's lines start, colour and all. They are
	// the bulk of a noisy run, and whatever follows a label means nothing.
	label []byte
	// approvalAsked says that the next prompt, or the open one, is the approval prompt.
	approvalAsked bool
	// prompted says that partial is a prompt whose event has been sent.
	prompted bool
	// progressing says that the last event was Progress, so that a run of such
	// lines makes one event.
	progressing bool
	// midLine says that partial has text that no event accounts for.
	midLine bool
	// inFrame says that a framed error's or warning's headline has passed, and
	// inID that a resource's ID goes on in the next line. Both can hold any text.
	inFrame, inID bool
	// quoting says that someone else's text may have begun. An ID that it opens
	// is never closed, and would take the engine's lines with it.
	quoting bool

	events []Event
}

// Scan returns the events in the next bytes of the stream. The result is valid
// until the next call.
func (s *Scanner) Scan(chunk []byte, now time.Time) []Event {
	s.events = s.events[:0]
	for {
		line, rest, whole := bytes.Cut(chunk, []byte{'\n'})
		if !whole || len(s.partial) > 0 {
			s.partial = append(s.partial, line[:min(len(line), maxLine-len(s.partial))]...)
			line = s.partial
		}
		if !whole {
			break
		}
		s.line(line)
		s.partial, chunk = s.partial[:0], rest
	}
	s.unfinishedLine()
	for i := range s.events {
		s.events[i].Time = now
	}
	return s.events
}

// MidLine reports whether the bytes so far end in text whose meaning is not
// known yet.
func (s *Scanner) MidLine() bool { return s.midLine || s.inID }

// AtLineStart reports whether other text can be written now without joining
// the engine's.
func (s *Scanner) AtLineStart() bool { return !s.midLine && !s.prompted }

func (s *Scanner) unfinishedLine() {
	// A prompt is short, and a long line must not be stripped once per chunk.
	const longestPrompt = 256
	if len(s.partial) > longestPrompt {
		s.midLine = true
		return
	}
	text := s.withoutColour(s.partial)
	isPrompt := !s.inID && string(text) == promptText
	if isPrompt {
		s.prompt(true)
	}
	s.midLine = len(text) > 0 && !isPrompt
}

func (s *Scanner) prompt(waiting bool) {
	if s.prompted {
		return
	}
	event := Event{Kind: Question}
	if s.approvalAsked {
		event = Event{Kind: Approval, Waiting: waiting}
	}
	s.prompted = true
	s.emit(event)
}

func (s *Scanner) line(raw []byte) {
	if s.inID {
		s.inID = !bytes.HasSuffix(s.withoutColour(raw), []byte{']'})
		return
	}
	if !s.prompted && (hasPrefix(raw, planIndent) || s.label != nil && bytes.HasPrefix(raw, s.label)) {
		s.inFrame = false
		s.emit(Event{Kind: Other})
		return
	}
	if bytes.HasPrefix(raw, []byte(jsonStart)) {
		s.emit(jsonEvent(raw))
		return
	}
	text := bytes.TrimSuffix(s.withoutColour(raw), []byte{'\r'})
	wasInFrame := s.inFrame
	s.inFrame = hasPrefix(text, frameSide)
	switch {
	case s.prompted || bytes.HasPrefix(text, []byte(promptText)):
		s.answered(bytes.TrimPrefix(text, []byte(promptText)))
	case len(text) == 0, wasInFrame && s.inFrame:
	case asksApproval(text):
		s.approvalAsked = true
	default:
		event := humanEvent(text)
		s.emit(event)
		s.quoting = s.quoting || event.Kind.startsText()
		s.noteLabel(raw)
		// A line that was cut short has lost its closing bracket.
		s.inID = !s.quoting && len(raw) < maxLine && leavesIDOpen(text)
	}
}

// answered takes the rest of a prompt's line.
func (s *Scanner) answered(rest []byte) {
	s.prompt(false)
	s.emit(Event{Kind: Answered})
	// The other stream may share this one, and have written after the prompt.
	// Any other prompt may be a line of a variable's description.
	if s.approvalAsked {
		s.emit(humanEvent(rest))
	}
	s.prompted, s.approvalAsked = false, false
}

func (s *Scanner) noteLabel(raw []byte) {
	const end = "-exec):"
	at := bytes.Index(raw, []byte(end))
	if at < 0 {
		return
	}
	label := raw[:at+len(end)]
	if _, rest := cutAddress(s.withoutColour(label)); string(rest) == " (local-exec):" || string(rest) == " (remote-exec):" {
		s.label = append(s.label[:0], label...)
	}
}

func (s *Scanner) emit(event Event) {
	repeats := event.Kind == Progress && s.progressing || event.Kind == Other && !s.progressing
	if !repeats {
		s.progressing = event.Kind == Progress
		s.events = append(s.events, event)
	}
}

// withoutColour returns line without colour codes. The result is valid until the next call.
func (s *Scanner) withoutColour(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	s.plain = inert.AppendUncolouredStrictly(s.plain[:0], line)
	return s.plain
}
