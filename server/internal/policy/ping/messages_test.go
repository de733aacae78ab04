package ping

import (
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/notify"
)

func TestWhichMessageALockGoesIn(t *testing.T) {
	const holder, team, digest = notify.TopicHolder, notify.TopicTeam, notify.TopicDigest
	var calm Concerns
	died, blocks, asked := Concerns{Dead: true}, Concerns{Blocking: true}, Concerns{Requested: true}
	call := func(topic notify.Topic, lock string, concerns Concerns) Call {
		return Call{Topic: topic, To: "X", Lock: lock, Concerns: concerns}
	}
	sent := func(topic notify.Topic, age time.Duration, locks ...string) []Message {
		message := Message{Topic: topic, To: "X", Sent: now.Add(-age)}
		for _, lock := range locks {
			message.Items = append(message.Items, Item{Lock: lock})
		}
		return []Message{message}
	}
	reminded := sent(holder, 9*time.Hour, "a")
	reminded[0].Reminded = true

	// Each word of want is a message's locks; a ! marks a reminder.
	for _, test := range []struct {
		name  string
		sent  []Message
		calls []Call
		want  string
	}{
		{"locks at once share one", nil, []Call{call(holder, "a", died), call(holder, "b", died)}, "ab"},
		{"each place has its own", nil, []Call{call(holder, "a", died), {Topic: holder, To: "Y", Lock: "b"}}, "a b"},
		{"a lock keeps its own", sent(holder, time.Minute, "a"), []Call{call(holder, "a", calm)}, "a"},
		{"it stays when the lock turns healthy", sent(holder, 9*time.Hour, "a"), nil, "a"},
		{"a straggler joins", sent(holder, 29*time.Second, "a"), []Call{call(holder, "b", died)}, "ab"},
		{"a later one does not", sent(holder, 30*time.Second, "a"), []Call{call(holder, "b", died)}, "a b"},
		{"nor joins one that was dealt with", sent(holder, time.Second, "z"), []Call{call(holder, "b", died)}, "z b"},
		{"a slow source joins the digest", sent(digest, 5*time.Minute, "a"), []Call{call(digest, "b", calm)}, "ab"},

		{"requests stand alone", nil, []Call{call(team, "a", asked), call(team, "b", calm), call(team, "c", asked), call(team, "d", calm)}, "a bd c"},
		{"a request leaves its list", sent(team, time.Minute, "a", "b", "c"), []Call{call(team, "b", asked)}, "ac b"},
		{"a request on a lone lock reminds", sent(team, time.Second, "a"), []Call{call(team, "a", asked), call(team, "b", calm)}, "a! b"},

		{"a reminder, not yet", sent(holder, 59*time.Minute, "a"), []Call{call(holder, "a", calm)}, "a"},
		{"a reminder", sent(holder, time.Hour, "a"), []Call{call(holder, "a", calm)}, "a!"},
		{"never a second", reminded, []Call{call(holder, "a", died)}, "a"},
		{"a death reminds at once", sent(holder, time.Second, "a"), []Call{call(holder, "a", died)}, "a!"},
		{"blocking right after the message", sent(holder, time.Minute, "a"), []Call{call(holder, "a", blocks)}, "a"},
		{"blocking later", sent(holder, 10*time.Minute, "a"), []Call{call(holder, "a", blocks)}, "a!"},
		{"a channel is spared what is not pressing", sent(team, 9*time.Hour, "a"), []Call{call(team, "a", calm)}, "a"},
		{"a digest never reminds", sent(digest, 9*time.Hour, "a"), []Call{call(digest, "a", calm)}, "a"},
	} {
		var words []string
		for _, wanted := range Defaults().Arrange(test.sent, test.calls, func(lock string) bool { return lock != "z" }, now) {
			word := ""
			for _, item := range wanted.Items {
				word += item.Lock
			}
			if wanted.Remind {
				word += "!"
			}
			words = append(words, word)
		}
		if got := strings.Join(words, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
