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

// recoverAfter leaves a recovery for a lock that is ending, unless its holder
// unlocked it or is known to have lost nothing. It reports whether one is open.
func (l *Tracker) recoverAfter(k *lock, end *pb.LockEnd, now time.Time) (needed bool) {
	_, operation := l.whoAndOperation(k)
	removed := end.GetReleased() || end.GetForced() || plain.RunEnded(k.verdict)
	if end.GetUnwatched() || k.Hold != nil || operation != "" && operation != verdict.OperationApply {
		return false
	}
	accountedFor := !removed
	for _, r := range l.runs {
		held := verdict.CouldHaveHeld(k.Lock, r.Run)
		if !held && (r.Status.GetBlocked() || !verdict.MayOwn(k.Lock, r.Run, now)) {
			continue
		}
		if r.Applies() && r.Running() && r.Silent(now) && (removed || !r.lookedFinished()) {
			l.noteUnseenEnd(r, now)
		}
		if i := l.recoveryOf(r.Info.GetId()); i >= 0 && cmp.Or(l.recoveries[i].GetLock(), k.name) == k.name {
			l.recoveries[i] = proto.CloneOf(l.recoveries[i])
			l.recoveries[i].Lock, l.recoveries[i].LockId = k.name, k.Info.ID
			needed = true
		}
		accountedFor = accountedFor || held || needed
	}
	if !accountedFor {
		l.noteUnreported(k, now)
	}
	return needed || !accountedFor
}

// noteUnreported leaves a recovery that has only what the lock says of its run.
func (l *Tracker) noteUnreported(k *lock, now time.Time) {
	info := &pb.RunInfo{Id: fmt.Sprintf("%016x", l.env.Random()), State: l.state, Who: k.Info.Who, Operation: k.Info.Operation, LockKinds: k.Kinds}
	for _, slot := range k.Slots {
		if fingerprints := l.sources[slot].Fingerprints; len(fingerprints) > 0 {
			info.Stores = append(info.Stores, &pb.Store{Kind: slot.Kind, Fingerprint: fingerprints[0]})
		}
	}
	status := &pb.RunStatus{StartTime: stamp(cmp.Or(k.Info.Created, k.taken)), StateMayBeIncomplete: true}
	recovery := &pb.Recovery{
		Run: &pb.Run{Info: info, Status: status, Person: l.owner(k)}, CreateTime: timestamppb.New(now),
		Lock: k.name, LockId: k.Info.ID, EndUnseen: true, Unreported: true,
	}
	l.recoveries = append(l.recoveries, recovery)
	l.logRecovery(recovery, now)
}

// standsFor reports whether a recovery was made from a lock that turns out to fit the run.
func (l *Tracker) standsFor(recovery *pb.Recovery, r *run) bool {
	p, found := l.pastNamed(recovery.GetLock())
	return recovery.GetUnreported() && found && r.Trusted && verdict.Fits(p.facts(), r.Run)
}

// mayBeCutShort reports whether an apply fell silent with work possibly ahead of it.
func (r *run) mayBeCutShort(now time.Time) bool {
	return r.Applies() && r.Running() && r.Silent(now) && !r.Status.GetBlocked() && !r.lookedFinished()
}

// lookedFinished reports whether the run had printed its result. A container can
// be gone before the report of the exit that follows has left it.
func (r *run) lookedFinished() bool {
	return r.Status.GetPhase() == pb.Phase_PHASE_FINISHING && r.Status.GetResources().GetInFlightCount() == 0
}

// noteSilentApplies covers locks that go before their run is silent, as they do
// with a connection, and applies that have no lock to be seen.
func (l *Tracker) noteSilentApplies(now time.Time) {
	for _, r := range l.runs {
		if r.recoveryNoted || !r.mayBeCutShort(now) || l.speaksForALock(r, now) {
			continue
		}
		lockGone := r.Locking() && l.watches(r) && !l.unread(r)
		if lockGone || now.Sub(r.Heard) > unlockedSilence && now.Sub(r.ListeningSince) > unlockedSilence {
			l.noteUnseenEnd(r, now)
		}
	}
}

func (l *Tracker) noteUnseenEnd(r *run, now time.Time) {
	r.endUnseen = r.endUnseen || !r.recoveryNoted
	l.noteRecovery(r, now)
	l.changed()
}

// reviseUnseenEnd is for a run that was given up and has been heard again. Its own
// reports decide from here on. Before is the status that it was given up with.
func (l *Tracker) reviseUnseenEnd(r *run, before *pb.RunStatus, now time.Time) {
	r.endUnseen = false
	l.changed()
	i := l.recoveryOf(r.Info.GetId())
	switch {
	case r.Stage() != verdict.NotEnded && r.MayBeIncomplete():
		// Whoever acknowledged it has not dealt with work that was not known then.
		r.recoveryNoted = i >= 0 || proto.Equal(before.GetResources(), r.Status.GetResources())
		l.noteRecovery(r, now)
	case r.Running() && r.eviction != "" && i >= 0:
		// It is about to be killed.
		r.endUnseen = true
	default:
		r.recoveryNoted = false
		if i >= 0 {
			l.recoveries = slices.Delete(l.recoveries, i, i+1)
		}
	}
}
