package lockstate

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// probe is a question to a witness, asked after a read that began while its
// run was holding: is it holding still? If so, it held throughout the read.
type probe struct {
	// nonces has one for each time it was asked, latest last. A slow answer to
	// an earlier one proves as much.
	nonces []uint64
	// lock names the lock that a yes binds. Empty means that the read found
	// none that could be the run's, so a yes shows that it has lost its lock.
	lock string
}

// seekBinding draws what conclusions a finished read allows about a run.
// before is the run as it had reported when the read began.
func (l *Tracker) seekBinding(r *run, before verdict.Run, now time.Time) {
	// It cannot answer a probe. Where locks have no fields, it would cast doubt on each later one.
	if before.Holding() && before.Silent(now) && len(l.locks) == 0 && !r.Spent && l.watches(r) {
		r.Spent = true
		l.changed()
	}
	if stage := before.Stage(); stage > r.ReadAt {
		// Only the first read after a death can bind. A lock that turns up later
		// was taken later.
		if k := l.bindable(r); k != nil && r.ReadAt == verdict.NotEnded && verdict.DiedHolding(before) {
			l.bind(r, k)
		}
		r.ReadAt = stage
		l.changed()
	}
	if !before.Running() || !before.Holding() || !r.Running() || r.lockless || !l.watches(r) {
		return
	}
	if k := l.bindable(r); k != nil {
		l.ask(r, k.name)
	} else if l.lacksLock(r) {
		l.ask(r, "")
	}
}

func (l *Tracker) ask(r *run, lockName string) {
	const remembered = 8
	var earlier []uint64
	if r.probe.lock == lockName {
		earlier = r.probe.nonces[max(0, len(r.probe.nonces)-remembered):]
	}
	r.probe = probe{nonces: append(slices.Clip(earlier), l.env.Random()|1), lock: lockName}
	l.revision++
}

func (p probe) latest() uint64 {
	if len(p.nonces) == 0 {
		return 0
	}
	return p.nonces[len(p.nonces)-1]
}

// confirm takes a witness's yes.
func (l *Tracker) confirm(r *run, now time.Time) {
	asked := r.probe
	r.probe = probe{}
	if asked.lock == "" {
		l.confirmLockless(r, now)
	} else if k := l.bindable(r); k != nil && k.name == asked.lock {
		l.bind(r, k)
	}
}

// bindable returns the lock that the run would be bound to, given proof of holding.
func (l *Tracker) bindable(r *run) *lock {
	for _, k := range l.locks {
		var others []verdict.Lock
		for _, p := range l.past {
			others = append(others, p.facts())
		}
		for _, other := range l.locks {
			if other != k {
				others = append(others, other.Lock)
			}
		}
		if verdict.Binds(k.Lock, r.Run, others) {
			return k
		}
	}
	return nil
}

// bindNamed binds the locks whose backend names their run.
func (l *Tracker) bindNamed() {
	for _, k := range l.locks {
		if r := l.runWithID(k.NamedRun); r != nil && k.BoundRun == "" && verdict.Names(k.Lock, r.Run) {
			l.bind(r, k)
		}
	}
}

func (l *Tracker) bind(r *run, k *lock) {
	k.BoundRun = r.Info.GetId()
	r.Spent, r.boundLock = true, k.name
	l.updateRecovery(r)
	l.changed()
}

// lacksLock reports whether none of the state's locks can be the run's. It
// leans towards no, since a yes can get the run killed.
func (l *Tracker) lacksLock(r *run) bool {
	if l.lockNamed(r.boundLock) != nil {
		return false
	}
	return !slices.ContainsFunc(l.locks, func(k *lock) bool {
		mayBeItsNext := r.boundLock == "" || k.Retakable
		return mayBeItsNext && k.BoundRun == "" && k.Hold == nil && !inOtherStore(k, r) && (k.Unreadable != "" || k.Info.Who == r.Info.GetWho())
	})
}

// confirmLockless handles a run that works as if it held a lock, and has none.
func (l *Tracker) confirmLockless(r *run, now time.Time) {
	r.Spent, r.lockless = true, true
	l.changed()
	for _, p := range slices.Backward(l.past) {
		if !verdict.CouldHaveHeld(p.facts(), r.Run) || r.boundLock != "" && p.Name != r.boundLock {
			continue
		}
		if p.Tried {
			r.eviction = p.evictionOrDefault()
			return
		}
		if r.Trusted {
			r.lockLost, r.forcedBy = true, p.ForcedBy
			how := "It was removed outside tfwho"
			if p.ForcedBy != "" {
				how = p.ForcedBy + "'s force-unlock removed it"
			}
			l.unsaved.Lost = append(l.unsaved.Lost, p.Name)
			l.log(&pb.Event{
				Kind: pb.EventKind_EVENT_KIND_LOCK_LOST, Lock: p.Name, LockId: p.ID, Who: p.Who, Verdict: pb.Verdict_VERDICT_ALIVE,
				Detail: how + " while " + r.Person + "'s run was holding it. That run goes on without a lock, and can overwrite another's state.",
			}, now)
		}
		return
	}
}
