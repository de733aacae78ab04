package monitor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/source/poll"
	"github.com/tfwho/tfwho/server/internal/wait"
)

// leftoversTimeout is how long a release waits for a witness to end what a dead engine left running.
const leftoversTimeout = 10 * time.Second

var errEndingLeftovers = errors.New("the run's leftover processes must end first")

// action is something that a caller wants done about one lock.
type action struct {
	caller auth.Caller
	// automatic says that the daemon acts, and there is no caller.
	automatic          bool
	verb, lock, reason string
	// mayRelease says that the action must not go ahead without a fresh read.
	mayRelease bool
	// decide asks package release, and notes in the tracker what needs no more
	// than that. With true and no error, the lock is released.
	decide func(decision) (remove bool, err error)
}

// decision is the lock, the person and the time, all as of one instant.
type decision struct {
	release.Case
	state   *state
	tracker *lockstate.Tracker
	person  auth.Person
	by      lockstate.Actor
	now     time.Time
}

// act is the one path to a release, for every caller and every way in. It
// reads the lock afresh, decides on the verdict and the rights of that moment,
// stores the audit record, and only then asks the backend for a conditional
// delete. If the record cannot be stored, nothing is done.
func (m *Monitor) act(ctx context.Context, a action) (*pb.Lock, error) {
	if !m.beginWork() {
		return nil, stopping()
	}
	defer m.work.Done()

	held, found := m.heldNamed(a.lock)
	if !found {
		return nil, m.gone(a)
	}
	s, done := m.use(held.state.address)
	defer done()

	err := s.attempt(ctx, a, true)
	if errors.Is(err, errEndingLeftovers) {
		s.awaitLeftovers(ctx, a.lock)
		err = s.attempt(ctx, a, false)
	}
	if errors.Is(err, backend.ErrGone) {
		return nil, m.gone(a)
	}
	if err != nil {
		return nil, err
	}
	return m.Get(a.caller.Person, a.lock)
}

func (s *state) attempt(ctx context.Context, a action, mayEndLeftovers bool) error {
	return s.withBackend(ctx, func() error {
		failed, err := s.read(ctx, false)
		if err != nil {
			return err
		}
		begun := false
		err = s.commit(func(t *lockstate.Tracker) (err error) {
			standing, _ := t.View(a.lock, time.Now())
			if err := failed.among(standing.Slots); err != nil && a.mayRelease {
				return unreadable(err)
			}
			begun, err = s.judgeAction(t, a, mayEndLeftovers)
			return err
		})
		if err != nil || !begun {
			return err
		}
		// A caller who hangs up now must not leave a release half done.
		return s.remove(context.WithoutCancel(ctx), a.lock)
	})
}

// judgeAction notes the outcome of an action in l, and reports whether that began a release.
func (s *state) judgeAction(t *lockstate.Tracker, a action, mayEndLeftovers bool) (bool, error) {
	d := decision{state: s, tracker: t, by: lockstate.Actor{Person: a.caller.Name, Via: a.caller.Via}, now: time.Now()}
	t.Settle(d.now)
	var found bool
	if d.Case, found = s.caseOf(t, a.lock, d.now); !found {
		return false, backend.ErrGone
	}
	var remove bool
	var err error
	if !a.automatic {
		// The caller may have waited, and lost their rights meanwhile.
		d.person, err = s.monitor.people.Recheck(a.caller, auth.ActOnLocks)
	}
	if err == nil {
		remove, err = a.decide(d)
	}
	if err == nil && remove && d.Lock.GetVerdict() == pb.Verdict_VERDICT_LINGERING {
		if err = d.reachable(); err == nil && mayEndLeftovers {
			t.Stop(a.lock, d.by, true, "to release its lock", d.now)
			return false, errEndingLeftovers
		} else if err == nil {
			err = fault.New(pb.ErrorReason_ERROR_REASON_RUN_UNREACHABLE,
				"lock not released: what its run left behind has not ended\n\n%s\nEnd that on %s, then try again.",
				strings.Join(d.Lock.GetEvidence(), " "), d.Lock.GetWho())
		}
	}
	if err != nil {
		t.Refused(a.lock, d.by, a.reason, "Tried to "+a.verb+"; "+headline(err)+".", d.now)
		return false, err
	}
	if a.automatic {
		a.reason = d.Automatic()
	}
	if remove {
		t.BeginRelease(a.lock, d.by, a.reason, d.now)
	}
	return remove, nil
}

// remove carries out a release whose audit record is stored.
func (s *state) remove(ctx context.Context, name string) error {
	var parts []backend.Lock
	s.update(func(t *lockstate.Tracker) { parts = t.ToRemove(name, time.Now()) })
	if len(parts) == 0 {
		return fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT,
			"lock not released: its verdict changed at the last moment\n\nLook again: tfwho locks")
	}
	err := s.removeParts(ctx, parts)
	if err == nil {
		s.update(func(t *lockstate.Tracker) { t.Released(name, time.Now()) })
		return nil
	}
	untouched := errors.Is(err, backend.ErrGone) || errors.Is(err, backend.ErrChanged) || errors.Is(err, errors.ErrUnsupported)
	s.update(func(t *lockstate.Tracker) {
		if untouched {
			t.ReleaseFailed(name, "Nothing was removed: "+err.Error()+".", time.Now())
		} else {
			t.ReleaseUnsure(name, err.Error())
		}
	})
	// This read shows what the backend did, and settles an unsure release.
	failed, _ := s.read(ctx, false)
	_, stillHeld := s.monitor.heldNamed(name)
	switch {
	case untouched && !stillHeld:
		return backend.ErrGone
	case !stillHeld:
		return nil
	case errors.Is(err, errors.ErrUnsupported):
		return fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED, "lock not released: its backend allows no safe release\n\n%v", err)
	case len(failed) > 0 && !untouched:
		return fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED,
			"the lock may or may not have been released: its backend stopped answering\n\n%v\nThe outcome will show in: tfwho history", err)
	default:
		return fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED,
			"lock not released: its backend refused\n\n%v\nHave the daemon's operator check its permissions, then try again.", err)
	}
}

// removeParts returns ErrGone only if every part had gone already.
func (s *state) removeParts(ctx context.Context, parts []backend.Lock) error {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	outcome := backend.ErrGone
	for _, part := range parts {
		p := s.pollers[slices.IndexFunc(s.pollers, func(p *poll.Poller) bool { return p.Slot == part.Slot() })]
		if err := p.Backend.Release(ctx, part); err == nil {
			outcome = nil
		} else if !errors.Is(err, backend.ErrGone) {
			return err
		}
	}
	return outcome
}

func (s *state) awaitLeftovers(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, leftoversTimeout)
	defer cancel()
	for {
		changed := s.monitor.Changed()
		var standing lockstate.Standing
		s.inspect(func(t *lockstate.Tracker) { standing, _ = t.View(name, time.Now()) })
		if standing.Lock.GetVerdict() != pb.Verdict_VERDICT_LINGERING || !wait.For(ctx, leftoversTimeout, changed) {
			return
		}
	}
}

// reachable returns nil if a witness is there to stop the lock's run.
func (d decision) reachable() error {
	if d.state.streams[d.Lock.GetRun().GetInfo().GetId()] != nil {
		return nil
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_RUN_UNREACHABLE,
		"nothing was done: the run's witness is not connected\n\nTry again in 20 seconds, when it is either back or SILENT.")
}

// gone explains why a name stands for no held lock.
func (m *Monitor) gone(a action) error {
	if err := a.caller.Need(auth.ActOnLocks); err != nil && !a.automatic {
		return err
	}
	lock, err := m.Get(a.caller.Person, a.lock)
	if err != nil {
		return err
	}
	how := "It was freed"
	if by := lock.GetEnd().GetPerson(); by != "" {
		how = by + " released it"
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_LOCK_GONE,
		"nothing was done: that lock has already gone\n\n%s %s ago. If the state is locked now, that is another lock; see: tfwho locks",
		how, plain.Age(time.Since(lock.GetEnd().GetTime().AsTime())))
}

func stopping() error {
	return fault.New(pb.ErrorReason_ERROR_REASON_STORE_FAILED, "the daemon is stopping\n\nNothing was done. Try again when it is back.")
}

func headline(err error) string {
	line, _, _ := strings.Cut(fault.Message(err), "\n")
	return line
}
