package config

import (
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/ping"
)

func TestSlackPingsAndWebhooksAreRead(t *testing.T) {
	file, err := Parse([]byte(`
slack:
  channel: c0infra
  routes: [{states: ["*/prod/*"], channel: C0PROD}]
pings: {idle: 0s, unknown: 2h}
webhooks: [{url: "https://example.com/a-secret", events: [Released, EVENT_KIND_PING_DUE]}]
`))
	rig.Must(t, err)
	own := ChannelID("C0OWN")
	if a, b, c := file.Slack.ChannelFor("s3://b/prod/x", own), file.Slack.ChannelFor("s3://b/x", own), file.Slack.ChannelFor("s3://b/x", ""); a != "C0PROD" || b != "C0OWN" || c != "C0INFRA" {
		t.Errorf("the channels are %s, %s and %s", a, b, c)
	}
	want := ping.Defaults()
	want.Idle, want.Unknown = 0, 2*time.Hour
	if got := file.Pings.Times(); got != want {
		t.Errorf("the times are %+v", got)
	}
	if hook := file.Webhooks[0]; hook.Kinds()[1] != pb.EventKind_EVENT_KIND_PING_DUE || strings.Contains(hook.Name(), "secret") {
		t.Errorf("the webhook %s takes %v", hook.Name(), hook.Kinds())
	}
}

func TestMistakesAboutSlackAreNamedAndNoSecretIsRepeated(t *testing.T) {
	for text, want := range map[string]string{
		`slack: {channel: general}`:                                   "line 1: expected a channel's ID",
		`slack: {channel: xoxb-hush}`:                                 "line 1: expected a channel's ID",
		`slack: {api_url: slack.com}`:                                 "api_url",
		`slack: {routes: [{channel: C0PROD}]}`:                        "route 1 needs",
		`slack: {approvers: [{group: "@oncall"}]}`:                    "user group's ID",
		`slack: {approvers: [{group: S0A, states: []}]}`:              "empty list",
		`people: [{name: ana, role: member, slack: "@ana"}]`:          "Copy member ID",
		`pings: {idle: 30}`:                                           "a time with a unit",
		`pings: {idle: -1m}`:                                          "negative",
		`webhooks: [{url: example.com/hush}]`:                         "webhook 1 needs",
		`webhooks: [{url: "http://a/hush"}, {url: "http://a/hush"}]`:  "webhook 2 has",
		`webhooks: [{url: "https://a.test", secret_env: whsec_hush}]`: "not the secret",
		`webhooks: [{url: "https://a.test", events: [died]}]`:         "not a kind of event",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
