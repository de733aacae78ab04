package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/scripted"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// fixture is a daemon that watches a bucket. Its admin reports runs and approves.
type fixture struct {
	*stage.Stage
	bucket *scripted.Bucket
	member stage.Person
}

func newFixture(t *testing.T) *fixture { return newSceneWith(t, stage.Options{}) }

func newSceneWith(t *testing.T, options stage.Options) *fixture {
	b := scripted.NewBucket(t)
	options.S3 = b.Proxied
	s := &fixture{Stage: stage.Start(t, options), bucket: b}
	s.member = s.Person("sam", "member")
	return s
}

// comeBack starts the daemon after a kill, and spares its clients their back-off.
func (s *fixture) comeBack() {
	s.StartDaemon()
	s.Admin.Conn.ResetConnectBackoff()
	s.member.Conn.ResetConnectBackoff()
}

func locksOf(person stage.Person) pb.LockServiceClient { return pb.NewLockServiceClient(person.Conn) }

func unlock(t *testing.T, person stage.Person, lock *pb.Lock) (*pb.Lock, error) {
	return locksOf(person).UnlockLock(t.Context(), &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "it is in the way"})
}

// await waits, through any restarts, until the lock on key passes test. With no lock, test gets nil.
func (s *fixture) await(t *testing.T, key, what string, test func(*pb.Lock) bool) (lock *pb.Lock) {
	t.Helper()
	var err error
	passed := false
	defer func() {
		if !passed {
			t.Logf("the last answer was: %v, %v", lock, err)
		}
	}()
	rig.Eventually(t, "the lock on "+key+" is "+what, func() bool {
		var list *pb.ListLocksResponse
		list, err = locksOf(s.Admin).ListLocks(t.Context(), &pb.ListLocksRequest{Ref: stage.State(key)})
		if lock = nil; len(list.GetLocks()) > 0 {
			lock = list.GetLocks()[0]
		}
		return err == nil && test(lock)
	})
	passed = true
	return lock
}

func isDead(lock *pb.Lock) bool { return lock.GetVerdict() == pb.Verdict_VERDICT_DEAD }
func isGone(lock *pb.Lock) bool { return lock == nil }

// liveRun locks key for a new run, and waits until the two are bound.
func (s *fixture) liveRun(t *testing.T, key string) (*scripted.Witness, *pb.Lock) {
	t.Helper()
	file := scripted.NewLock()
	s.bucket.Lock(t, key, file)
	w := scripted.StartWitness(t.Context(), s.Admin.Conn, scripted.Holding(s.S3, key, file))
	return w, s.awaitBound(t, key, file)
}

func (s *fixture) awaitBound(t *testing.T, key string, file scripted.Lock) *pb.Lock {
	t.Helper()
	return s.await(t, key, "bound", func(lock *pb.Lock) bool {
		return lock.GetId() == file.ID && lock.GetBound() && lock.GetVerdict() == pb.Verdict_VERDICT_ALIVE
	})
}

// deadRun leaves a DEAD lock on key.
func (s *fixture) deadRun(t *testing.T, key string) *pb.Lock {
	t.Helper()
	w, _ := s.liveRun(t, key)
	w.Die()
	w.QuitOnceStored(t)
	return s.await(t, key, "DEAD", isDead)
}

// release has the admin remove a dead lock from a daemon that is well.
func (s *fixture) release(t *testing.T, key string, lock *pb.Lock) {
	t.Helper()
	answer, err := unlock(t, s.Admin, lock)
	if err != nil || !answer.GetEnd().GetReleased() || s.bucket.Holder(key) != "" {
		t.Fatalf("the lock on %s was not released: %v, %v", key, answer, err)
	}
}

// history returns the events of these kinds, oldest first, for one lock ID or for all.
func (s *fixture) history(t *testing.T, lockID string, kinds ...pb.EventKind) (events []*pb.Event) {
	t.Helper()
	request := &pb.ListEventsRequest{Ref: lockID, Kinds: kinds, PageSize: 1000}
	for {
		page, err := pb.NewHistoryServiceClient(s.Admin.Conn).ListEvents(t.Context(), request, grpc.WaitForReady(true))
		rig.Must(t, err)
		events = append(events, page.GetEvents()...)
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			slices.Reverse(events)
			return events
		}
	}
}

const (
	requested = pb.EventKind_EVENT_KIND_UNLOCK_REQUESTED
	started   = pb.EventKind_EVENT_KIND_RELEASE_STARTED
	released  = pb.EventKind_EVENT_KIND_RELEASED
	failed    = pb.EventKind_EVENT_KIND_RELEASE_FAILED
)

// wantReleaseHistory checks what the audit log says of attempts to release a lock.
func (s *fixture) wantReleaseHistory(t *testing.T, lock *pb.Lock, want ...pb.EventKind) {
	t.Helper()
	var got []pb.EventKind
	for _, event := range s.history(t, lock.GetId(), started, released, failed) {
		got = append(got, event.GetKind())
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the lock's history is %v, want %v", got, want)
	}
}

// metrics returns the daemon's metrics, by name and labels.
func (s *fixture) metrics(t *testing.T) map[string]float64 {
	t.Helper()
	code, text := s.Admin.REST(http.MethodGet, "/metrics", "")
	if code != http.StatusOK {
		t.Fatalf("/metrics gave %d: %s", code, text)
	}
	values := map[string]float64{}
	for line := range strings.Lines(text) {
		var name string
		var value float64
		if _, err := fmt.Sscan(line, &name, &value); err == nil {
			values[name] = value
		}
	}
	return values
}
