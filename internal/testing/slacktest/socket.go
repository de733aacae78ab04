package slacktest

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

const pingEvery = 5 * time.Second

// socket is the app's Socket Mode connection.
type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
	// awaited holds the envelopes that are not yet acknowledged, under Slack.mu.
	awaited map[string]bool
}

func (c *socket) send(message object) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.conn.WriteJSON(message)
}

func (s *Slack) openConnection(*http.Request) (object, refusal) {
	return object{"url": "ws" + strings.TrimPrefix(s.url, "http") + "/socket"}, ""
}

func (s *Slack) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	current := &socket{conn: conn, awaited: map[string]bool{}}
	if current.send(object{"type": "hello", "num_connections": 1, "connection_info": object{"app_id": "A0TFWHO"}}) != nil {
		return
	}
	s.change(func() { s.socket = current })
	defer s.change(func() {
		if s.socket == current {
			s.socket = nil
		}
	})
	closed := make(chan struct{})
	defer close(closed)
	go keepPinging(conn, closed)
	for {
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
		}
		if conn.ReadJSON(&ack) != nil {
			return
		}
		s.change(func() {
			if !current.awaited[ack.EnvelopeID] {
				s.fault("", "the app acknowledged %q, which was not awaited", ack.EnvelopeID)
			}
			delete(current.awaited, ack.EnvelopeID)
		})
	}
}

func keepPinging(conn *websocket.Conn, closed <-chan struct{}) {
	for conn.WriteControl(websocket.PingMessage, nil, time.Time{}) == nil {
		select {
		case <-closed:
			return
		case <-time.After(pingEvery):
		}
	}
}

// Disconnect drops the Socket Mode connection without a word.
func (s *Slack) Disconnect() {
	if old := s.takeSocket(); old != nil {
		old.conn.Close()
	}
}

// Refresh asks the app to reconnect, as Slack does every few hours.
func (s *Slack) Refresh() {
	if old := s.takeSocket(); old != nil {
		rig.Must(s.t, old.send(object{"type": "disconnect", "reason": "refresh_requested"}))
	}
}

func (s *Slack) takeSocket() (old *socket) {
	s.change(func() { old, s.socket = s.socket, nil })
	return old
}

func (s *Slack) connection() (current *socket) {
	s.t.Helper()
	rig.Eventually(s.t, "the app connects in Socket Mode", func() bool {
		s.change(func() { current = s.socket })
		return current != nil
	})
	return current
}

func (s *Slack) sendEnvelope(kind string, payload object) {
	s.t.Helper()
	current := s.connection()
	var id string
	s.change(func() {
		id = fmt.Sprint("envelope-", s.next())
		current.awaited[id] = true
	})
	rig.Must(s.t, current.send(object{"type": kind, "envelope_id": id, "payload": payload, "accepts_response_payload": true}))
	rig.Eventually(s.t, "the app acknowledges "+id, func() (acknowledged bool) {
		s.change(func() { acknowledged = !current.awaited[id] })
		return acknowledged
	})
}
