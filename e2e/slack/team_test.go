// Package slack_test runs the real daemon against the stand-in Slack.
package slack_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	channel = slacktest.Channel

	ana, kim, val    = "U0ANA", "U0KIM", "U0VAL"
	raj, lee, boss   = "U0RAJ", "U0LEE", "U0BOSS"
	newcomer         = "U0NEW"
	guest, external  = "U0GUEST", "U0EXT"
	unknown, hostile = pb.Verdict_VERDICT_UNKNOWN, "<!channel> @here <@U0BOSS> <https://example.com|click> ``` &"
)

// The guest and the external member are admins on paper, which must not count.
const people = `
people:
  - {name: ana, role: member, slack: U0ANA, who: ["ana@*", %q]}
  - {name: kim, role: member, slack: U0KIM}
  - {name: val, role: viewer, slack: U0VAL}
  - {name: raj, role: approver, email: raj@example.com}
  - {name: lee, role: approver, slack: U0LEE, states: ["s3://tfstate/dev/*"]}
  - {name: boss, role: admin, slack: U0BOSS}
  - {name: gus, role: admin, slack: U0GUEST}
  - {name: ext, role: admin, slack: U0EXT}
`

type team struct {
	*slacktest.Slack
	*stage.Stage
	t     *testing.T
	locks int
}

// setup is more of the configuration: keys of the source, keys of slack, and sections.
type setup struct {
	source, slack, sections string
	env                     []string
}

func eachTransport(t *testing.T, test func(*testing.T, *team)) {
	for _, transport := range []slacktest.Transport{slacktest.HTTP, slacktest.Socket} {
		t.Run(string(transport), func(t *testing.T) { test(t, start(t, transport, setup{})) })
	}
}

func start(t *testing.T, transport slacktest.Transport, more setup) *team {
	t.Parallel()
	workspace := slacktest.Start(t, transport,
		slacktest.User{ID: ana}, slacktest.User{ID: kim}, slacktest.User{ID: val}, slacktest.User{ID: lee}, slacktest.User{ID: boss},
		slacktest.User{ID: raj, Email: "Raj@example.com"}, slacktest.User{ID: newcomer, RealName: "Noor Aziz", Email: "noor@example.com"},
		slacktest.User{ID: guest, Guest: true}, slacktest.User{ID: external, Team: "T0OTHER"},
	)
	daemon := stage.Start(t, stage.Options{
		S3: rig.MemoryS3(t), Env: append(workspace.Env(), more.env...),
		Config: fmt.Sprintf("%s    %s\nslack:\n  channel: %s\n  api_url: %s\n  %s\n%s%s\n",
			stage.WatchBucket, more.source, channel, workspace.APIURL(), more.slack, fmt.Sprintf(people, stage.Who(t)), more.sections),
	})
	workspace.SendTo(daemon.URL)
	return &team{Slack: workspace, Stage: daemon, t: t}
}

// lock writes a lock as unwrapped Terraform would, and returns its ID.
func (w *team) lock(key, who string) string {
	w.t.Helper()
	w.locks++
	id := fmt.Sprint("lock-", w.locks)
	info, err := json.Marshal(map[string]string{"ID": id, "Who": who, "Operation": "OperationTypeApply", "Created": time.Now().Format(time.RFC3339Nano)})
	rig.Must(w.t, err)
	w.S3.Put(w.t, key+".tflock", info)
	w.Admin.AwaitLock(stage.State(key), id, func(lock *pb.Lock) bool { return lock.GetId() == id && lock.GetVerdict() == unknown })
	return id
}

func (w *team) wantLocked(key string, want bool) {
	w.t.Helper()
	if _, locked := w.S3.Get(w.t, key+".tflock"); locked != want {
		w.t.Fatalf("%s: locked is %t", key, locked)
	}
}

// press clicks a button and checks the private answer.
func (w *team) press(user string, message slacktest.Message, action, answer string) {
	w.t.Helper()
	w.answered(user, answer, func() { w.Click(user, message, action) })
}

func (w *team) say(user, command, answer string) slacktest.Message {
	w.t.Helper()
	return w.answered(user, answer, func() { w.Command(user, command) })
}

func (w *team) answered(user, answer string, act func()) slacktest.Message {
	w.t.Helper()
	before := len(w.Replies(user))
	act()
	rig.Eventually(w.t, user+" is answered", func() bool { return len(w.Replies(user)) > before })
	got := w.Replies(user)[before]
	if !strings.Contains(got.String(), answer) {
		w.t.Fatalf("%s was told, instead of %q:\n%s", user, answer, got)
	}
	return got
}

// request asks for a lock through the command and the form, and returns the channel's message.
func (w *team) request(user, id, reason string) slacktest.Message {
	w.t.Helper()
	w.Click(user, w.say(user, "unlock "+id, "[ Request unlock ]"), "request")
	form := w.WaitForm(user)
	w.answered(user, "Not released yet", func() { w.Submit(form, reason) })
	return w.WaitMessage(channel, "Lock ID: "+id+"\n", reason, "[ Approve ]")
}

func (w *team) configFile() string { return filepath.Join(filepath.Dir(w.DataDir), "tfwho.yaml") }

func (w *team) reconfigure(old, replacement string) {
	w.t.Helper()
	config, err := os.ReadFile(w.configFile())
	rig.Must(w.t, err)
	w.WriteConfig(strings.Replace(string(config), old, replacement, 1))
}
