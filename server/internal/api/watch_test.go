package api

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/monitor"
	"github.com/tfwho/tfwho/store"
)

// changingLock is one lock whose ID counts its changes.
type changingLock struct {
	mu      sync.Mutex
	changes int
	changed chan struct{}
}

func (l *changingLock) Changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changed
}

func (l *changingLock) Search(context.Context, auth.Person, *pb.ListLocksRequest) monitor.Listing {
	return monitor.Listing{}
}

func (l *changingLock) ListKnown(auth.Person, *pb.ListLocksRequest) *pb.ListLocksResponse {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &pb.ListLocksResponse{Locks: []*pb.Lock{{Id: strconv.Itoa(l.changes)}}}
}

func (l *changingLock) change() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.changed)
	l.changes, l.changed = l.changes+1, make(chan struct{})
}

type watchRig struct {
	*watches
	t      *testing.T
	lock   *changingLock
	caller auth.Caller
}

func newWatchRig(t *testing.T) *watchRig {
	db, err := store.Open(t.TempDir())
	rig.Must(t, err)
	t.Cleanup(func() { db.Close() })
	people, err := auth.Open(db, nil)
	rig.Must(t, err)
	r := &watchRig{t: t, lock: &changingLock{changed: make(chan struct{})}}
	r.watches = &watches{locks: r.lock, people: people, open: map[string]int{}}
	var secret string
	rig.Must(t, people.ReplaceAdminToken(func(made string) error { secret = made; return nil }))
	r.caller, err = people.Authenticate(secret)
	rig.Must(t, err)
	return r
}

// watch opens a stream that has no buffer.
func (r *watchRig) watch() (ids chan string, ended chan error) {
	ids, ended = make(chan string), make(chan error, 1)
	go func() {
		ended <- r.serve(r.t.Context(), r.caller, nil, func(message *pb.WatchLocksResponse) error {
			select {
			case ids <- message.GetLocks()[0].GetId():
			case <-r.t.Context().Done():
			}
			return r.t.Context().Err()
		})
	}()
	synctest.Wait()
	return ids, ended
}

func TestASlowReaderSkipsToTheLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newWatchRig(t)
		ids, ended := r.watch()
		for range 50 {
			r.lock.change()
			time.Sleep(time.Second)
		}
		if first, second := <-ids, <-ids; first != "0" || second != "50" {
			t.Errorf("it read %s and %s, want 0 and 50", first, second)
		}
		if err := <-ended; status.Code(err) != codes.Unavailable {
			t.Errorf("a stream that nobody reads ended with %v", err)
		}
	})
}

func TestAQuietWatchBeatsUntilItsTokenEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newWatchRig(t)
		ids, ended := r.watch()
		start := time.Now()
		_, _, _ = <-ids, <-ids, <-ids
		if took := time.Since(start); took != 2*watchBeat {
			t.Errorf("three messages took %v", took)
		}
		rig.Must(t, r.people.ReplaceAdminToken(func(string) error { return nil }))
		r.lock.change()
		if err := <-ended; status.Code(err) != codes.Unauthenticated {
			t.Errorf("it ended with %v", err)
		}
	})
}

func TestAPersonsWatchesAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newWatchRig(t)
		for range maxWatches {
			r.watch()
		}
		if _, ended := r.watch(); status.Code(<-ended) != codes.ResourceExhausted {
			t.Error("one too many was not refused")
		}
		time.Sleep(2 * unreadLimit)
		if _, ended := r.watch(); len(ended) > 0 {
			t.Errorf("streams that have ended still count: %v", <-ended)
		}
	})
}
