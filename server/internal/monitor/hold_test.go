package monitor

import (
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
)

// runWithoutLock plays a whole run that takes no lock, and returns what it was told.
func (s *fixture) runWithoutLock(rootTakesNone bool) *pb.Outlook {
	w := s.witness(s.ana, apply, running, func(w *witness) {
		w.info.LockKinds, w.info.Stores, w.info.RootTakesNoLock = nil, nil, rootTakesNone
	})
	w.change(func(status *pb.RunStatus) {
		status.Process, status.ExitCode, status.NothingLeft = pb.ProcessState_PROCESS_STATE_EXITED, new(int32(0)), true
	})
	w.disconnect()
	return w.outlook
}

func TestARootThatTakesNoLockIsRemembered(t *testing.T) {
	play(t, standard, func(s *fixture) {
		blocksNothing := func() bool { return strings.Contains(strings.Join(s.seen().GetEvidence(), " "), "blocks nothing") }
		s.runWithoutLock(false)
		hold, err := s.hold(network, nil)
		rig.Must(t, err)
		if blocksNothing() {
			t.Error("one run's -lock=false was taken for its root's way")
		}
		if told := s.runWithoutLock(true); told.GetLock().GetName() != hold.GetName() || !blocksNothing() {
			t.Errorf("a run that goes past a hold hears %v, and the hold is %v", told, s.seen())
		}
		s.released(s.unlock(s.ben, hold))
		s.wait(time.Hour)
		s.restart()
		s.runWithoutLock(false)
		s.refused(pb.ErrorReason_ERROR_REASON_UNSUPPORTED)(s.hold(network, nil))
	})
}

func TestARootThatTurnsLockingOnCanBeHeld(t *testing.T) {
	for name, learn := range map[string]func(*fixture){
		"its folder":    func(s *fixture) { s.list("", rootWith(network, inBucket)) },
		"a wrapped run": func(s *fixture) { s.witness(s.ana, apply, running).finish() },
		"a lock": func(s *fixture) {
			s.lock("raj@x1", apply)
			s.seen()
			s.backend.Remove(network)
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				s.list("", rootWith(network))
				s.refused(pb.ErrorReason_ERROR_REASON_UNSUPPORTED)(s.hold(network, nil))
				learn(s)
				_, err := s.hold(network, nil)
				rig.Must(t, err)
			})
		})
	}
}

func TestAHoldSaysThatItsStateIsNotWritten(t *testing.T) {
	play(t, standard, func(s *fixture) {
		const dev, typo, other = network + "-dev", network + "-dve", memory.Prefix + "other"
		s.backend.Create(dev)
		hold := func(root, state string, fromVariable bool) (*pb.Lock, error) {
			return s.hold(state, &pb.Root{
				State: state, LockKinds: []pb.LockKind{inBucket}, Workspaces: []string{root, root + "-*"}, WorkspaceFromVariable: fromVariable,
			})
		}
		if _, err := hold(network, typo, true); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NOT_FOUND || !strings.Contains(fault.Message(err), dev) {
			t.Errorf("a mistyped TF_WORKSPACE got %v", err)
		}
		if lock, err := hold(network, dev, true); err != nil || lock.GetHold().GetWarning() != "" {
			t.Errorf("a workspace that exists got %v, %v", lock, err)
		}
		if lock, err := hold(network, typo, false); err != nil || !strings.Contains(lock.GetHold().GetWarning(), dev) {
			t.Errorf("a selected workspace got %v, %v", lock, err)
		}
		if lock, err := hold(other, other+"-dev", true); err != nil || !strings.Contains(lock.GetHold().GetWarning(), "Nothing has written") {
			t.Errorf("a new root's first workspace got %v, %v", lock, err)
		}
	})
}
