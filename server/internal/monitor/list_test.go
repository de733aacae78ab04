package monitor

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/source/poll"
	"github.com/tfwho/tfwho/server/internal/wait"
)

const (
	inBucket = pb.LockKind_LOCK_KIND_S3_FILE
	inTable  = pb.LockKind_LOCK_KIND_DYNAMODB
)

func (s *fixture) list(ref string, root *pb.Root) *pb.ListLocksResponse {
	return s.monitor.List(s.t.Context(), s.ana.Person, &pb.ListLocksRequest{Ref: ref, Root: root})
}

func (s *fixture) wantIDs(what string, locks []*pb.Lock, want ...string) {
	s.t.Helper()
	var got []string
	for _, lock := range locks {
		got = append(got, lock.GetId())
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (s *fixture) hold(state string, root *pb.Root) (*pb.Lock, error) {
	return s.monitor.Hold(s.t.Context(), s.ben, &pb.HoldStateRequest{State: state, Root: root, Reason: "migration", Duration: durationpb.New(time.Hour)})
}

func rootWith(state string, kinds ...pb.LockKind) *pb.Root {
	return &pb.Root{State: state, LockKinds: kinds}
}

func TestALockIsFoundByWhatPeopleCallIt(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		put := func(key, id string) {
			s.backend.Put(memory.Prefix+key, backend.Info{ID: id, Who: "raj@x1", Path: "bucket/" + key, Created: time.Now()}.Payload())
		}
		put("dev/app", "aaaa1111")
		s.wantIDs("a Path, before any poll", s.list("bucket/dev/app", nil).GetLocks(), "aaaa1111")
		put("dev/db", "aaaa2222")
		s.wantIDs("a word that a lock since the last poll fits too", s.list("dev", nil).GetLocks(), "aaaa1111", "aaaa2222")
		s.wantIDs("the start of an ID", s.list("AAAA2", nil).GetLocks(), "aaaa2222")

		folder := s.list(memory.Prefix+"dev", nil)
		s.wantIDs("a folder's URL", folder.GetLocks())
		s.wantIDs("similar to a folder's URL", folder.GetResolution().GetSimilar(), "aaaa1111", "aaaa2222")

		root := rootWith(memory.Prefix+"app", inBucket)
		root.Workspaces = []string{root.GetState(), memory.Prefix + "*/app"}
		s.wantIDs("another workspace", s.list(root.GetState(), root).GetResolution().GetRelated(), "aaaa1111")

		put("dev/app", "bbbb3333")
		s.wait(10 * time.Second)
		for _, ref := range []string{"aaaa1111", "aaaa1"} {
			old := s.list(ref, nil)
			s.wantIDs("an ID that has gone", old.GetLocks())
			s.wantIDs("its lock", old.GetResolution().GetGone(), "aaaa1111")
			s.wantIDs("its successor", old.GetResolution().GetRelated(), "bbbb3333")
		}
	})
}

// hanging answers no listing while it hangs.
type hanging struct {
	memory.Backend
	hangs atomic.Bool
}

func (h *hanging) List(ctx context.Context) (map[string]backend.Version, error) {
	for h.hangs.Load() {
		if !wait.For(ctx, time.Second, nil) {
			return nil, ctx.Err()
		}
	}
	return h.Backend.List(ctx)
}

func TestASourceThatHangsIsStaleWithinTwentySeconds(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		source := &hanging{}
		s.sources[0].Backend = source
		s.restart()
		source.hangs.Store(true)
		began := time.Now()
		<-s.monitor.Changed()
		list := s.list("", nil)
		if age := list.GetTime().AsTime().Sub(list.GetReadTime().AsTime()); !list.GetSources()[0].GetStale() || age != time.Since(began) || age >= 20*time.Second {
			t.Errorf("after %v the list is %v", time.Since(began), list)
		}
		source.hangs.Store(false)
		if <-s.monitor.Changed(); s.monitor.Sources()[0].GetStale() {
			t.Error("it is still stale after it has answered")
		}
	})
}

func TestHalfALockIsNotReleased(t *testing.T) {
	play(t, release.Rules{AutoRelease: true}, func(s *fixture) {
		const plan = "OperationTypePlan"
		w := s.witness(s.ana, plan, pb.ProcessState_PROCESS_STATE_RUNNING, func(w *witness) {
			w.info.LockKinds = append(w.info.LockKinds, inTable)
			w.info.Stores = append(w.info.Stores, &pb.Store{Kind: inTable})
		})
		info := s.lock(w.info.GetWho(), plan)
		w.showHolding()
		w.die(true)
		s.wait(time.Minute)
		lock := s.want(pb.Verdict_VERDICT_DEAD)
		if !strings.Contains(lock.GetNextStep(), "DynamoDB") || len(lock.GetActions()) > 0 {
			t.Errorf("the lock is %v", lock)
		}
		s.refused(pb.ErrorReason_ERROR_REASON_UNSUPPORTED)(s.unlock(s.ana, lock))

		table := &memory.Backend{StoredAs: inTable}
		table.Put(network, info.Payload())
		s.sources = append(s.sources, poll.Source{Name: "table", Backend: table, Interval: 10 * time.Second})
		s.restart()
		s.released(s.unlock(s.ana, lock))
		if left, _ := table.List(t.Context()); len(left) > 0 || s.list(network, nil).GetUnwatched() {
			t.Errorf("with the table watched, the release left %v", left)
		}
	})
}

func TestAFolderTellsOfAnUnwrappedLocksOtherHalf(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		s.lock("raj@x1", apply)
		lock := s.seen()
		s.requested(s.unlock(s.ben, lock))
		s.list(lock.GetId(), rootWith(network, inBucket, inTable))
		s.refused(pb.ErrorReason_ERROR_REASON_UNSUPPORTED)(s.approve(s.raj, lock))
		s.wantHistory("unlock requested", "request voided")

		// The root has stopped using its table.
		s.list("", rootWith(network, inBucket))
		s.requested(s.unlock(s.ben, lock))
	})
}

func TestAStateThatLocksElsewhereIsNeitherFreeNorHeld(t *testing.T) {
	for _, kinds := range [][2]pb.LockKind{{inBucket, inTable}, {inTable, inBucket}} {
		play(t, release.Rules{}, func(s *fixture) {
			watched, used := kinds[0], kinds[1]
			s.monitor.Close()
			s.backend.StoredAs = watched
			s.start()
			// Nothing has said yet how its runs lock.
			hold, err := s.hold(network, nil)
			rig.Must(t, err)
			w := s.witness(s.ana, apply, pb.ProcessState_PROCESS_STATE_RUNNING, func(w *witness) { w.info.LockKinds, w.info.Stores = []pb.LockKind{used}, nil })
			if w.outlook.GetBypassedLock().GetName() != hold.GetName() || !strings.Contains(strings.Join(s.seen().GetEvidence(), " "), "does not block") {
				t.Errorf("a run that goes past a hold hears %v, and the hold is %v", w.outlook, s.seen())
			}
			s.released(s.unlock(s.ben, hold))
			w.finish()
			w.disconnect()
			s.restart()

			for _, root := range []*pb.Root{nil, rootWith(network, used)} {
				s.refused(pb.ErrorReason_ERROR_REASON_UNSUPPORTED)(s.hold(network, root))
				if !s.list(network, root).GetUnwatched() || len(s.list("", root).GetUnwatchedLocks()) != 1 {
					t.Errorf("from the root %v it reads as free", root)
				}
			}
			s.refused(pb.ErrorReason_ERROR_REASON_UNSUPPORTED)(s.hold(network, rootWith(network)))
			// A run that takes both locks is blocked by either.
			_, err = s.hold(network, rootWith(network, inBucket, inTable))
			rig.Must(t, err)
		})
	}
}

func TestOnlyAStateThatExistsIsHeld(t *testing.T) {
	play(t, release.Rules{}, func(s *fixture) {
		const unborn = memory.Prefix + "unborn"
		for _, state := range []string{memory.Prefix + "net*", memory.Prefix + "netwurk", network + "/", "net*", unborn} {
			_, err := s.hold(state, rootWith(network, inBucket))
			if fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NOT_FOUND || !strings.HasSuffix(fault.Message(err), "  "+network) {
				t.Errorf("holding %s: %v", state, err)
			}
		}
		s.wantIDs("after the refusals", s.list("", nil).GetLocks())
		own, err := s.hold(unborn, rootWith(unborn, inBucket))
		rig.Must(t, err)
		s.released(s.unlock(s.ben, own))
		s.refused(pb.ErrorReason_ERROR_REASON_NOT_FOUND)(s.hold(unborn, nil))
	})
}
