package port

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/peer"
)

// queue stands for the system's queue of connections that wait to be accepted.
type queue struct {
	net.Listener
	waiting chan *client
}

func (q queue) Accept() (net.Conn, error) {
	if next, open := <-q.waiting; open {
		return next, nil
	}
	return nil, net.ErrClosed
}

func (q queue) Close() error {
	close(q.waiting)
	return nil
}

// client is a connection that shows a token after a delay, or never if that is zero.
type client struct {
	net.Conn
	host       byte
	showsAfter time.Duration
	call       context.Context

	accepted, closed atomic.Bool
}

func (c *client) LocalAddr() net.Addr  { return &net.TCPAddr{} }
func (c *client) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(10, 0, 0, c.host)} }

func (c *client) Close() error {
	c.closed.Store(true)
	return nil
}

type connect func(count int, host byte, showsAfter time.Duration) []*client

func withAdmission(t *testing.T, descriptors int, test func(*testing.T, connect)) {
	synctest.Test(t, func(t *testing.T) {
		q := queue{waiting: make(chan *client, 20_000)}
		a := newAdmission(q, func() int { return descriptors }, slog.New(slog.DiscardHandler))
		var serving sync.WaitGroup
		defer serving.Wait()
		defer a.Close()
		serving.Go(func() {
			for accepted, err := a.Accept(); err == nil; accepted, err = a.Accept() {
				c := accepted.(*conn).Conn.(*client)
				c.call = peer.NewContext(t.Context(), &peer.Peer{LocalAddr: accepted.LocalAddr()})
				if c.accepted.Store(true); c.showsAfter > 0 {
					time.AfterFunc(c.showsAfter, func() { Trust(c.call) })
				}
			}
		})
		test(t, func(count int, host byte, showsAfter time.Duration) (clients []*client) {
			for range count {
				c := &client{host: host, showsAfter: showsAfter}
				clients = append(clients, c)
				q.waiting <- c
			}
			synctest.Wait()
			return clients
		})
	})
}

func wantOpen(t *testing.T, what string, clients []*client, least, most int) {
	t.Helper()
	synctest.Wait()
	open := 0
	for _, c := range clients {
		if c.accepted.Load() && !c.closed.Load() {
			open++
		}
	}
	if open < least || open > most {
		t.Errorf("%d of %s are open, want %d to %d", open, what, least, most)
	}
}

func TestOnlyAConnectionWithATokenLasts(t *testing.T) {
	withAdmission(t, 1024, func(t *testing.T, connect connect) {
		idle, calling, run := connect(1, 1, 0), connect(1, 1, 0), connect(1, 1, time.Second)
		time.Sleep(AnonymousLife - time.Second)
		Extend(calling[0].call)
		time.Sleep(time.Second)
		wantOpen(t, "the idle", idle, 0, 0)
		wantOpen(t, "those with a call under way", calling, 1, 1)
		time.Sleep(time.Hour)
		wantOpen(t, "those whose call is long over", calling, 0, 0)
		wantOpen(t, "those with a token", run, 1, 1)
	})
}

func TestAFloodIsBoundedAndShutsNobodyOut(t *testing.T) {
	for descriptors, limit := range map[int]int{1024: 512, 65536: mostAnonymous} {
		withAdmission(t, descriptors, func(t *testing.T, connect connect) {
			const proxy, elsewhere = 1, 2
			earlier, slow := connect(10, proxy, time.Millisecond), connect(1, elsewhere, 20*time.Second)
			flood := connect(5000, proxy, 0)
			during := connect(10, proxy, 200*time.Millisecond)
			flood = append(flood, connect(5000, proxy, 0)...)
			for range 12 {
				wantOpen(t, "the flood", flood, 1, limit)
				time.Sleep(250 * time.Millisecond)
			}
			wantOpen(t, "those who came during the flood, from its address", during, 10, 10)
			time.Sleep(2 * AnonymousLife)
			wantOpen(t, "the flood", flood, 0, 0)
			wantOpen(t, "those with a token", append(append(earlier, slow...), during...), 21, 21)
		})
	}
}

func TestACrowdFromOneAddressAllGetsIn(t *testing.T) {
	withAdmission(t, 65536, func(t *testing.T, connect connect) {
		crowd := connect(10_000, 1, 1500*time.Millisecond)
		time.Sleep(3 * time.Second)
		wantOpen(t, "the crowd", crowd, 10_000, 10_000)
		time.Sleep(time.Hour)
		wantOpen(t, "the crowd", crowd, 10_000, 10_000)
	})
}
