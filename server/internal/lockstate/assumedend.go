package lockstate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// This file gives a recovery to an apply that nobody saw end. While its lock is
// there, no other apply can make duplicates, so the recovery comes when that goes.

// unlockedSilence is how long an apply may be silent where no lock shows whether
// it is still at work: on a state that is not watched, or with locking off.
const unlockedSilence = 5 * time.Minute

// recoveryAfter leaves a recovery for a lock that is ending, unless its holder
// unlocked it or is known to have lost nothing. It reports whether one is open.
func (t *Tracker) recoveryAfter(l *lock, end *pb.LockEnd, now time.Time) (needed bool) {
	_, operation := t.whoAndOperation(l)
	removed := end.GetReleased() || end.GetForced() || plain.RunEnded(l.verdict)
	if end.GetUnwatched() || l.Hold != nil || operation != "" && operation != verdict.OperationApply {
		return false
	}
	accountedFor := !removed
	for _, r := range t.runs {
		held := verdict.CouldHaveHeld(l.Lock, r.Run)
		if !held && (r.Status.GetBlocked() || !verdict.MayOwn(l.Lock, r.Run, now)) {
			continue
		}
		if r.Applies() && r.Running() && r.Silent(now) && (removed || !r.printedResult()) {
			t.assumeEnded(r, now)
		}
		if i := t.recoveryOf(r.Info.GetId()); i >= 0 && cmp.Or(t.recoveries[i].GetLock(), l.name) == l.name {
			t.recoveries[i] = proto.CloneOf(t.recoveries[i])
			t.recoveries[i].Lock, t.recoveries[i].LockId = l.name, l.Info.ID
			needed = true
		}
		accountedFor = accountedFor || held || needed
	}
	if !accountedFor {
		t.noteUnreported(l, now)
	}
	return needed || !accountedFor
}

// noteUnreported leaves a recovery that has only what the lock says of its run.
func (t *Tracker) noteUnreported(l *lock, now time.Time) {
	info := &pb.RunInfo{Id: fmt.Sprintf("%016x", t.env.Random()), State: t.state, Who: l.Info.Who, Operation: l.Info.Operation, LockKinds: l.Kinds}
	for _, slot := range l.Slots {
		if fingerprints := t.sources[slot].Fingerprints; len(fingerprints) > 0 {
			info.Stores = append(info.Stores, &pb.Store{Kind: slot.Kind, Fingerprint: fingerprints[0]})
		}
	}
	status := &pb.RunStatus{StartTime: stamp(cmp.Or(l.Info.Created, l.taken)), StateMayBeIncomplete: true}
	recovery := &pb.Recovery{
		Run: &pb.Run{Info: info, Status: status, Person: t.owner(l)}, CreateTime: timestamppb.New(now),
		Lock: l.name, LockId: l.Info.ID, EndUnseen: true, Unreported: true,
	}
	t.recoveries = append(t.recoveries, recovery)
	t.logRecovery(recovery, now)
}

// madeFromLockOf reports whether a recovery was made from a lock that turns out to fit the run.
func (t *Tracker) madeFromLockOf(recovery *pb.Recovery, r *run) bool {
	p, found := t.goneNamed(recovery.GetLock())
	return recovery.GetUnreported() && found && r.Trusted && verdict.Fits(p.facts(), r.Run)
}

// silentMidApply reports whether an apply fell silent with work possibly ahead of it.
func (r *run) silentMidApply(now time.Time) bool {
	return r.Applies() && r.Running() && r.Silent(now) && !r.Status.GetBlocked() && !r.printedResult()
}

// printedResult reports whether the run had printed its result. A container can
// be gone before the report of the exit that follows has left it.
func (r *run) printedResult() bool {
	return r.Status.GetPhase() == pb.Phase_PHASE_FINISHING && r.Status.GetResources().GetInFlightCount() == 0
}

// noteSilentApplies covers locks that go before their run is silent, as they do
// with a connection, and applies that have no lock to be seen.
func (t *Tracker) noteSilentApplies(now time.Time) {
	for _, r := range t.runs {
		if r.recoveryNoted || !r.silentMidApply(now) || t.mayOwnALock(r, now) {
			continue
		}
		lockGone := r.Locking() && t.watches(r) && !t.needsRead(r)
		if lockGone || now.Sub(r.Heard) > unlockedSilence && now.Sub(r.ListeningSince) > unlockedSilence {
			t.assumeEnded(r, now)
		}
	}
}

func (t *Tracker) assumeEnded(r *run, now time.Time) {
	r.endAssumed = r.endAssumed || !r.recoveryNoted
	t.noteRecovery(r, now)
	t.changed()
}

// reviseAssumedEnd is for a run that was given up and has been heard again. Its own
// reports decide from here on. Before is the status that it was given up with.
func (t *Tracker) reviseAssumedEnd(r *run, before *pb.RunStatus, now time.Time) {
	r.endAssumed = false
	t.changed()
	i := t.recoveryOf(r.Info.GetId())
	switch {
	case r.Stage() != verdict.NotEnded && r.MayBeIncomplete():
		// Whoever acknowledged it has not dealt with work that was not known then.
		r.recoveryNoted = i >= 0 || proto.Equal(before.GetResources(), r.Status.GetResources())
		t.noteRecovery(r, now)
	case r.Running() && r.killReason != "" && i >= 0:
		// It is about to be killed.
		r.endAssumed = true
	default:
		r.recoveryNoted = false
		if i >= 0 {
			t.recoveries = slices.Delete(t.recoveries, i, i+1)
		}
	}
}
