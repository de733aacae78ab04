package lockstate

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// attempt is a release that was allowed and whose outcome is not known yet. If
// it is still there after a crash or a lost answer, the next read settles it.
// Its JSON names are stored format.
type attempt struct {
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
func (l *Tracker) BeginRelease(name string, by Actor, reason string, now time.Time) {
	k := l.lockNamed(name)
	k.releasing = &attempt{
		By: by, Requester: k.request.GetPerson(), Reason: cmp.Or(reason, k.request.GetReason()), Verdict: l.judge(k, now).Verdict,
		Connected: k.connected(),
	}
	l.record(k, pb.EventKind_EVENT_KIND_RELEASE_STARTED, by, k.releasing.Reason, k.releasing.grounds(), now)
}

func (a *attempt) grounds() string {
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
func (l *Tracker) ToRemove(name string, now time.Time) []backend.Lock {
	k := l.lockNamed(name)
	if k == nil || k.releasing == nil {
		return nil
	}
	if current := l.judge(k, now).Verdict; current != k.releasing.Verdict && current != pb.Verdict_VERDICT_DEAD {
		l.ReleaseFailed(name, "Its verdict changed at the last moment.", now)
		return nil
	}
	k.tried = true
	// The reverse of the order of taking keeps waiters out until the last part goes.
	parts := slices.Clone(k.parts)
	slices.Reverse(parts)
	return parts
}

// Released records that the backend removed the lock.
func (l *Tracker) Released(name string, now time.Time) {
	l.released(l.lockNamed(name), "", now)
	l.Settle(now)
}

func (l *Tracker) released(k *lock, remark string, now time.Time) {
	done := k.releasing
	k.tried = true
	detail := done.grounds()
	if detail != "" && remark != "" {
		detail += " "
	}
	l.record(k, pb.EventKind_EVENT_KIND_RELEASED, done.By, done.Reason, detail+remark, now)
	l.end(k, &pb.LockEnd{Released: true, Person: done.By.Person, Requester: done.Requester, Reason: done.Reason}, now)
}

// ReleaseFailed records that nothing was removed.
func (l *Tracker) ReleaseFailed(name, why string, now time.Time) {
	l.releaseFailed(l.lockNamed(name), why, now)
	l.Settle(now)
}

func (l *Tracker) releaseFailed(k *lock, why string, now time.Time) {
	l.record(k, pb.EventKind_EVENT_KIND_RELEASE_FAILED, k.releasing.By, k.releasing.Reason, why, now)
	k.releasing = nil
}

// ReleaseUnsure records an error that leaves open whether the lock was removed.
func (l *Tracker) ReleaseUnsure(name, failure string) {
	k := l.lockNamed(name)
	unsure := *k.releasing
	unsure.failure = failure
	k.releasing = &unsure
}

// releaseLeftIt settles an attempt whose lock a later read still found.
func (l *Tracker) releaseLeftIt(k *lock, now time.Time) {
	// A delete that was sent may still arrive.
	k.tried = true
	if failure := k.releasing.failure; failure != "" {
		l.releaseFailed(k, failure, now)
		return
	}
	// Nobody knows how long the daemon was down, so the decision is not reused.
	l.releaseFailed(k, "The daemon stopped before it removed the lock.", now)
	l.voidRequest(k, "The daemon stopped while acting on it.", now)
}
