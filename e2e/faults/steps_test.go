package faults

import (
	"net/http"
	"slices"
	"testing"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/scripted"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// step is a point in a release, named by the call to S3 that is under way.
type step struct {
	name, method      string
	audited, answered bool
	// late says that the call reaches S3 after the daemon is back.
	late bool
}

var steps = []step{
	{name: "first-read", method: http.MethodGet},
	{name: "read-after-audit", method: http.MethodGet, audited: true},
	{name: "delete-lost", method: http.MethodDelete, audited: true},
	{name: "delete-late", method: http.MethodDelete, audited: true, late: true},
	{name: "delete-unanswered", method: http.MethodDelete, audited: true, answered: true},
}

// killAt has the admin release lock, and kills the daemon at a step of that.
// It returns the call that is held there.
func (s *fixture) killAt(t *testing.T, at step, key string, lock *pb.Lock) (*scripted.Gate, scripted.Call) {
	t.Helper()
	g := s.bucket.HoldCalls(t, key)
	outcome := make(chan error, 1)
	go func() {
		_, err := unlock(t, s.Admin, lock)
		outcome <- err
	}()
	for {
		c := g.Next(t)
		audited := len(s.history(t, lock.GetId(), started)) > 0
		if c.Method == http.MethodDelete && !audited {
			t.Fatal("the delete was sent before its audit record was stored")
		}
		if c.Method != at.method || c.Answered != at.answered || audited != at.audited {
			c.Pass()
			continue
		}
		s.KillDaemon()
		s.bucket.PassCalls()
		if <-outcome == nil {
			t.Fatal("the release was acknowledged before it was done")
		}
		if !at.late {
			c.Lose()
		}
		return g, c
	}
}

func TestKillAtEachStepOfARelease(t *testing.T) {
	t.Parallel()
	for _, at := range steps {
		t.Run(at.name, func(t *testing.T) {
			const key = "app"
			s := newFixture(t)
			lock := s.deadRun(t, key)
			g, held := s.killAt(t, at, key, lock)
			s.comeBack()
			if at.answered {
				s.await(t, key, "gone", isGone)
				s.wantReleaseHistory(t, lock, started, released)
				return
			}

			// The decision is not reused, and the death is not forgotten.
			s.await(t, key, "still DEAD", isDead)
			var past []pb.EventKind
			if at.audited {
				past = []pb.EventKind{started, failed}
			}
			s.wantReleaseHistory(t, lock, past...)
			if at.late {
				g.Deliver(t, held)
				s.await(t, key, "gone", isGone)
				return
			}
			s.release(t, key, lock)
			s.wantReleaseHistory(t, lock, append(past, started, released)...)
		})
	}
}

func TestKillDuringAReleaseSparesTheSuccessor(t *testing.T) {
	t.Parallel()
	for _, at := range steps {
		t.Run(at.name, func(t *testing.T) {
			const key = "app"
			s := newFixture(t)
			lock := s.deadRun(t, key)
			g, held := s.killAt(t, at, key, lock)
			s.bucket.Unlock(t, key)
			next := scripted.NewLock()
			s.bucket.Lock(t, key, next)
			successor := scripted.StartWitness(t.Context(), s.Admin.Conn, scripted.Holding(s.S3, key, next))
			s.comeBack()
			s.await(t, key, "the successor's", func(lock *pb.Lock) bool {
				return lock.GetId() == next.ID && lock.GetBound() && lock.GetVerdict() == pb.Verdict_VERDICT_ALIVE
			})
			if at.late {
				g.Deliver(t, held)
			}

			if _, err := unlock(t, s.Admin, lock); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_LOCK_GONE {
				t.Errorf("repeating the release gave %v, want LOCK_GONE", err)
			}
			if s.bucket.Holder(key) != next.ID || slices.Contains(s.bucket.RemovedByDaemon(), next.ID) {
				t.Error("the successor's lock was removed")
			}
			if successor.ToldToStop() {
				t.Error("the successor was told to stop")
			}
		})
	}
}
