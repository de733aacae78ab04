package lockstate

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const maxRuns = 200

// Reporter is whose token a report came with.
type Reporter struct {
	Person string
	// Token tells this token from any other. It is a hash, not the secret.
	Token string
	// Trusted says that the person is believed about the run's Who.
	Trusted bool
}

// Attach takes the first message of a witness's stream.
func (l *Tracker) Attach(by Reporter, first *pb.ReportRunRequest, now time.Time) error {
	info, status := first.GetInfo(), first.GetStatus()
	r := l.runWithID(info.GetId())
	switch {
	case r == nil && len(l.runs) >= maxRuns:
		if !l.dropOneSilentRun(now) {
			return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
				"%s has %d runs already, which is the limit\n\nThis one goes on unreported. Look for a job that starts runs in a loop.", l.state, maxRuns)
		}
		fallthrough
	case r == nil:
		r = l.newRun(by, info)
		l.NoteRoot(rootOf(r), now)
	case r.token != by.Token:
		return fault.New(pb.ErrorReason_ERROR_REASON_NOT_ALLOWED,
			"another token reported this run first\n\nOnly that one can report on it.")
	case r.Info.GetWho() != info.GetWho():
		// Trust is worked out from the stream's Who, and used for the first one.
		return fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT,
			"this run was first reported with another Who\n\nA run's info never changes. Give a new run a new ID.")
	case status.GetEndInferred() && r.Running() && !verdict.MachineOf(first.GetMachine(), now).BootedAfter(r.Heard):
		return fault.New(pb.ErrorReason_ERROR_REASON_NOT_ALLOWED,
			"this run was heard after the restart that is said to have ended it\n\nThe report comes from a copy of its machine, and is not taken.")
	}
	r.disconnected, r.stop, r.probe = false, nil, probe{}
	r.machine, r.CanLook = first.GetMachine(), first.GetMachine() != nil
	l.revision++
	// Anything may have happened while it was away.
	l.markUnread(r)
	l.Report(info.GetId(), by.Trusted, &pb.ReportRunRequest{Status: status}, now)
	return nil
}

func (l *Tracker) newRun(by Reporter, info *pb.RunInfo) *run {
	r := &run{Run: verdict.Run{Info: info, Person: by.Person, ListeningSince: l.env.Started}, token: by.Token}
	l.place(r)
	l.markUnread(r)
	r.knownSince = l.moment
	l.runs = append(l.runs, r)
	// It may be a run that was silent for so long that it was forgotten.
	if i := l.recoveryOf(info.GetId()); i >= 0 && l.recoveries[i].GetEndUnseen() && l.recoveries[i].GetRun().GetPerson() == by.Person && !l.recoveries[i].GetUnreported() {
		r.endUnseen, r.recoveryNoted = true, true
	}
	if i := slices.IndexFunc(l.past, func(p pastLock) bool { return p.BoundRun == info.GetId() }); i >= 0 {
		r.Spent, r.boundLock, r.eviction = true, l.past[i].Name, l.past[i].Eviction
	}
	return r
}

// Report takes any later message of an attached run. An empty one is a
// heartbeat. It reports false if the run has been forgotten and must attach again.
func (l *Tracker) Report(runID string, trusted bool, message *pb.ReportRunRequest, now time.Time) bool {
	r := l.runWithID(runID)
	if r == nil {
		return false
	}
	uneventful := message.GetStatus() == nil && message.GetConfirmedProbe() == 0 && trusted == r.Trusted &&
		!r.Silent(now) && r.JobEvidence == "" && !r.endUnseen && !slices.ContainsFunc(l.locks, func(k *lock) bool { return k.request != nil })
	r.Heard, r.Trusted = now, trusted
	if uneventful {
		return true
	}
	l.forgetJob(r)
	before := r.Status
	if status := message.GetStatus(); status != nil {
		l.takeStatus(r, status, now)
	}
	if r.endUnseen {
		l.reviseUnseenEnd(r, before, now)
	}
	if slices.Contains(r.probe.nonces, message.GetConfirmedProbe()) {
		l.confirm(r, now)
	}
	l.Settle(now)
	return true
}

// Detach records that a run's stream has closed, which proves nothing about the run.
func (l *Tracker) Detach(runID string, now time.Time) {
	if r := l.runWithID(runID); r != nil {
		r.disconnected, r.CanLook = true, false
		l.revision++
		l.Settle(now)
	}
}

// Forget drops a run that turned out to be another tracker's.
func (l *Tracker) Forget(runID string) {
	l.runs = slices.DeleteFunc(l.runs, func(r *run) bool { return r.Info.GetId() == runID })
	l.changed()
}

// Knows reports whether the run has reported here, or a lock here names it.
func (l *Tracker) Knows(runID string) bool {
	return l.runWithID(runID) != nil || l.recoveryOf(runID) >= 0 || slices.ContainsFunc(l.locks, func(k *lock) bool { return k.NamedRun == runID })
}

// UnheardNames returns the IDs of the runs that a lock names, and that have not reported here.
func (l *Tracker) UnheardNames() (runIDs []string) {
	for _, k := range l.locks {
		if k.NamedRun != "" && l.runWithID(k.NamedRun) == nil {
			runIDs = append(runIDs, k.NamedRun)
		}
	}
	return runIDs
}

func (l *Tracker) takeStatus(r *run, status *pb.RunStatus, now time.Time) {
	before, after := r.Run, verdict.Run{Info: r.Info, Status: status}
	// A sign of life outranks a death report, whichever has the higher number.
	revived := after.Stage() < before.Stage()
	if !revived && status.GetSequence() <= before.Status.GetSequence() {
		return
	}
	r.Status, r.HeardPromptly = status, r.HeardPromptly || status.GetHeardPromptly()
	l.changed()
	if before.Status.GetStartTime() == nil {
		l.beginView(r, now)
	}

	// The progress of a run that holds a known lock says nothing new about it.
	if status.GetProcess() != before.Status.GetProcess() || !r.Holding() || !r.Running() || l.lockNamed(r.boundLock) == nil {
		l.markUnread(r)
	}
	if revived {
		r.ReadAt, r.knownSince = verdict.NotEnded, l.moment
	}
	if !r.Idle() {
		r.idleSince = time.Time{}
	} else if r.idleSince.IsZero() {
		r.idleSince = now
	}
	if r.Stage() != verdict.NotEnded && len(status.GetEntryIds()) > 0 && !r.hitsCounted {
		r.hitsCounted, l.unsaved.Hits = true, slices.Concat(l.unsaved.Hits, status.GetEntryIds())
	}
	l.noteRecovery(r, now)
}

func (l *Tracker) markUnread(r *run) {
	l.moment++
	r.changedAt = l.moment
}

// unread reports whether the run has changed since the last successful read began.
func (l *Tracker) unread(r *run) bool { return l.watches(r) && r.changedAt > r.readMoment }
