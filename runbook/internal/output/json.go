package output

import (
	"encoding/json"
	"strconv"
	"strings"
)

// event is a line of -json output.
type event struct {
	Message    string `json:"@message"`
	Diagnostic *struct {
		Severity, Summary, Detail, Address string
		Range                              struct {
			Filename string
			Start    struct{ Line int }
		}
		Snippet struct {
			Context string
			Values  []struct{ Traversal, Statement string }
		}
	}
}

// readEvent reads line if it is -json output.
func (p *parser) readEvent(line string) bool {
	start := strings.Index(line, `{"@level"`)
	if start < 0 {
		return false
	}
	if !containsAny(line, `"diagnostic"`, " complete", `"change_summary"`) && strings.HasSuffix(line, "}") {
		p.sawEngine = true
		return true
	}
	var e event
	if json.Unmarshal([]byte(line[start:]), &e) != nil {
		return false
	}
	p.close()
	p.sawEngine = true
	d := e.Diagnostic
	if d == nil {
		p.readProgress(e.Message)
		return true
	}
	kind := Error
	if d.Severity == "warning" {
		kind = Warning
	}
	p.open(kind, "")
	p.enterBox()
	p.addAll(d.Summary)
	if d.Address != "" {
		p.addAddress(d.Address)
	}
	if d.Snippet.Context != "" {
		p.addPlace(d.Range.Filename, d.Range.Start.Line, d.Snippet.Context)
	}
	for _, value := range d.Snippet.Values {
		p.addValue(value.Traversal + " " + value.Statement)
	}
	p.addAll(d.Detail)
	p.close()
	return true
}

// addPlace adds a place as the engines print it. Its file tells whether the
// block is in the root module, and so what its address is.
func (p *parser) addPlace(file string, line int, block string) {
	place := "in " + block + ":"
	if file != "" {
		place = "on " + file + " line " + strconv.Itoa(line) + ", " + place
	}
	p.current.Source = append(p.current.Source, place)
}

func (p *parser) addAll(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			p.endParagraph()
		}
		p.add(line)
	}
	p.endParagraph()
}

// readField reads line if it is a field of a diagnostic in indented JSON, as
// validate -json and jq print it.
func (p *parser) readField(line string) bool {
	if line[0] != '"' {
		return false
	}
	name, value, _ := strings.Cut(line, ": ")
	if isText := name == `"summary"` || p.inFields; !isText || json.Unmarshal([]byte(strings.TrimSuffix(value, ",")), &value) != nil {
		value = strings.Trim(value, `",`)
	}
	severity := p.severity
	p.severity = Loose
	switch {
	case name == `"severity"` && value == "error":
		p.severity = Error
	case name == `"severity"` && value == "warning":
		p.severity = Warning
	case name == `"summary"` && severity != Loose:
		p.open(severity, "")
		p.addAll(value)
		p.current.FromEngine, p.inFields = true, true
	case name == `"@message"` && strings.HasPrefix(value, "Error: "):
		p.open(Error, "")
		p.add(strings.TrimPrefix(value, "Error: "))
		p.current.FromEngine = true
	case name == `"address"` && p.inDiagnostic() && isAddress(value):
		p.addAddress(value)
	default:
		return p.inFields && p.readLaterField(name, value)
	}
	return true
}

// readLaterField reads a field that follows a summary, and passes over those
// that are neither words nor a place.
func (p *parser) readLaterField(name, value string) bool {
	switch name {
	// These start the next event.
	case `"@level"`, `"@message"`:
		p.close()
		return false
	case `"detail"`:
		p.addAll(value)
	case `"filename"`:
		p.file = value
	case `"context"`:
		p.addPlace(p.file, 0, value)
	case `"statement"`:
		p.addValue(value)
	}
	return strings.HasSuffix(name, `"`)
}
