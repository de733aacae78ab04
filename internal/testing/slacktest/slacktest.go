// Package slacktest is a stand-in for Slack on loopback, for tests and the demo.
//
// It serves the Web API, Socket Mode and response URLs, and sends signed
// requests in HTTP mode. It holds an app to Slack's documented limits, and is
// stricter in one way: a call that is malformed, too fast, or could mention a
// crowd fails the test when it ends. It shares no code with the app's client.
package slacktest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// The workspace and the app's credentials.
const (
	Team          = "T0HOME"
	BotToken      = "xoxb-stand-in"
	AppToken      = "xapp-stand-in"
	SigningSecret = "stand-in-signing-secret"
	// Organisation is the Enterprise Grid that the workspace is in, once a user has Workspaces.
	Organisation = "E0GRID"
	// Channel is a channel that the bot has been invited to.
	Channel = "C0INFRA"
)

// Transport is how clicks and commands reach the app.
type Transport string

// The two transports.
const (
	HTTP   Transport = "http"
	Socket Transport = "socket"
)

// User is an account. Only the ID is needed.
type User struct {
	ID, Handle, RealName, Email string
	// Team is set for a member of another workspace.
	Team                string
	Guest, Bot, Deleted bool
	// Workspaces are those of a member of the Organisation. Team may then be any
	// of them, or the Organisation itself.
	Workspaces []string
}

// Slack is one workspace with one app.
type Slack struct {
	t         rig.T
	transport Transport
	api       http.Handler
	url       string

	mu        sync.Mutex
	appURL    string
	users     []User
	invited   map[string]bool
	groups    map[string][]string
	scopes    []string
	messages  []*Message
	forms     []Form
	triggers  map[string]*ticket
	responses map[string]*ticket
	calls     map[string][]time.Time
	failures  map[string][]Failure
	down      bool
	quietTill map[string]time.Time
	socket    *socket
	serial    int
	faults    []string

	restricted map[string]refusal
}

// ticket is a trigger ID or a response URL.
type ticket struct {
	user   string
	issued time.Time
	uses   int
}

// Start serves a workspace that has these users, until the test ends.
func Start(t rig.T, transport Transport, users ...User) *Slack {
	t.Helper()
	s := New(t, users...)
	server := httptest.NewServer(s.api)
	s.transport, s.url = transport, server.URL
	t.Cleanup(func() {
		s.Disconnect()
		server.Close()
	})
	return s
}

// New returns a workspace that listens nowhere, for a test with a fake clock.
// It is reached through RoundTrip.
func New(t rig.T, users ...User) *Slack {
	s := &Slack{
		t: t, url: "http://slack.invalid", users: users,
		invited:  map[string]bool{Channel: true},
		scopes:   []string{"chat:write", "commands", "users:read", "users:read.email", "usergroups:read"},
		groups:   map[string][]string{},
		triggers: map[string]*ticket{}, responses: map[string]*ticket{},
		calls: map[string][]time.Time{}, failures: map[string][]Failure{}, quietTill: map[string]time.Time{},
		restricted: map[string]refusal{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("POST /response/{id}", s.serveResponse)
	mux.HandleFunc("GET /socket", s.serveSocket)
	s.api = mux
	t.Cleanup(func() {
		if faults := s.TakeFaults(); len(faults) > 0 {
			t.Fatalf("the app broke Slack's rules:\n%s", strings.Join(faults, "\n"))
		}
	})
	return s
}

// RoundTrip answers a request in memory.
func (s *Slack) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.api.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// APIURL is the value for slack.api_url.
func (s *Slack) APIURL() string { return s.url + "/api/" }

// Env returns the daemon's secrets for the workspace's transport.
func (s *Slack) Env() []string {
	if s.transport == Socket {
		return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
	}
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_SIGNING_SECRET=" + SigningSecret}
}

// SendTo sets the app's base URL, which HTTP mode needs.
func (s *Slack) SendTo(appURL string) { s.change(func() { s.appURL = appURL }) }

// PutUser adds an account, or replaces the one with its ID.
func (s *Slack) PutUser(user User) {
	s.change(func() {
		s.users = append(slices.DeleteFunc(s.users, func(old User) bool { return old.ID == user.ID }), user)
	})
}

// PutChannel adds a channel, with or without the bot in it.
func (s *Slack) PutChannel(id string, invited bool) { s.change(func() { s.invited[id] = invited }) }

// Restrict has every post to a user or a channel refused with an error code, as
// a workspace's admins can. An empty code lifts that.
func (s *Slack) Restrict(place, code string) {
	s.change(func() { s.restricted[place] = refusal(code) })
}

// PutGroup sets the members of a user group.
func (s *Slack) PutGroup(id string, members ...string) { s.change(func() { s.groups[id] = members }) }

// Grant sets the bot's scopes.
func (s *Slack) Grant(scopes ...string) { s.change(func() { s.scopes = scopes }) }

// SetDown starts or ends an outage of the Web API.
func (s *Slack) SetDown(down bool) { s.change(func() { s.down = down }) }

// Failure is a way for one call to fail: with an error code, else with a 429.
type Failure struct {
	Code       string
	RetryAfter time.Duration
}

// FailNext makes the next calls of a method fail, one for each failure.
func (s *Slack) FailNext(method string, failures ...Failure) {
	s.change(func() { s.failures[method] = append(s.failures[method], failures...) })
}

// Calls returns how often a method was called, failures included.
func (s *Slack) Calls(method string) (n int) {
	s.change(func() { n = len(s.calls[method]) })
	return n
}

// TakeFaults returns and forgives the rules that the app has broken so far.
func (s *Slack) TakeFaults() (faults []string) {
	s.change(func() { faults, s.faults = s.faults, nil })
	return faults
}

func (s *Slack) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Slack) user(id string) (User, bool) {
	i := slices.IndexFunc(s.users, func(user User) bool { return user.ID == id })
	if i < 0 {
		return User{}, false
	}
	return s.users[i], true
}
