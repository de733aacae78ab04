// Package verdict says whether the run behind a lock is alive, and why.
//
// A wrong "dead" lets two runs write one state, so every doubt here counts for
// life. The package does no I/O and reads no clock.
package verdict

import (
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// SilentAfter is how long a run's heartbeats can stop before it is silent.
const SilentAfter = 20 * time.Second

// Lock is what a verdict needs to know of a lock.
type Lock struct {
	Info  backend.Info
	Kinds []pb.LockKind
	// Slots are where its parts are. They are not known of a lock that has gone.
	Slots []backend.Slot
	// Unreadable says why Info cannot be relied on.
	Unreadable string
	// Retakable and ProvesHolder are as on a backend.Lock.
	Retakable, ProvesHolder bool
	// BoundRun is the ID of the run that is proven to hold it, if one is.
	BoundRun string
	// NamedRun is the ID of the run that the backend itself names as the holder.
	NamedRun string
	// Remarks are what else the backend knows of the holder, as sentences.
	Remarks []string
	// Hold is set if tfwho took it on purpose.
	Hold *pb.Hold
	// Looks are the latest looks at the machine that its Who names.
	Looks []Look
	// LookedBy has the IDs of the runs whose witnesses have looked for its rivals.
	LookedBy []string
	// EngineSeen says that a trusted look once found it ALIVE.
	EngineSeen bool
	// Owner is the person who owns the lock. It may be left out if there are no Looks.
	Owner string
}

// Run is what a verdict needs to know of a run.
type Run struct {
	Info   *pb.RunInfo
	Status *pb.RunStatus
	Person string
	// Trusted says that its person is believed about locks with its Who.
	Trusted bool
	// Heard is when its witness last spoke.
	Heard time.Time
	// ListeningSince is when this daemon started. The time before then does not count as
	// silence.
	ListeningSince time.Time
	// Unbindable says that the run was bound to a lock already, or was shown to have lost
	// its own. A later lock that fits it is then a waiter's, and must not be bound to it.
	Unbindable bool
	// ReadAt is the stage that the run had reported when the latest successful read began.
	// A lock that is still there has therefore outlasted that stage.
	ReadAt Stage
	// Vanished says that its CI system has shown its machine to be gone, and
	// JobEvidence what that system said. Both last until it is next heard.
	Vanished    bool
	JobEvidence string
	// OtherSlots are the watched slots whose store is at another endpoint than the run's.
	// InUnwatchedStore says that this is so of every slot that the run could lock.
	OtherSlots       []backend.Slot
	InUnwatchedStore bool
	// HeardPromptly says that the daemon answered within 2 s of the run's start. It is
	// kept apart from Status, since a later status from the run's journal may lack it.
	HeardPromptly bool
	// ReadWithoutGap says that the daemon kept reading the state, from the run's start
	// until a lock showed that could be the run's.
	ReadWithoutGap bool
	// CanLook says that its witness is connected, and can be asked for a look.
	CanLook bool
}

// Stage is how much of a run has ended. The numbers are stored format.
type Stage int

// The stages, in the order in which a run passes them.
const (
	NotEnded Stage = iota
	EngineGone
	NothingLeft
)

// Stage returns the stage that the run last reported, unless it has vanished.
func (r Run) Stage() Stage {
	switch {
	case r.Vanished:
		return NothingLeft
	case r.Status.GetProcess() != pb.ProcessState_PROCESS_STATE_EXITED:
		return NotEnded
	case r.Status.GetNothingLeft():
		return NothingLeft
	default:
		return EngineGone
	}
}

// Queued reports whether it waits for its turn, with no engine started.
func (r Run) Queued() bool { return r.Status.GetProcess() == pb.ProcessState_PROCESS_STATE_QUEUED }

// Running reports whether its process existed at its last report.
func (r Run) Running() bool { return r.Stage() == NotEnded && !r.Queued() }

// Locking reports whether it takes any lock.
func (r Run) Locking() bool { return len(r.Info.GetLockKinds()) > 0 }

// OperationApply is the Operation of an apply or a destroy.
const OperationApply = "OperationTypeApply"

// Applies reports whether its command is one that changes resources.
func (r Run) Applies() bool { return r.Info.GetOperation() == OperationApply }

// Holding reports whether its output last showed work that needs the lock.
func (r Run) Holding() bool { return r.Locking() && r.Status.GetHolding() }

// Idle reports whether it waits for a person: at a prompt, or suspended.
func (r Run) Idle() bool {
	return r.Status.GetProcess() == pb.ProcessState_PROCESS_STATE_SUSPENDED ||
		r.Running() && r.Status.GetPhase() == pb.Phase_PHASE_PROMPT
}

// Silent reports whether its heartbeats stopped before it had wholly ended.
func (r Run) Silent(now time.Time) bool { return r.Stage() != NothingLeft && r.Unheard(now) }

// Unheard reports whether the daemon has listened for SilentAfter without hearing it.
func (r Run) Unheard(now time.Time) bool {
	return now.Sub(r.Heard) > SilentAfter && now.Sub(r.ListeningSince) > SilentAfter
}
