package phase

import (
	"syscall"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Exit is how a process ended, as far as that is known.
type Exit struct {
	// Code is set if it exited by itself, and Signal if it was killed.
	Code   *int32
	Signal int32
}

// ExitOf reads a status that the system gave.
func ExitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Signal: int32(status.Signal())}
	}
	return Exit{Code: new(int32(status.ExitStatus()))}
}

// completed reports whether the run succeeded. The status alone could be a
// launcher's, and the last line alone could be someone else's text.
func (t *Tracker) completed(exit Exit) bool {
	return exit.Code != nil && *exit.Code == 0 && (t.seen[Ended] || t.doubt.ended)
}

// orderly reports whether the engine ended by its own choice, so that it has
// unlocked or has said that it could not.
func (t *Tracker) orderly(exit Exit) bool {
	switch {
	case t.completed(exit):
		return true
	case exit.Signal != 0 || t.seen[Aborted]:
		return false
	case exit.Code != nil && *exit.Code <= 1:
		return true
	default:
		// Status 2 is a plan with changes, but also a crash or Ctrl-\.
		return !t.rules.Applies && t.phase == pb.Phase_PHASE_FINISHING
	}
}

// MayHaveLeftLock reports whether a run that ended so can have left its lock.
func (t *Tracker) MayHaveLeftLock(exit Exit) bool { return !t.orderly(exit) || t.seen[UnlockError] }

// MayBeIncomplete reports whether a run that ended so can have changed
// resources without saving that in the state.
func (t *Tracker) MayBeIncomplete(exit Exit) bool {
	if t.saved || t.completed(exit) || !t.seen[Started] && !t.doubt.started && !t.mayWorkUnseen() {
		return false
	}
	return !t.orderly(exit) || t.seen[SaveError] || t.seen[ProviderLost]
}

// mayWorkUnseen reports whether an apply can have begun to change resources
// without a line about them having been read.
func (t *Tracker) mayWorkUnseen() bool {
	switch {
	case !t.rules.Applies || t.seen[LockError] || t.Blocked() && t.rules.Plans:
		return false
	case t.seen[Gap]:
		return true
	case !t.rules.Concise || t.seen[NothingToApply] && !t.seen[Approval]:
		return false
	default:
		return !t.rules.Plans || t.seen[Planned] && t.rules.AutoApproves || t.seen[Approval] && t.last != Approval
	}
}
