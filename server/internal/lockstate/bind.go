package lockstate

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// probe asks a witness whether its run is still holding. It is sent after a read that
// began while the run was holding, so a yes proves that the run held throughout that read.
type probe struct {
	// nonces has one for each time that the probe was sent, latest last. Any of them is
	// accepted, or a slow witness would never catch up.
	nonces []uint64
	// lock names the lock that a yes binds. Empty means that the read found
	// none that could be the run's, so a yes shows that it has lost its lock.
	lock string
}

// tryBinding follows a finished read. It binds a run that died holding, and probes one
// that is holding still. before is the run as it had reported when the read began.
func (t *Tracker) tryBinding(r *run, before verdict.Run, now time.Time) {
	// A silent run whose lock has gone cannot confirm that, so it is marked without a
	// probe. Otherwise, where locks have no fields to match, it would count as a possible
	// owner of every later lock.
	if before.Holding() && before.Silent(now) && len(t.locks) == 0 && !r.Unbindable && t.watches(r) {
		r.Unbindable = true
		t.changed()
	}
	if stage := before.Stage(); stage > r.ReadAt {
		// Only the first read after a death can bind. A lock that turns up later
		// was taken later.
		if l := t.bindable(r); l != nil && r.ReadAt == verdict.NotEnded && verdict.DiedHolding(before) {
			t.bind(r, l)
		}
		r.ReadAt = stage
		t.changed()
	}
	if !before.Running() || !before.Holding() || !r.Running() || r.lockless || !t.watches(r) {
		return
	}
	if l := t.bindable(r); l != nil {
		t.sendProbe(r, l.name)
	} else if t.lacksLock(r) {
		t.sendProbe(r, "")
	}
}

func (t *Tracker) sendProbe(r *run, lockName string) {
	const remembered = 8
	var earlier []uint64
	if r.probe.lock == lockName {
		earlier = r.probe.nonces[max(0, len(r.probe.nonces)-remembered):]
	}
	r.probe = probe{nonces: append(slices.Clip(earlier), t.env.Random()|1), lock: lockName}
	t.revision++
}

func (p probe) latest() uint64 {
	if len(p.nonces) == 0 {
		return 0
	}
	return p.nonces[len(p.nonces)-1]
}

// takeProbeAnswer acts on a witness's confirmation that its run is still holding.
func (t *Tracker) takeProbeAnswer(r *run, now time.Time) {
	asked := r.probe
	r.probe = probe{}
	if asked.lock == "" {
		t.confirmLockless(r, now)
	} else if l := t.bindable(r); l != nil && l.name == asked.lock {
		t.bind(r, l)
	}
}

// bindable returns the lock that the run would be bound to, given proof of holding.
func (t *Tracker) bindable(r *run) *lock {
	for _, l := range t.locks {
		var others []verdict.Lock
		for _, p := range t.gone {
			others = append(others, p.facts())
		}
		for _, other := range t.locks {
			if other != l {
				others = append(others, other.Lock)
			}
		}
		if verdict.Binds(l.Lock, r.Run, others) {
			return l
		}
	}
	return nil
}

// bindNamed binds the locks whose backend names their run.
func (t *Tracker) bindNamed() {
	for _, l := range t.locks {
		if r := t.runWithID(l.NamedRun); r != nil && l.BoundRun == "" && verdict.Names(l.Lock, r.Run) {
			t.bind(r, l)
		}
	}
}

func (t *Tracker) bind(r *run, l *lock) {
	l.BoundRun = r.Info.GetId()
	r.Unbindable, r.boundLock = true, l.name
	t.updateRecovery(r)
	t.changed()
}

// lacksLock reports whether none of the state's locks can be the run's. In doubt it
// reports false, since a run that lacks its lock may be killed.
func (t *Tracker) lacksLock(r *run) bool {
	if t.lockNamed(r.boundLock) != nil {
		return false
	}
	return !slices.ContainsFunc(t.locks, func(l *lock) bool {
		mayBeItsNext := r.boundLock == "" || l.Retakable
		return mayBeItsNext && l.BoundRun == "" && l.Hold == nil && !inOtherStore(l, r) && (l.Unreadable != "" || l.Info.Who == r.Info.GetWho())
	})
}

// confirmLockless handles a run that works as if it held a lock, and has none. If tfwho
// released that lock the run is killed; if someone else removed it, the run is told.
func (t *Tracker) confirmLockless(r *run, now time.Time) {
	r.Unbindable, r.lockless = true, true
	t.changed()
	for _, p := range slices.Backward(t.gone) {
		if !verdict.CouldHaveHeld(p.facts(), r.Run) || r.boundLock != "" && p.Name != r.boundLock {
			continue
		}
		if p.DeleteSent {
			r.killReason = p.killReasonOrDefault()
			return
		}
		if r.Trusted {
			r.lockLost, r.forcedBy = true, p.ForcedBy
			how := "It was removed outside tfwho"
			if p.ForcedBy != "" {
				how = p.ForcedBy + "'s force-unlock removed it"
			}
			t.unsaved.Lost = append(t.unsaved.Lost, p.Name)
			t.log(&pb.Event{
				Kind: pb.EventKind_EVENT_KIND_LOCK_LOST, Lock: p.Name, LockId: p.ID, Who: p.Who, Verdict: pb.Verdict_VERDICT_ALIVE,
				Detail: how + " while " + r.Person + "'s run was holding it. That run goes on without a lock, and can overwrite another's state.",
			}, now)
		}
		return
	}
}
