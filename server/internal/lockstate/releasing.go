package lockstate

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// pendingRelease is a release that was allowed and whose outcome is not known yet. After a
// crash or a lost answer, the next read shows the outcome. Its JSON names are stored
// format.
type pendingRelease struct {
	By        Actor  `json:"by"`
	Requester string `json:"requester,omitempty"`
	Reason    string `json:"reason"`
	// Verdict is the one that the release was allowed on.
	Verdict   pb.Verdict `json:"verdict"`
	Connected bool       `json:"connected,omitempty"`
	// failure is the backend's error. It is not stored, so it is empty after a crash.
	failure string
}

// BeginRelease records that the lock is about to be removed. That must be
// stored before the backend is touched. Without a reason, the request's counts.
func (t *Tracker) BeginRelease(name string, by Actor, reason string, now time.Time) {
	l := t.lockNamed(name)
	l.releasing = &pendingRelease{
		By: by, Requester: l.request.GetPerson(), Reason: cmp.Or(reason, l.request.GetReason()), Verdict: t.judge(l, now).Verdict,
		Connected: l.connected(),
	}
	t.logLock(l, pb.EventKind_EVENT_KIND_RELEASE_STARTED, by, l.releasing.Reason, l.releasing.grounds(), now)
}

func (a *pendingRelease) grounds() string {
	dead := plain.RunEnded(a.Verdict)
	switch {
	case a.By.Person == "":
		return "Automatic."
	case a.Verdict == pb.Verdict_VERDICT_ALIVE:
		return "An override of a live run, asked for by " + a.Requester + "."
	case a.Connected && !dead:
		return "An override of a connected holder, asked for by " + cmp.Or(a.Requester, a.By.Person) + "."
	case a.Requester == a.By.Person && !dead:
		return "Solo: approved by the person who asked."
	case a.Requester != "" && a.Requester != a.By.Person:
		return "Asked for by " + a.Requester + "."
	}
	return ""
}

// ToRemove returns the parts of a lock whose release has begun, in the order
// in which to remove them. If its run has been heard since, it calls the
// release off and returns none.
func (t *Tracker) ToRemove(name string, now time.Time) []backend.Lock {
	l := t.lockNamed(name)
	if l == nil || l.releasing == nil {
		return nil
	}
	if current := t.judge(l, now).Verdict; current != l.releasing.Verdict && current != pb.Verdict_VERDICT_DEAD {
		t.ReleaseFailed(name, "Its verdict changed at the last moment.", now)
		return nil
	}
	l.deleteSent = true
	// The reverse of the order of taking keeps waiters out until the last part goes.
	parts := slices.Clone(l.parts)
	slices.Reverse(parts)
	return parts
}

// Released records that the backend removed the lock.
func (t *Tracker) Released(name string, now time.Time) {
	t.endReleased(t.lockNamed(name), "", now)
	t.Settle(now)
}

func (t *Tracker) endReleased(l *lock, remark string, now time.Time) {
	done := l.releasing
	l.deleteSent = true
	detail := done.grounds()
	if detail != "" && remark != "" {
		detail += " "
	}
	t.logLock(l, pb.EventKind_EVENT_KIND_RELEASED, done.By, done.Reason, detail+remark, now)
	t.end(l, &pb.LockEnd{Released: true, Person: done.By.Person, Requester: done.Requester, Reason: done.Reason}, now)
}

// ReleaseFailed records that nothing was removed.
func (t *Tracker) ReleaseFailed(name, why string, now time.Time) {
	t.releaseFailed(t.lockNamed(name), why, now)
	t.Settle(now)
}

func (t *Tracker) releaseFailed(l *lock, why string, now time.Time) {
	t.logLock(l, pb.EventKind_EVENT_KIND_RELEASE_FAILED, l.releasing.By, l.releasing.Reason, why, now)
	// Settle leaves a request alone while it is being acted on.
	fell := plain.RunEnded(l.releasing.Verdict) && !plain.RunEnded(l.verdict)
	if l.releasing = nil; fell {
		t.voidRequest(l, evidenceFell, now)
	}
}

// ReleaseUnsure records an error that leaves open whether the lock was removed.
func (t *Tracker) ReleaseUnsure(name, failure string) {
	l := t.lockNamed(name)
	unsure := *l.releasing
	unsure.failure = failure
	l.releasing = &unsure
}

// failPendingRelease records that a release failed, since a later read still found its
// lock.
func (t *Tracker) failPendingRelease(l *lock, now time.Time) {
	// A delete that was sent may still arrive.
	l.deleteSent = true
	if failure := l.releasing.failure; failure != "" {
		t.releaseFailed(l, failure, now)
		return
	}
	// Nobody knows how long the daemon was down, so the decision is not reused.
	t.releaseFailed(l, "The daemon stopped before it removed the lock.", now)
	t.voidRequest(l, "The daemon stopped while acting on it.", now)
}
