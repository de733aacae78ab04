package slacktest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// deadline is how long Slack waits for an acknowledgement, and a trigger lasts.
const deadline = 3 * time.Second

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// Click presses the first button with this action ID in message as it was read,
// even if it has been rewritten since. It returns once the app acknowledges.
func (s *Slack) Click(user string, message Message, actionID string) {
	s.t.Helper()
	i := slices.Index(message.ActionIDs(), actionID)
	if i < 0 {
		s.t.Fatalf("no %s button in:\n%s", actionID, message)
	}
	button, payload := message.Buttons[i], s.interaction("block_actions", user)
	payload["container"] = object{"type": "message", "channel_id": channelOf(message.To), "message_ts": message.Timestamp, "is_ephemeral": message.Private}
	payload["channel"] = object{"id": channelOf(message.To)}
	payload["message"] = object{"type": "message", "ts": message.Timestamp, "blocks": json.RawMessage(message.blocks)}
	payload["state"] = object{"values": object{}}
	payload["actions"] = []object{{"type": "button", "action_id": button.ActionID, "block_id": button.blockID, "value": button.Value}}
	s.interact(payload)
}

// Submit fills in a form's input and sends it.
func (s *Slack) Submit(form Form, value string) {
	s.t.Helper()
	payload := s.interaction("view_submission", form.User)
	delete(payload, "response_url")
	// Unlike a click, a form carries its sender's own workspace.
	payload["team"] = object{"id": s.teamOf(form.User)}
	payload["view"] = object{
		"callback_id": form.view.CallbackID, "private_metadata": form.view.PrivateMetadata, "app_installed_team_id": Team,
		"type": "modal", "blocks": form.view.Blocks,
		"state": object{"values": object{form.input.BlockID: object{form.input.Element.ActionID: object{"type": "plain_text_input", "value": value}}}},
	}
	s.interact(payload)
}

// Shortcut runs a message shortcut on a message that reads text.
func (s *Slack) Shortcut(user, callbackID, text string) {
	s.t.Helper()
	payload := s.interaction("message_action", user)
	payload["callback_id"], payload["channel"] = callbackID, object{"id": Channel}
	payload["message"] = object{"type": "message", "text": escape(text)}
	s.interact(payload)
}

// Command types /tfwho and text.
func (s *Slack) Command(user, text string) {
	s.t.Helper()
	s.awaitApp()
	trigger, responseURL := s.tickets(user)
	fields := map[string]string{
		"command": "/tfwho", "text": escape(text), "user_id": user, "team_id": s.teamOf(user), "channel_id": Channel,
		"api_app_id": "A0TFWHO", "is_enterprise_install": "false", "trigger_id": trigger, "response_url": responseURL,
	}
	payload, form := object{}, url.Values{}
	for name, value := range fields {
		payload[name], form[name] = value, []string{value}
	}
	s.deliver("slash_commands", payload, "/slack/commands", form)
}

func (s *Slack) interaction(kind, user string) object {
	s.t.Helper()
	s.awaitApp()
	trigger, responseURL := s.tickets(user)
	return object{
		"type": kind, "api_app_id": "A0TFWHO", "team": object{"id": Team}, "user": object{"id": user, "team_id": s.teamOf(user)},
		"trigger_id": trigger, "response_url": responseURL,
	}
}

// awaitApp keeps a wait for the connection from using up a trigger's time.
func (s *Slack) awaitApp() {
	s.t.Helper()
	if s.transport == Socket {
		s.connection()
	}
}

func (s *Slack) teamOf(id string) string {
	var user User
	s.change(func() { user, _ = s.user(id) })
	return cmp.Or(user.Team, Team)
}

func (s *Slack) tickets(user string) (trigger, responseURL string) {
	s.change(func() {
		trigger = strconv.Itoa(s.next())
		s.triggers[trigger] = &ticket{user: user, issued: time.Now()}
		s.responses[trigger] = &ticket{user: user, issued: time.Now()}
	})
	return trigger, s.url + "/response/" + trigger
}

func (s *Slack) interact(payload object) {
	s.t.Helper()
	encoded, err := json.Marshal(payload)
	rig.Must(s.t, err)
	s.deliver("interactive", payload, "/slack/interactions", url.Values{"payload": {string(encoded)}})
}

func (s *Slack) deliver(kind string, payload object, path string, form url.Values) {
	s.t.Helper()
	sent := time.Now()
	if s.transport == Socket {
		s.sendEnvelope(kind, payload)
	} else {
		s.post(path, form)
	}
	s.noteIfLate("acknowledge", sent)
}

// noteIfLate only logs, since a busy machine must not fail a test.
func (s *Slack) noteIfLate(what string, since time.Time) {
	if took := time.Since(since); took > deadline {
		s.t.Logf("the app took %s to %s, and Slack waits only %s", took, what, deadline)
	}
}

func (s *Slack) post(path string, form url.Values) {
	s.t.Helper()
	var appURL string
	s.change(func() { appURL = s.appURL })
	if appURL == "" {
		s.t.Fatalf("HTTP mode needs the app's URL: call SendTo first")
	}
	response, err := http.DefaultClient.Do(SignedRequest(s.t, appURL+path, form.Encode(), SigningSecret, time.Now()))
	rig.Must(s.t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		s.t.Fatalf("the app answered %s with %s: %s", path, response.Status, body)
	}
}

// SignedRequest returns a form POST as Slack would sign it at a given time.
func SignedRequest(t rig.T, target, body, secret string, at time.Time) *http.Request {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, target, strings.NewReader(body))
	rig.Must(t, err)
	signature := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(signature, "v0:%d:%s", at.Unix(), body)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Slack-Request-Timestamp", strconv.FormatInt(at.Unix(), 10))
	request.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", signature.Sum(nil)))
	return request
}
