package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// stall opens connections that each send text, and then neither send nor read.
func (s *fixture) stall(t *testing.T, count int, text string) (conns []net.Conn) {
	t.Helper()
	for range count {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		rig.Must(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, text)
		rig.Must(t, err)
		conns = append(conns, conn)
	}
	return conns
}

func hangUp(conns []net.Conn) {
	for _, conn := range conns {
		conn.Close()
	}
}

// wantServed takes a run through its death and release, and reads it over REST.
func (s *fixture) wantServed(t *testing.T, key string) {
	t.Helper()
	lock := s.deadRun(t, key)
	if code, answer := s.Admin.REST(http.MethodGet, "/v1/locks", ""); code != http.StatusOK || !strings.Contains(answer, lock.GetId()) {
		t.Fatalf("REST gave %d: %s", code, answer)
	}
	s.release(t, key, lock)
}

func TestClientsThatStallHoldUpNobody(t *testing.T) {
	const each = 100
	s := newFixture(t)
	before := s.metrics(t)["go_goroutines"]
	head := func(request string) string {
		return fmt.Sprintf("%s HTTP/1.1\r\nHost: tfwho\r\nAuthorization: Bearer %s\r\n", request, s.member.Token)
	}
	quick := append(s.stall(t, each, ""), s.stall(t, each, head("GET /v1/locks"))...)
	// These are given two minutes, which package limit tests.
	slow := s.stall(t, each, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
	slow = append(slow, s.stall(t, each, head("POST /v1/locks:hold")+"Content-Length: 1000000\r\n\r\n{")...)
	slow = append(slow, s.stall(t, each, head("GET /v1/locks:watch")+"\r\n")...)
	// These ask for more than a socket's buffers take.
	slow = append(slow, s.stall(t, each/10, strings.Repeat(head("GET /openapi.json")+"\r\n", 100))...)
	s.wantServed(t, "app")
	t.Parallel()

	for _, conn := range quick {
		rig.Must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a connection that sent no whole headers was not hung up on")
		}
	}
	hangUp(slow)
	rig.Eventually(t, "what served them has ended", func() bool { return s.metrics(t)["go_goroutines"] < before+each/2 })
}

func TestClientsThatFloodHoldUpNobody(t *testing.T) {
	t.Parallel()
	const callers, least = 8, 3000
	s := newFixture(t)
	ctx, stop := context.WithCancel(t.Context())
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop()
	var calls atomic.Int64
	repeat := func(call func() error) {
		flood.Go(func() {
			for ; ctx.Err() == nil; calls.Add(1) {
				if err := call(); err != nil && ctx.Err() == nil {
					t.Errorf("a call was neither served nor slowed: %v", err)
					return
				}
			}
		})
	}
	for range callers {
		repeat(func() error {
			_, err := locksOf(s.member).ListLocks(ctx, &pb.ListLocksRequest{})
			if status.Code(err) == codes.ResourceExhausted {
				return nil
			}
			return err
		})
		repeat(func() error {
			if code, answer := s.member.REST(http.MethodGet, "/v1/locks", ""); code != http.StatusOK && code != http.StatusTooManyRequests {
				return errors.New(answer)
			}
			return nil
		})
	}
	served := 0
	for ; calls.Load() < least && !t.Failed(); served++ {
		s.wantServed(t, "app")
	}
	t.Logf("%d locks were released during %d calls", served, calls.Load())
}
