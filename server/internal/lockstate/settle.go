package lockstate

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// keepSilentRun is how long a run that never said goodbye is remembered, if it
// has no lock to speak for.
const keepSilentRun = 7 * 24 * time.Hour

// Settle draws the consequences of what is known and of the time. Every input
// ends with it; call it each second too, since silence sends no message.
func (l *Tracker) Settle(now time.Time) {
	l.bindNamed()
	for _, k := range l.locks {
		l.excuseKnownProcesses(k, now)
		finding := l.judge(k, now)
		inTransition := finding.AwaitingRead && finding.Verdict == pb.Verdict_VERDICT_UNKNOWN
		if finding.Verdict != k.verdict && !inTransition {
			was := k.verdict
			k.verdict, k.verdictTime = finding.Verdict, now
			l.record(k, pb.EventKind_EVENT_KIND_VERDICT_CHANGED, Actor{}, "", "It was "+plain.Name(was)+".", now)
			if plain.RunEnded(was) && !plain.RunEnded(k.verdict) && k.releasing == nil {
				// An approver would be answering on evidence that no longer stands.
				l.voidRequest(k, "The evidence that its run has ended no longer stands.", now)
			}
		}
		l.lapseRequests(k, now)
		switch request := k.request; {
		case request == nil || k.releasing != nil:
		case l.unreleasable(k) != "":
			l.voidRequest(k, "tfwho cannot release the lock.", now)
		case !request.GetOverride() && l.heardSince(k, request.GetCreateTime().AsTime(), now):
			l.voidRequest(k, "A run that may own the lock was heard from.", now)
		case !request.GetOverride() && finding.Verdict == pb.Verdict_VERDICT_ALIVE && finding.Run == nil:
			l.voidRequest(k, "An engine that may own the lock was found running.", now)
		}
	}
	l.noteSilentApplies(now)
	count := len(l.runs)
	l.runs = slices.DeleteFunc(l.runs, func(r *run) bool { return l.done(r, now) })
	if len(l.runs) != count {
		l.changed()
	}
	l.endViews(now)
	l.passTurn(now)
	l.forgetHold(now)
	l.forgetLocking(now)
	l.forgetPast(now)
}

// CalmUntil returns a time before which Settle has nothing to do, unless
// Revision changes. It is zero except for healthy runs that nobody waits on.
func (l *Tracker) CalmUntil() time.Time {
	restless := func(r *run) bool { return !r.Running() || r.disconnected }
	timed := func(k *lock) bool {
		return k.request != nil || k.Hold != nil || len(k.Looks) > 0 || k.verdict != pb.Verdict_VERDICT_ALIVE
	}
	if len(l.runs) == 0 || l.unsaved.Record || slices.ContainsFunc(l.runs, restless) || slices.ContainsFunc(l.locks, timed) {
		return time.Time{}
	}
	return slices.MinFunc(l.runs, func(a, b *run) int { return a.Heard.Compare(b.Heard) }).Heard.Add(verdict.SilentAfter)
}

// heardSince reports whether a run that may own the lock has spoken as a living one since then.
func (l *Tracker) heardSince(k *lock, then, now time.Time) bool {
	return slices.ContainsFunc(l.runs, func(r *run) bool {
		return r.Running() && !r.Heard.Before(then) && verdict.MayOwn(k.Lock, r.Run, now)
	})
}

// done reports whether the run can be forgotten.
func (l *Tracker) done(r *run, now time.Time) bool {
	switch {
	case !r.Unheard(now) && (!r.disconnected || r.Stage() != verdict.NothingLeft):
		return false
	case r.Running() && now.Sub(r.Heard) < keepSilentRun:
		return false
	}
	return !l.unread(r) && !l.speaksForALock(r, now)
}

func (l *Tracker) speaksForALock(r *run, now time.Time) bool {
	return slices.ContainsFunc(l.locks, func(k *lock) bool { return verdict.MayOwn(k.Lock, r.Run, now) })
}

// dropOneSilentRun makes room for a run that is heard.
func (l *Tracker) dropOneSilentRun(now time.Time) bool {
	i := slices.IndexFunc(l.runs, func(r *run) bool {
		return now.Sub(r.Heard) > verdict.SilentAfter && r.disconnectedOrSilent(now) && !l.speaksForALock(r, now)
	})
	if i >= 0 {
		if l.runs[i].mayBeCutShort(now) {
			l.noteUnseenEnd(l.runs[i], now)
		}
		l.runs = slices.Delete(l.runs, i, i+1)
	}
	return i >= 0
}

func (r *run) disconnectedOrSilent(now time.Time) bool { return r.disconnected || r.Silent(now) }
