// Package lockstate follows the locks and runs of one state.
//
// A Tracker is a state machine: reports, reads, decisions and the time go in,
// and changes to store and mail for witnesses come out. It does no I/O and
// reads no clock, so a simulation can drive it through any order of events.
// It is not safe for concurrent use.
package lockstate

import (
	"slices"
	"strconv"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// Env is what a tracker needs from outside.
type Env struct {
	// Started is when the daemon began to listen.
	Started time.Time
	// Random gives names and nonces, which must not repeat across restarts.
	Random func() uint64
	// Owner returns the owner of a lock with this Who and bound run's person.
	Owner func(who, boundPerson string) string
	// JobURL returns the page of a CI job, if that is safe to link.
	JobURL func(*pb.CiJob) string
	// Shared reports whether another machine than this one has been heard under host.
	Shared func(host string, machine verdict.Machine) bool
}

// Tracker is one state's locks and runs.
type Tracker struct {
	env     Env
	state   string
	sources Sources

	// locks has more than one only where kinds that do not exclude each other are in use.
	locks []*lock
	// runs are in the order in which they were first heard.
	runs       []*run
	past       []pastLock
	recoveries []*pb.Recovery
	// holding is a hold that was asked for, and whose lock has not been seen yet.
	holding *holdIntent
	locking *locking

	// moment counts reports, which orders them against reads.
	moment uint64
	// failed has the slots that the latest read could not see.
	failed      []backend.Slot
	failedSince time.Time
	revision    uint64
	unsaved     Changes
}

type lock struct {
	verdict.Lock
	name        string
	parts       []backend.Lock
	taken       time.Time
	preexisting bool
	verdict     pb.Verdict
	verdictTime time.Time
	request     *pb.UnlockRequest
	waiters     []*pb.Waiter
	snooze      *pb.Snooze
	releasing   *attempt
	forcings    []forcing
	// laterRequests wait behind the open request, and closedRequests are past.
	laterRequests  []*pb.UnlockRequest
	closedRequests []*pb.ClosedRequest
	// lookMoment is the moment of the latest look at its machine. It is not stored.
	lookMoment uint64
	// tried says that tfwho has sent a delete for it, whatever came of that.
	tried bool
}

type run struct {
	verdict.Run
	token string
	// boundLock is the name of the lock that it was bound to, held or not.
	boundLock string
	idleSince time.Time
	// lockless says that it confirmed holding while its lock was not there.
	lockless bool
	lockLost bool
	// forcedBy is the person whose force-unlock took its lock, if that is known.
	forcedBy string
	// eviction, if set, says why it must be killed: its lock was released.
	eviction      string
	recoveryNoted bool
	hitsCounted   bool
	// endUnseen says that its recovery rests on its silence, and not on its own report.
	endUnseen bool

	// The rest is not stored.
	// readMoment is the moment at which the latest read of its locks began.
	changedAt, knownSince, readMoment uint64
	storedSequence, readSequence      uint32
	probe                             probe
	stop                              *pb.Stop
	stops                             int
	turnTime                          time.Time
	disconnected                      bool
	// machine is where its witness runs. A witness that cannot look names none.
	machine *pb.Machine
	// lookedAt has the names of the locks for which its witness has looked.
	lookedAt []string
	// viewedAt is when the latest read began, for as long as its state is read
	// without a gap in wait of its lock.
	viewedAt time.Time
}

// Changes is what must be stored, in one transaction.
type Changes struct {
	// Record says that the tracker's own record has changed.
	Record bool
	Events []*pb.Event
	// Ended are the locks that went, and Lost the names of ended locks that
	// turned out to have gone under a run that was holding them.
	Ended []*pb.Lock
	Lost  []string
	// Hits are the runbook entries that ended runs have matched.
	Hits []string
}

// New returns an empty tracker.
func New(env Env, state string, sources Sources) *Tracker {
	return &Tracker{env: env, state: state, sources: sources}
}

// Watch sets which slots are watched. A lock in none of them is given up.
func (l *Tracker) Watch(sources Sources, now time.Time) {
	for _, k := range slices.Clone(l.locks) {
		if !slices.ContainsFunc(k.parts, func(part backend.Lock) bool { return sources[part.Slot()].Name != "" }) {
			l.end(k, &pb.LockEnd{Unwatched: true}, now)
			if k.Hold != nil {
				// It may turn up again, in a source with another name, and must still expire.
				l.holding = &holdIntent{Hold: wireOf(k.Hold), Info: k.Info}
			}
		}
	}
	l.sources, l.failed = sources, nil
	for _, r := range l.runs {
		l.place(r)
		r.viewedAt = time.Time{}
		l.markUnread(r)
	}
	l.revision++
}

// Clone returns a copy on which a decision can be tried, to be kept only if it
// is stored. Messages are shared, so they are replaced and never edited.
func (l *Tracker) Clone() *Tracker {
	clone := *l
	clone.locks, clone.runs = cloneEach(l.locks), cloneEach(l.runs)
	clone.past, clone.recoveries = slices.Clone(l.past), slices.Clone(l.recoveries)
	return &clone
}

func cloneEach[T any](items []*T) []*T {
	clones := make([]*T, len(items))
	for i, item := range items {
		clones[i] = new(*item)
	}
	return clones
}

// Unsaved returns what has changed since Saved was last called.
func (l *Tracker) Unsaved() Changes { return l.unsaved }

// Saved records that Unsaved is on disk, which lets witnesses be told so.
func (l *Tracker) Saved() {
	l.unsaved = Changes{}
	for _, r := range l.runs {
		r.storedSequence = r.Status.GetSequence()
	}
}

// Revision grows whenever a view or a witness's mail may have changed.
func (l *Tracker) Revision() uint64 { return l.revision }

// Empty reports whether the tracker has nothing worth keeping.
func (l *Tracker) Empty() bool { return l.OnlyPast() && len(l.past) == 0 && l.locking == nil }

// OnlyPast reports whether it has nothing but locks that have gone. Time then
// changes it only by the day.
func (l *Tracker) OnlyPast() bool {
	return len(l.locks)+len(l.runs)+len(l.recoveries) == 0 && l.holding == nil
}

// changed marks the record as needing to be stored.
func (l *Tracker) changed() {
	l.unsaved.Record = true
	l.revision++
}

func (l *Tracker) lockNamed(name string) *lock {
	if i := slices.IndexFunc(l.locks, func(k *lock) bool { return k.name == name }); i >= 0 {
		return l.locks[i]
	}
	return nil
}

func (l *Tracker) runWithID(id string) *run {
	if i := slices.IndexFunc(l.runs, func(r *run) bool { return r.Info.GetId() == id }); i >= 0 {
		return l.runs[i]
	}
	return nil
}

func (l *Tracker) judge(k *lock, now time.Time) verdict.Finding {
	runs := make([]verdict.Run, len(l.runs))
	for i, r := range l.runs {
		runs[i] = r.Run
	}
	return verdict.Judge(l.withLooks(k), runs, now)
}

// watches reports whether the daemon can see the locks that concern the run.
func (l *Tracker) watches(r *run) bool {
	if !r.Locking() {
		return len(l.sources) > len(r.OtherSlots)
	}
	return !r.OffWatch && slices.ContainsFunc(r.Info.GetLockKinds(), l.sources.watch)
}

func (l *Tracker) randomName() string { return strconv.FormatUint(l.env.Random(), 36) }
