package redact_test

import (
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tfwho/tfwho/internal/redact"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

var tagged = regexp.MustCompile(`masked-[0-9a-f]{8}`)

// want checks the result of masking each text, once and twice. TAG stands for any tag.
func want(t *testing.T, mask func(string) string, results map[string]string) {
	t.Helper()
	for text, result := range results {
		if result == "" {
			result = text
		}
		got := mask(text)
		if tagged.ReplaceAllString(got, "TAG") != result || mask(got) != got {
			t.Errorf("%s\n gives %s\n  then %s\n  want %s", text, got, mask(got), result)
		}
	}
}

func TestKeysOfResources(t *testing.T) {
	want(t, redact.Address, map[string]string{
		`a.b["postgres://app:p@ss/w d@db/app"]`:             `a.b["postgres://app:[masked]@db/app"]`,
		`module.m["redis://:pw@cache"].a.b["ana@acme.com"]`: `module.m["redis://:[masked]@cache"].a.b["ana@acme.com"]`,
		`a.b["https://0123456789abcdefgh@git.test/x"]`:      `a.b["https://[masked]@git.test/x"]`,
		`a.b["app:pw@tcp(db)/app"]`:                         `a.b["app:[masked]@tcp(db)/app"]`,
		`a.b["Server=db;Password=pw;User=app"]`:             `a.b["Server=db;Password=[masked];User=app"]`,
		`a.b["https://x.test/?a=1&sig=abc%3D"]`:             `a.b["https://x.test/?a=1&sig=[masked]"]`,
		`a.b["{\"password\":\"two words\",\"n\":1}"]`:       `a.b["{\"password\":\"[masked]\",\"n\":1}"]`,
		`a.b["https://hooks.slack.com/services/T0/B0/x"]`:   `a.b["https://[TAG]"]`,
		`a.b["wJalrXUtnFEMI/K7MDeNg/bPxRfiCY3xAmPl3kEy"]`:   `a.b["[TAG]"]`,
		`a.b["https://u:pw@host/cut sho…`:                   `a.b["https://u:[masked]@host/cut sho…`,

		`aws_secretsmanager_secret.token["db_password"]`:                            "",
		`a.b["serviceAccount:ci@acme.iam.gserviceaccount.com"]`:                     "",
		`a.b["arn:aws:secretsmanager:eu-west-1:111111111111:secret:prod/db"]`:       "",
		`a.b["arn:aws:iam::aws:policy/service-role/AmazonEC2RoleforAWSCodeDeploy"]`: "",
		`a.b["subnet-0a1b2c3d4e5f60718-eu-west-1a"]`:                                "",
		`a.b["https://registry.test:8443/v2"]`:                                      "",
		`a.b[12]`:                                                                   "",
	})
}

func TestBranches(t *testing.T) {
	want(t, redact.Text, map[string]string{
		"fix_ghp_0123456789abcdefghij":           "fix_[TAG]",
		"try/glpat-abcdefghijklmnopqrst":         "try/[TAG]",
		"9f86d081884c7d659a2feaa0c55ad015":       "[TAG]",
		"feature/OPS-1234-rotate-the-token-soon": "",
		"dependabot/terraform/hashicorp/aws-6.1": "",
	})
}

func TestAWhoKeepsItsMachine(t *testing.T) {
	want(t, redact.Who, map[string]string{
		"tfwho_runner@xapp-build-server-01": "",
		`ACME\ana@hvs.example.com`:          "",
		"ghp_0123456789abcdefghij@ci":       "[TAG]@ci",
		"https://ana:pw@host":               "https://ana:[masked]@host",
	})
}

func TestPathsOfHTTPBackends(t *testing.T) {
	want(t, redact.State, map[string]string{
		"https://s.test/t/Zk3x9Qp2/prod":                        "https://s.test/t/TAG/prod",
		"https://s.test/6ba7b810-9dad-11d1-80b4-00c04fd430c8":   "https://s.test/TAG",
		"https://s.test/token/swordfish/prod/lock":              "https://s.test/token/TAG/prod/lock",
		"https://s.test/auth/token/swordfish":                   "https://s.test/auth/TAG/TAG",
		"https://s.test/secret-swordfish/prod":                  "https://s.test/TAG/prod",
		"https://s.test/glpat-abcdefghijkl/prod":                "https://s.test/TAG/prod",
		"http://s.test:8080/v1/Acme/k8s/eu-west-1/app2.tfstate": "",
		"https://s.test/":                                       "",
		"s3://bucket/9f86d081884c7d659a2feaa0c55ad015":          "",

		"https://gitlab.test/api/v4/projects/7/terraform/state/review-9f86d081884c": "",
	})
	if redact.State("https://s.test/Zk3x9Qp2") == redact.State("https://s.test/Zk3x9Qp3") {
		t.Error("two states have one address")
	}
}

// A text field that is added to a report must be masked, or be listed here with the reason.
func TestEveryTextInAReportIsMasked(t *testing.T) {
	const secret = "https://s.test/ghp_0123456789abcdefghij"
	kept := map[protoreflect.Name]string{
		"id": "has a pattern", "locks": "has a pattern", "hosts": "names a machine",
		"fingerprint": "a hash", "install": "a hash", "hardware": "a hash", "boot": "a hash", "pid_namespace": "a hash",
	}
	var fill func(protoreflect.Message)
	fill = func(message protoreflect.Message) {
		fields := message.Descriptor().Fields()
		for i := range fields.Len() {
			switch field := fields.Get(i); {
			case kept[field.Name()] != "":
			case field.Kind() == protoreflect.StringKind && field.IsList():
				message.Mutable(field).List().Append(protoreflect.ValueOfString(secret))
			case field.Kind() == protoreflect.StringKind:
				message.Set(field, protoreflect.ValueOfString(secret))
			case field.Message() != nil && field.IsList():
				fill(message.Mutable(field).List().AppendMutable().Message())
			case field.Message() != nil:
				fill(message.Mutable(field).Message())
			}
		}
	}
	report := &pb.ReportRunRequest{}
	fill(report.ProtoReflect())
	if got := redact.Report(report).String(); strings.Contains(got, "ghp_") || report.GetInfo().GetGitBranch() != secret {
		t.Errorf("got %s", got)
	}
}
