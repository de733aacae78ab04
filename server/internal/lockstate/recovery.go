package lockstate

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// maxListedBytes bounds the resource addresses in one state's recoveries. Past
// it the oldest keep only their counts. No recovery is ever dropped.
const maxListedBytes = 2 << 20

// Recoveries returns the unacknowledged applies that may have left the state
// incomplete, oldest first.
func (l *Tracker) Recoveries() []*pb.Recovery { return slices.Clone(l.recoveries) }

// noteRecovery gives a run a recovery if it ended badly, and only once.
func (l *Tracker) noteRecovery(r *run, now time.Time) {
	if r.recoveryNoted || !r.endUnseen && (r.Stage() == verdict.NotEnded || !r.MayBeIncomplete()) {
		l.updateRecovery(r)
		return
	}
	r.recoveryNoted = true
	if l.recoveryOf(r.Info.GetId()) >= 0 {
		l.updateRecovery(r)
		return
	}
	// The daemon may hear of a run only after its lock has been released.
	if i := slices.IndexFunc(l.recoveries, func(recovery *pb.Recovery) bool { return l.standsFor(recovery, r) }); i >= 0 {
		l.replaceRecovery(i, r)
		return
	}
	l.recoveries = append(l.recoveries, &pb.Recovery{CreateTime: timestamppb.New(now)})
	l.replaceRecovery(len(l.recoveries)-1, r)
	l.logRecovery(l.recoveries[len(l.recoveries)-1], now)
}

func (l *Tracker) logRecovery(recovery *pb.Recovery, now time.Time) {
	run := recovery.GetRun()
	resources := run.GetStatus().GetResources()
	subject := run.GetPerson() + "'s " + run.GetInfo().GetSubcommand()
	started := int(resources.GetInFlightCount()) + int(resources.GetFinishedCount())
	detail := subject + " ended after starting on " + plain.Count(started, "resource") + ", which the stored state may lack."
	switch {
	case recovery.GetUnreported():
		detail = "The lock's holder was not seen to end, so the stored state may lack what it changed."
	case recovery.GetEndUnseen():
		detail = subject + " was not seen to end, so the stored state may lack what it changed."
	case started == 0:
		detail = subject + " ended without showing what it had changed, which the stored state may lack."
	}
	l.log(&pb.Event{
		Kind: pb.EventKind_EVENT_KIND_RECOVERY_NEEDED, Lock: recovery.GetLock(), LockId: recovery.GetLockId(), Who: run.GetInfo().GetWho(), Detail: detail,
	}, now)
}

// updateRecovery brings the run's recovery, if it has one, up to date with it.
func (l *Tracker) updateRecovery(r *run) {
	if i := l.recoveryOf(r.Info.GetId()); i >= 0 {
		l.replaceRecovery(i, r)
	}
}

func (l *Tracker) replaceRecovery(i int, r *run) {
	old := l.recoveries[i]
	updated := &pb.Recovery{
		Run: l.viewRun(r, r.Heard), CreateTime: old.GetCreateTime(), Lock: old.GetLock(), LockId: old.GetLockId(), EndUnseen: r.endUnseen,
	}
	if k := l.lockNamed(r.boundLock); k != nil {
		updated.Lock, updated.LockId = k.name, k.Info.ID
	} else if p, found := l.pastNamed(r.boundLock); found {
		updated.Lock, updated.LockId = p.Name, p.ID
	}
	l.recoveries[i] = updated
	room := maxListedBytes
	for j, recovery := range slices.Backward(l.recoveries) {
		resources := recovery.GetRun().GetStatus().GetResources()
		if room -= proto.Size(resources); room < 0 && len(resources.GetInFlight())+len(resources.GetFinished()) > 0 {
			l.recoveries[j] = withoutAddresses(recovery)
		}
	}
}

func withoutAddresses(recovery *pb.Recovery) *pb.Recovery {
	recovery = proto.CloneOf(recovery)
	if resources := recovery.GetRun().GetStatus().GetResources(); resources != nil {
		resources.InFlight, resources.Finished = nil, nil
	}
	return recovery
}

func (l *Tracker) pastNamed(name string) (pastLock, bool) {
	if i := slices.IndexFunc(l.past, func(p pastLock) bool { return p.Name == name }); i >= 0 {
		return l.past[i], true
	}
	return pastLock{}, false
}

func (l *Tracker) recoveryOf(runID string) int {
	return slices.IndexFunc(l.recoveries, func(recovery *pb.Recovery) bool { return recovery.GetRun().GetInfo().GetId() == runID })
}

// Acknowledge ends the warning about a run's recovery.
func (l *Tracker) Acknowledge(runID string, by Actor, now time.Time) (*pb.Recovery, error) {
	i := l.recoveryOf(runID)
	if i < 0 {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND,
			"that run has no open recovery on %s\n\nSomeone may have acknowledged it already. See: tfwho history", l.state)
	}
	recovery := l.recoveries[i]
	l.recoveries = slices.Delete(l.recoveries, i, i+1)
	l.log(&pb.Event{
		Kind: pb.EventKind_EVENT_KIND_RECOVERY_ACKNOWLEDGED, Person: by.Person, Via: by.Via,
		Lock: recovery.GetLock(), LockId: recovery.GetLockId(), Who: recovery.GetRun().GetInfo().GetWho(),
	}, now)
	return recovery, nil
}
