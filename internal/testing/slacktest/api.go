package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// object is a JSON object on its way out.
type object map[string]any

// refusal is one of Slack's error codes.
type refusal string

type method struct {
	scope     string
	perMinute int
	serve     func(*Slack, *http.Request) (object, refusal)
}

var methods = map[string]method{
	"auth.test":             {"", 100, (*Slack).authTest},
	"apps.connections.open": {"", 50, (*Slack).openConnection},
	"chat.postMessage":      {"chat:write", 300, (*Slack).postMessage},
	"chat.update":           {"chat:write", 50, (*Slack).update},
	"users.info":            {"users:read", 100, (*Slack).userInfo},
	"users.list":            {"users:read", 20, (*Slack).listUsers},
	"usergroups.users.list": {"usergroups:read", 20, (*Slack).groupMembers},
	"views.open":            {"", 100, (*Slack).openView},
}

const (
	// Slack allows about one post a second in a channel, and short bursts.
	burstPosts, burstWindow = 8, 5 * time.Second
	// usersPerPage is short on purpose: Slack's pages may be.
	usersPerPage = 100
)

func (s *Slack) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := r.PathValue("method")
	s.calls[name] = append(s.calls[name], time.Now())
	if s.down {
		http.Error(w, "outage", http.StatusServiceUnavailable)
		return
	}
	var failure Failure
	if queued := s.failures[name]; len(queued) > 0 {
		failure, s.failures[name] = queued[0], queued[1:]
	}
	if pause := cmp.Or(s.overLimit(name, r.FormValue("channel")), failure.RetryAfter); pause > 0 {
		s.quietTill[name] = time.Now().Add(pause)
		w.Header().Set("Retry-After", strconv.Itoa(int(pause.Seconds())))
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	var answer object
	refused := cmp.Or(refusal(failure.Code), s.admit(name, r))
	if refused == "" {
		answer, refused = methods[name].serve(s, r)
	}
	if refused != "" {
		answer = object{"error": refused}
	}
	answer["ok"] = refused == ""
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Slack) admit(name string, r *http.Request) refusal {
	method, known := methods[name]
	token, want := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), AppToken
	if name != "apps.connections.open" {
		token, want = cmp.Or(token, r.FormValue("token")), BotToken
	}
	switch {
	case !known:
		return s.fault("unknown_method", "%s is not served", name)
	case token == "":
		return "not_authed"
	case token != want:
		return "invalid_auth"
	case method.scope != "" && !slices.Contains(s.scopes, method.scope):
		return "missing_scope"
	}
	return ""
}

func (s *Slack) overLimit(name, channel string) (pause time.Duration) {
	if time.Now().Before(s.quietTill[name]) {
		s.fault("", "%s was called before its Retry-After had passed", name)
		return time.Second
	}
	if limit := methods[name].perMinute; limit > 0 && within(s.calls[name], time.Minute) > limit {
		s.fault("", "%s was called more than %d times in a minute", name, limit)
		return 30 * time.Second
	}
	if name == "chat.postMessage" {
		key := name + " " + placeOf(channel)
		if s.calls[key] = append(s.calls[key], time.Now()); within(s.calls[key], burstWindow) > burstPosts {
			s.fault("", "%s got more than %d posts in %s", channel, burstPosts, burstWindow)
			return time.Second
		}
	}
	return 0
}

func within(calls []time.Time, window time.Duration) int {
	first, _ := slices.BinarySearchFunc(calls, time.Now().Add(-window).Add(1), time.Time.Compare)
	return len(calls) - first
}

func (s *Slack) fault(code refusal, format string, args ...any) refusal {
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
	return code
}

func (s *Slack) next() int {
	s.serial++
	return s.serial
}

func (s *Slack) authTest(*http.Request) (object, refusal) {
	self := object{"team": "Stand-in", "team_id": Team, "user_id": "U0TFWHO", "bot_id": "B0TFWHO"}
	if slices.ContainsFunc(s.users, func(user User) bool { return len(user.Workspaces) > 0 }) {
		self["enterprise_id"] = Organisation
	}
	return self, ""
}

// channelOf returns the ID that Slack gives a place: a user's is that of the DM.
func channelOf(place string) string {
	if strings.HasPrefix(place, "U") {
		return "D" + place
	}
	return place
}

func placeOf(channel string) string { return strings.TrimPrefix(channel, "D") }

func (s *Slack) postMessage(r *http.Request) (object, refusal) {
	to := placeOf(r.FormValue("channel"))
	user, isUser := s.user(to)
	invited, isChannel := s.invited[to]
	switch {
	case !isUser && !isChannel:
		return nil, "channel_not_found"
	case isChannel && !invited:
		return nil, "not_in_channel"
	case s.restricted[to] != "":
		return nil, s.restricted[to]
	case user.Bot:
		return nil, "cannot_dm_bot"
	case user.Deleted:
		return nil, "user_disabled"
	}
	message := &Message{To: to, Thread: r.FormValue("thread_ts"), Timestamp: s.timestamp()}
	if refused := s.fillFromForm(message, r); refused != "" {
		return nil, refused
	}
	s.messages = append(s.messages, message)
	return object{"channel": channelOf(to), "ts": message.Timestamp}, ""
}

func (s *Slack) timestamp() string { return fmt.Sprintf("%d.%06d", time.Now().Unix(), s.next()) }

func (s *Slack) update(r *http.Request) (object, refusal) {
	channel := r.FormValue("channel")
	if channel != channelOf(channel) {
		return nil, s.fault("channel_not_found", "chat.update needs the DM's ID, not the user's %s", channel)
	}
	if utf8.RuneCountInString(r.FormValue("text")) > 4000 {
		return nil, s.fault("msg_too_long", "chat.update's text is longer than 4000")
	}
	for _, message := range s.messages {
		if channelOf(message.To) == channel && message.Timestamp == r.FormValue("ts") && !message.Private {
			if refused := s.fillFromForm(message, r); refused != "" {
				return nil, refused
			}
			message.Edits++
			return object{"channel": channel, "ts": message.Timestamp}, ""
		}
	}
	return nil, "message_not_found"
}

func (s *Slack) fillFromForm(message *Message, r *http.Request) refusal {
	if r.FormValue("parse") != "none" || r.FormValue("link_names") != "" || r.FormValue("mrkdwn") != "false" ||
		r.FormValue("unfurl_links") != "false" || r.FormValue("unfurl_media") != "false" {
		s.fault("", "%s lets Slack parse or unfurl its text", r.PathValue("method"))
	}
	return s.fill(message, r.FormValue("text"), []byte(cmp.Or(r.FormValue("blocks"), "[]")))
}

// fill sets a message's content, if Slack would accept it.
func (s *Slack) fill(message *Message, text string, rawBlocks []byte) refusal {
	content := readBlocks(rawBlocks, 50)
	content.inert(text)
	if text == "" {
		content.problem("there is no text for notifications")
	}
	if content.characters > 13_000 {
		return s.fault("msg_blocks_too_long", "the blocks hold %d characters", content.characters)
	}
	if len(content.problems) > 0 {
		return s.fault("invalid_blocks", "%s in %.300s", strings.Join(content.problems, "; "), rawBlocks)
	}
	if message.richText && !content.richText {
		return s.fault("block_mismatch", "an edit replaces rich text with other blocks")
	}
	message.richText = content.richText
	message.Notification, message.Text = unescape(text), strings.Join(content.lines, "\n")
	message.Buttons, message.Mentions, message.blocks = content.buttons, content.mentions, string(rawBlocks)
	return ""
}

func (s *Slack) serveResponse(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var body struct {
		Text            string          `json:"text"`
		Blocks          json.RawMessage `json:"blocks"`
		ResponseType    string          `json:"response_type"`
		ReplaceOriginal *bool           `json:"replace_original"`
	}
	ticket := s.responses[r.PathValue("id")]
	if s.down || ticket == nil || ticket.uses == 5 || time.Since(ticket.issued) > 30*time.Minute {
		http.Error(w, "expired_url", http.StatusNotFound)
		return
	}
	ticket.uses++
	message := &Message{To: ticket.user, Private: true, Timestamp: s.timestamp()}
	var refused refusal
	switch err := json.NewDecoder(r.Body).Decode(&body); {
	case err != nil:
		refused = s.fault("invalid_payload", "a response is not JSON: %v", err)
	case body.ResponseType == "in_channel" || body.ReplaceOriginal == nil || *body.ReplaceOriginal:
		refused = s.fault("invalid_payload", "a response would be seen by others or replace the clicked message")
	default:
		refused = s.fill(message, body.Text, body.Blocks)
	}
	if refused != "" {
		http.Error(w, string(refused), http.StatusBadRequest)
		return
	}
	s.messages = append(s.messages, message)
}

func (s *Slack) describe(user User) object {
	profile := object{"display_name": user.Handle, "real_name": user.RealName}
	if slices.Contains(s.scopes, "users:read.email") {
		profile["email"] = user.Email
	}
	described := object{
		"id": user.ID, "team_id": cmp.Or(user.Team, Team), "name": user.Handle, "real_name": user.RealName, "profile": profile,
		"is_restricted": user.Guest, "is_bot": user.Bot, "deleted": user.Deleted,
	}
	if len(user.Workspaces) > 0 {
		described["enterprise_user"] = object{"id": user.ID, "enterprise_id": Organisation, "teams": user.Workspaces}
	}
	return described
}

func (s *Slack) userInfo(r *http.Request) (object, refusal) {
	user, found := s.user(r.FormValue("user"))
	if !found {
		return nil, "user_not_found"
	}
	return object{"user": s.describe(user)}, ""
}

func (s *Slack) listUsers(r *http.Request) (object, refusal) {
	first, err := strconv.Atoi(cmp.Or(r.FormValue("cursor"), "0"))
	if err != nil || first < 0 || first > len(s.users) {
		return nil, "invalid_cursor"
	}
	members, cursor, end := []object{}, "", min(first+usersPerPage, len(s.users))
	for _, user := range s.users[first:end] {
		members = append(members, s.describe(user))
	}
	if end < len(s.users) {
		cursor = strconv.Itoa(end)
	}
	return object{"members": members, "response_metadata": object{"next_cursor": cursor}}, ""
}

func (s *Slack) groupMembers(r *http.Request) (object, refusal) {
	members, found := s.groups[r.FormValue("usergroup")]
	if !found {
		return nil, "no_such_subteam"
	}
	return object{"users": members}, ""
}

func (s *Slack) openView(r *http.Request) (object, refusal) {
	var body struct {
		TriggerID string `json:"trigger_id"`
		View      view   `json:"view"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, s.fault("invalid_arguments", "views.open is not JSON: %v", err)
	}
	trigger := s.triggers[body.TriggerID]
	switch {
	case trigger == nil:
		return nil, s.fault("invalid_trigger_id", "views.open names no trigger")
	case trigger.uses > 0:
		return nil, s.fault("exchanged_trigger_id", "a trigger was used twice")
	}
	s.noteIfLate("open a form", trigger.issued)
	trigger.uses++
	content := readView(body.View)
	if len(content.problems) > 0 {
		return nil, s.fault("invalid_arguments", "%s in a view", strings.Join(content.problems, "; "))
	}
	s.forms = append(s.forms, Form{User: trigger.user, Text: strings.Join(content.lines, "\n"), Initial: content.input.Element.InitialValue, view: body.View, input: content.input})
	return object{"view": object{"id": fmt.Sprint("V", s.next())}}, ""
}
