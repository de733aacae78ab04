package slacktest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// Message is a message as it stood when it was read.
type Message struct {
	// To is a channel's or a user's ID.
	To        string
	Timestamp string
	// Thread is the timestamp of the message that this one replies to.
	Thread string
	// Private marks an answer to a click or command, which only To sees.
	Private bool
	// Notification is the fallback text, and Text what the blocks show.
	Notification, Text string
	Buttons            []Button
	// Mentions are the IDs of the users whom it mentions.
	Mentions []string
	Edits    int

	blocks   string
	richText bool
}

// Button is a button. Question is the text of its confirm dialog, if it has one.
type Button struct {
	ActionID, Label, Value, Question string

	blockID string
}

// Form is a modal with one text input.
type Form struct {
	User, Text, Initial string

	view  view
	input block
}

// ActionIDs returns those of its buttons, in order.
func (m Message) ActionIDs() []string {
	var ids []string
	for _, button := range m.Buttons {
		ids = append(ids, button.ActionID)
	}
	return ids
}

// String draws the message for a terminal.
func (m Message) String() string {
	drawn := m.Text + "\n"
	for _, button := range m.Buttons {
		drawn += "[ " + button.Label + " ] "
	}
	return strings.TrimSpace(drawn)
}

// Messages returns what was posted to a user or a channel, oldest first.
func (s *Slack) Messages(to string) []Message { return s.find(to, false) }

// Replies returns the private answers that a user got, oldest first.
func (s *Slack) Replies(user string) []Message { return s.find(user, true) }

func (s *Slack) find(to string, private bool) (found []Message) {
	s.change(func() {
		for _, message := range s.messages {
			if message.To == to && message.Private == private {
				found = append(found, *message)
			}
		}
	})
	return found
}

// WaitMessage waits until a message to a user or a channel, new or rewritten,
// shows all of phrases, and returns the newest that does. A button shows as
// "[ Label ]". Replies in threads are passed over.
func (s *Slack) WaitMessage(to string, phrases ...string) Message {
	s.t.Helper()
	return s.wait(to, false, phrases)
}

// WaitReply is WaitMessage for private answers to clicks and commands.
func (s *Slack) WaitReply(user string, phrases ...string) Message {
	s.t.Helper()
	return s.wait(user, true, phrases)
}

func (s *Slack) wait(to string, private bool, phrases []string) (found Message) {
	s.t.Helper()
	defer func() {
		if found.To == "" {
			s.t.Logf("%s has: %q", to, s.find(to, private))
		}
	}()
	rig.Eventually(s.t, fmt.Sprintf("%s sees a message with %q", to, phrases), func() bool {
		for _, message := range slices.Backward(s.find(to, private)) {
			lacks := func(phrase string) bool { return !strings.Contains(message.String(), phrase) }
			if message.Thread == "" && !slices.ContainsFunc(phrases, lacks) {
				found = message
				return true
			}
		}
		return false
	})
	return found
}

// WaitForm waits for a modal to open for user.
func (s *Slack) WaitForm(user string) (form Form) {
	s.t.Helper()
	rig.Eventually(s.t, "a form opens for "+user, func() bool {
		s.change(func() {
			if i := slices.IndexFunc(s.forms, func(open Form) bool { return open.User == user }); i >= 0 {
				form = s.forms[i]
				s.forms = slices.Delete(s.forms, i, i+1)
			}
		})
		return form.User != ""
	})
	return form
}
