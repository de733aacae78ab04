package scripted

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

const lockSuffix = ".tflock"

// Lock is what an engine writes to take a lock.
type Lock struct {
	ID, Operation, Who string
	Created            time.Time
}

// Bucket is an S3 server behind a proxy, which notes the locks that the daemon
// removes and can hold its calls. Engines, played by the tests, go round it.
type Bucket struct {
	// Direct is for engines, and Proxied for the daemon.
	Direct, Proxied rig.S3

	forward *httputil.ReverseProxy
	gate    atomic.Pointer[Gate]

	// mu keeps engines out between a delete and the look at what it removed.
	mu      sync.Mutex
	removed []string
}

// Gate hands the test each call on one lock, before S3 gets it and again before
// the daemon gets the answer.
type Gate struct {
	key    string
	calls  chan Call
	opened chan struct{}
}

// Call is a call that a Gate holds.
type Call struct {
	Method string
	// Answered says that S3 has acted on it.
	Answered bool

	proceed chan bool
	done    chan struct{}
}

// NewBucket starts an empty bucket, which is stopped when the test ends.
func NewBucket(t rig.T) *Bucket {
	b := &Bucket{Direct: rig.MemoryS3(t)}
	target, err := url.Parse(b.Direct.URL)
	rig.Must(t, err)
	b.forward = rig.Proxy(target)
	// Without this, each body that a kill cuts short is logged.
	b.forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(b)
	t.Cleanup(proxy.Close)
	b.Proxied = rig.S3{URL: proxy.URL}
	return b
}

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	held, done := b.gate.Load(), make(chan struct{})
	defer close(done)
	passes := func(answered bool) bool {
		if held == nil || !strings.HasSuffix(r.URL.Path, "/"+held.key+lockSuffix) {
			return true
		}
		c := Call{Method: r.Method, Answered: answered, proceed: make(chan bool, 1), done: done}
		select {
		case held.calls <- c:
		case <-held.opened:
			return true
		}
		select {
		case proceed := <-c.proceed:
			return proceed
		case <-held.opened:
			return false
		}
	}
	if !passes(false) {
		panic(http.ErrAbortHandler)
	}
	answer := b.send(r)
	if !passes(true) {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (b *Bucket) send(r *http.Request) *httptest.ResponseRecorder {
	if r.Method == http.MethodDelete {
		b.mu.Lock()
		defer b.mu.Unlock()
		before := b.idAt(r.URL.Path)
		defer func() {
			if before != "" && b.idAt(r.URL.Path) == "" {
				b.removed = append(b.removed, before)
			}
		}()
	}
	answer := httptest.NewRecorder()
	// A call that has left the daemon arrives even if the daemon dies.
	b.forward.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
	return answer
}

func (b *Bucket) idAt(path string) string {
	answer := httptest.NewRecorder()
	b.forward.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	var lock Lock
	if json.Unmarshal(answer.Body.Bytes(), &lock) != nil {
		return ""
	}
	return lock.ID
}

// Holder returns the ID of the lock on key, or nothing.
func (b *Bucket) Holder(key string) string { return b.idAt("/" + rig.Bucket + "/" + key + lockSuffix) }

// RemovedByDaemon returns the IDs of the locks that the daemon's deletes removed.
func (b *Bucket) RemovedByDaemon() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.removed)
}

// Lock takes the lock on key, as an engine would.
func (b *Bucket) Lock(t rig.T, key string, lock Lock) {
	t.Helper()
	content, err := json.Marshal(lock)
	rig.Must(t, err)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.Direct.Put(t, key+lockSuffix, content)
}

// Unlock frees the lock on key, as an engine would.
func (b *Bucket) Unlock(t rig.T, key string) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.Direct.Delete(t, key+lockSuffix)
}

// HoldCalls sends the calls on key's lock through a gate, until PassCalls.
func (b *Bucket) HoldCalls(t rig.T, key string) *Gate {
	g := &Gate{key: key, calls: make(chan Call), opened: make(chan struct{})}
	b.gate.Store(g)
	t.Cleanup(func() { close(g.opened) })
	return g
}

// PassCalls lets new calls go round the gate. Those that it holds stay held.
func (b *Bucket) PassCalls() { b.gate.Store(nil) }

// Pass lets the call go on.
func (c Call) Pass() { c.proceed <- true }

// Lose cuts the call's connection.
func (c Call) Lose() { c.proceed <- false }

// Next waits for a call.
func (g *Gate) Next(t rig.T) (c Call) {
	t.Helper()
	rig.Eventually(t, "the daemon calls S3", func() bool {
		select {
		case c = <-g.calls:
			return true
		default:
			return false
		}
	})
	return c
}

// Deliver lets a held call reach S3, and loses its answer.
func (g *Gate) Deliver(t rig.T, c Call) {
	t.Helper()
	c.Pass()
	g.Next(t).Lose()
	<-c.done
}
