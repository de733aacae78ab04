//go:build linux

package wrapper

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// network is a way to the daemon that can be cut.
type network struct {
	url string

	mu     sync.Mutex
	down   bool
	conns  []net.Conn
	stalls []*atomic.Bool
}

// newNetwork leads to the server at a URL. While it is down it accepts
// connections and says nothing, as a hanging daemon does.
func newNetwork(t *testing.T, server string) *network {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	n := &network{url: "http://" + listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		n.set(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			n.carry(near, strings.TrimPrefix(server, "http://"))
		}
	}()
	return n
}

func (n *network) carry(near net.Conn, address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.conns = append(n.conns, near); n.down {
		return
	}
	if far, err := net.Dial("tcp", address); err == nil {
		n.conns = append(n.conns, far)
		stalled := &atomic.Bool{}
		n.stalls = append(n.stalls, stalled)
		go func() { _, _ = io.Copy(stalling{near, stalled}, far) }()
		go func() { _, _ = io.Copy(stalling{far, stalled}, near) }()
	}
}

// stalling takes bytes and drops them, once it is told to.
type stalling struct {
	to      net.Conn
	stalled *atomic.Bool
}

func (s stalling) Write(p []byte) (int, error) {
	if s.stalled.Load() {
		return len(p), nil
	}
	return s.to.Write(p)
}

// stall has the connections that are open pass nothing on, and stay open. New ones work.
func (n *network) stall() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, stalled := range n.stalls {
		stalled.Store(true)
	}
}

func (n *network) set(down bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		conn.Close()
	}
	n.down, n.conns = down, nil
}

// behind has ana's engine reach S3 through a proxy, if allow lets a call pass.
func (s *fixture) behind(allow func(http.ResponseWriter, *http.Request) bool) {
	backend, err := url.Parse(s.S3.URL)
	rig.Must(s.t, err)
	proxy := rig.Proxy(backend)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allow(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(server.Close)
	s.StopDaemon()
	s.WriteConfig(stage.WatchBucket + "    aliases: [" + server.URL + "]\n")
	s.StartDaemon()
	rig.WriteFile(s.t, s.path("backend.tf"), rig.S3{URL: server.URL}.Backend(s.key))
	s.bare("init", "-reconfigure").Wait().Want(0)
}

// expiringCredentials has S3 refuse ana's engine while the result is set.
func (s *fixture) expiringCredentials() *atomic.Bool {
	var expired atomic.Bool
	s.behind(func(w http.ResponseWriter, _ *http.Request) bool {
		refuse := expired.Load()
		if refuse {
			http.Error(w, "<Error><Code>ExpiredToken</Code><Message>The provided token has expired.</Message></Error>", http.StatusBadRequest)
		}
		return !refuse
	})
	return &expired
}

// hangingBackend has S3 leave ana's engine without an answer once the result is set.
func (s *fixture) hangingBackend() *atomic.Bool {
	var hanging atomic.Bool
	s.behind(func(_ http.ResponseWriter, r *http.Request) bool {
		hang := hanging.Load()
		if hang {
			// The server notices that a caller has left only once the body is read.
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
		return !hang
	})
	return &hanging
}
