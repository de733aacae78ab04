package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/release"
)

const example = `sources:
  - url: s3://acme-state
    interval: 30s
    approvals: strict
people:
  - {name: raj, role: approver, email: raj@example.com, states: ["s3://acme-state/prod/*"]}
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := Parse([]byte(example))
	rig.Must(t, err)
	if source := want.Sources[0]; source.Interval != 30*time.Second || source.Rules().Approvals != release.Strict ||
		want.Directory()[0].Role != pb.Role_ROLE_APPROVER {
		t.Fatalf("got %+v", want)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	rig.Must(t, err)
	for name, text := range map[string]string{
		"CRLF":     strings.ReplaceAll(example, "\n", "\r\n"),
		"BOM":      "\ufeff" + example,
		"UTF-16":   utf16,
		"title":    "# tfwho\n\n---\n" + example + "\n---\n",
		"capitals": strings.NewReplacer("strict", "Strict", "approver", "APPROVER").Replace(example),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := Parse(nil); err != nil {
		t.Errorf("an empty file: %v", err)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"sources:\r\n  - url: s3://b\r\n    readonly: true":                    `line 3: unknown key "readonly"`,
		"sources:\n  - url: s3://b\n    interval: 10":                          "line 3: expected a time with a unit",
		"sources:\n  - url: s3://b\n    approvals: loose":                      `line 3: "loose" is not a kind of approvals`,
		"sources: postgres://u:hunter2@host/db":                                "line 1: expected a list",
		"sources:\n  - interval: 1s":                                           "source 1 has no url",
		"sources:\n\t- url: s3://b":                                            "line 2 is indented with a tab",
		"```yaml\nsources: []\n```":                                            "line 1 is a Markdown fence",
		"sources:\n\u00a0\u00a0- url: s3://b":                                  "line 2 has a no-break space",
		"people: []\n---\nsources: []":                                         "make it one document",
		"people:\n  - {name: ana}":                                             "ana has no role",
		"people:\n  - {name: ana, role: boss}":                                 `line 2: "boss" is not a role`,
		"people:\n  - {name: admin, role: viewer}":                             "first admin",
		"people:\n  - {name: ana, role: member, states: [x]}":                  "limit only an approver",
		"people:\n  - {name: ana, role: member}\n  - {name: Ana, role: admin}": "an earlier person has the name",
		"people: [{name: a, email: a@x.io}, {name: b, email: A <a@x.io>}]":     "an earlier person has the email",
		strings.Repeat("#", maxFileSize+1):                                     "larger than",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "postgres") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}
