//go:build linux

package secrets

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// tap leads to the daemon, and keeps every byte that clients send it.
type tap struct {
	url string

	mu   sync.Mutex
	kept strings.Builder
}

func newTap(t *testing.T, daemon string) *tap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	wire := &tap{url: "http://" + listener.Addr().String()}
	carry := func(to net.Conn, from io.Reader) {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", strings.TrimPrefix(daemon, "http://")); err == nil {
				go carry(far, io.TeeReader(near, wire))
				go carry(near, far)
			}
		}
	}()
	return wire
}

func (w *tap) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.kept.Write(p)
}

func (w *tap) sent() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.kept.String()
}
