package verdict

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// lockDeadline is how long after its start an engine is assumed to have tried its lock.
// Without it, a run that fell silent before printing anything would count as a possible
// owner of every later lock.
const lockDeadline = time.Hour

// Fits reports whether the lock's fields are those that the run would have
// written, with Created between its start and its first holding line. All
// three times are on the run's own clock. A fit is only probable: see Binds.
func Fits(lock Lock, run Run) bool {
	return run.Status.GetFirstHoldingTime() != nil && FitsSoFar(lock, run)
}

// FitsSoFar is Fits for a run that may not have printed a holding line yet.
func FitsSoFar(lock Lock, run Run) bool {
	start, firstHolding := run.Status.GetStartTime(), run.Status.GetFirstHoldingTime()
	if lock.Unreadable != "" || start == nil {
		return false
	}
	for _, kind := range lock.Kinds {
		if !takesLockIn(lock, run, kind) {
			return false
		}
	}
	return lock.Info.Who == run.Info.GetWho() && lock.Info.Operation == run.Info.GetOperation() &&
		!lock.Info.Created.Before(start.AsTime()) && (firstHolding == nil || !lock.Info.Created.After(firstHolding.AsTime()))
}

// takesLockIn reports whether the run takes locks of this kind in the store where the lock has one.
func takesLockIn(lock Lock, run Run, kind pb.LockKind) bool {
	return slices.Contains(run.Info.GetLockKinds(), kind) && (len(lock.Slots) == 0 ||
		slices.ContainsFunc(lock.Slots, func(slot backend.Slot) bool { return slot.Kind == kind && !slices.Contains(run.OtherSlots, slot) }))
}

// Binds reports whether the lock is the run's, given proof that the run was
// holding when the lock was read: its witness confirmed holding before and
// after the read, or it DiedHolding before it.
//
// Others are the state's other locks, past ones included. If one of those was
// or could have been the run's own, this one may be a waiter's that took over.
// That holds for one that was bound to another run too, or a single wrong
// binding could lead to a second.
func Binds(lock Lock, run Run, others []Lock) bool {
	return lock.BoundRun == "" && run.Trusted && !run.Unbindable && Fits(lock, run) &&
		!slices.ContainsFunc(others, func(other Lock) bool { return other.BoundRun == run.Info.GetId() || Fits(other, run) })
}

// Names reports whether the backend itself shows that the lock is the run's.
func Names(lock Lock, run Run) bool {
	return lock.NamedRun == run.Info.GetId() && run.Trusted && Blocks(lock, run)
}

// CouldHaveHeld reports whether the lock was bound to the run, or fits it and
// was bound to no other.
func CouldHaveHeld(lock Lock, run Run) bool {
	return lock.BoundRun == run.Info.GetId() || lock.BoundRun == "" && Fits(lock, run)
}

// DiedHolding reports whether a signal killed the engine itself while it held
// its lock, which it therefore never released.
func DiedHolding(run Run) bool {
	return run.Stage() != NotEnded && run.Holding() && run.Status.GetExitSignal() != 0 && run.Status.GetEngineVerified()
}

// Blocks reports whether the lock is of a kind, and in a store, that the run would wait for.
func Blocks(lock Lock, run Run) bool {
	return slices.ContainsFunc(lock.Kinds, func(kind pb.LockKind) bool { return takesLockIn(lock, run, kind) })
}

// mayBlock is Blocks, but allows that an endpoint which the daemon does not know
// is another way to the lock's store.
func mayBlock(lock Lock, run Run) bool {
	if !run.InUnwatchedStore {
		return Blocks(lock, run)
	}
	return slices.ContainsFunc(lock.Kinds, func(kind pb.LockKind) bool { return slices.Contains(run.Info.GetLockKinds(), kind) })
}

// MayOwn reports whether the run cannot be ruled out as the lock's holder. It
// needs no trust, since a lie here can only keep a lock from being released.
func MayOwn(lock Lock, run Run, now time.Time) bool {
	if lock.BoundRun == run.Info.GetId() {
		return true
	}
	if run.Queued() || !mayBlock(lock, run) || lock.Hold != nil || lock.NamedRun != "" && lock.BoundRun != "" {
		return false
	}
	heardAlive := run.Running() && !run.Silent(now)
	// A run that is holding counts even if the fields differ: its Who may be spelled
	// unexpectedly, or its clock may have been set since it started.
	if heardAlive && run.Holding() && !run.Unbindable {
		return true
	}
	if lock.Unreadable != "" {
		return heardAlive || lock.NamedRun == run.Info.GetId() || run.Holding() && !run.Unbindable
	}
	start := run.Status.GetStartTime()
	if start == nil || lock.Info.Who != run.Info.GetWho() || !mayWrite(run, lock.Info.Operation) || lock.Info.Created.Before(start.AsTime()) {
		return false
	}
	// A lock that the run took again was created after its first holding line.
	if run.Running() && lock.Retakable {
		return true
	}
	if firstHolding := run.Status.GetFirstHoldingTime(); firstHolding != nil {
		return !lock.Info.Created.After(firstHolding.AsTime())
	}
	return heardAlive || lock.Info.Created.Sub(start.AsTime()) <= lockDeadline
}

// mayWrite reports whether the run could put operation in a lock. Any command
// takes a short "init" lock when its state does not exist yet.
func mayWrite(run Run, operation string) bool {
	return run.Info.GetOperation() == "" || run.Info.GetOperation() == operation || operation == "init"
}
