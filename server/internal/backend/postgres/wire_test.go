package postgres

import (
	"bytes"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

// wire is a backendtest.Wire for PostgreSQL's protocol.
type wire struct {
	net.Listener

	mu      sync.Mutex
	fault   backendtest.Fault
	open    []net.Conn
	answers bytes.Buffer
}

func newWire(t *testing.T, target string) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	w := &wire{Listener: listener}
	t.Cleanup(func() {
		listener.Close()
		w.Disturb(backendtest.NoFault)
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go w.serve(conn, target)
		}
	}()
	return w
}

func (w *wire) serve(client net.Conn, target string) {
	defer client.Close()
	w.mu.Lock()
	fault := w.fault
	w.open = append(w.open, client)
	w.mu.Unlock()
	if fault == backendtest.NoFault {
		if server, err := net.Dial("tcp", target); err == nil {
			defer server.Close()
			go func() {
				_, _ = io.Copy(io.MultiWriter(w, client), server)
				client.Close()
			}()
			_, _ = io.Copy(server, client)
		}
		return
	}
	// These are "too many connections" and "invalid password".
	if code := map[backendtest.Fault]string{backendtest.Throttled: "53300", backendtest.CredentialsExpired: "28P01"}[fault]; code != "" {
		refusal, _ := (&pgproto3.ErrorResponse{Severity: "FATAL", Code: code}).Encode(nil)
		_, _ = client.Write(refusal)
	}
	_, _ = io.Copy(io.Discard, client)
}

func (w *wire) Write(answer []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.answers.Write(answer)
}

func (w *wire) Disturb(fault backendtest.Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.open {
		conn.Close()
	}
	w.fault, w.open = fault, nil
}

func (w *wire) Saw(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return bytes.Contains(w.answers.Bytes(), []byte(text))
}
