package lockstate

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// Held names a lock that the state has.
type Held struct {
	Name, ID, Path string
	// Verdict is the one that was last settled.
	Verdict pb.Verdict
	// Healthy says that it is ALIVE, with no run idle and no request open.
	Healthy bool
}

// Held lists the state's locks.
func (l *Tracker) Held() []Held {
	held := make([]Held, len(l.locks))
	idle := slices.ContainsFunc(l.runs, func(r *run) bool { return !r.idleSince.IsZero() })
	for i, k := range l.locks {
		healthy := k.verdict == pb.Verdict_VERDICT_ALIVE && !idle && k.request == nil
		held[i] = Held{Name: k.name, ID: k.Info.ID, Path: k.Info.Path, Verdict: k.verdict, Healthy: healthy}
	}
	return held
}

// Standing is a held lock as it stands, for a decision or for display.
type Standing struct {
	Lock  *pb.Lock
	Slots []backend.Slot
	// Candidates counts the live runs that may own it.
	Candidates int
	// EngineSeen and Rivaled are as in a verdict.Finding.
	EngineSeen, Rivaled bool
}

// View returns the held lock with this name.
func (l *Tracker) View(name string, now time.Time) (Standing, bool) {
	k := l.lockNamed(name)
	if k == nil {
		return Standing{}, false
	}
	finding := l.judge(k, now)
	return Standing{Lock: l.view(k, finding, now), Slots: k.Slots, Candidates: finding.Candidates, EngineSeen: finding.EngineSeen, Rivaled: finding.Rivaled()}, true
}

func (l *Tracker) view(k *lock, finding verdict.Finding, now time.Time) *pb.Lock {
	view := &pb.Lock{
		Name: k.name, State: l.state, Source: l.sources[k.parts[0].Slot()].Name, Hold: k.Hold, Connected: k.connected(),
		Id: k.Info.ID, Who: k.Info.Who, Operation: k.Info.Operation, Path: k.Info.Path, Version: k.Info.Version, Info: k.Info.Info,
		CreateTime: stamp(k.Info.Created), TakeTime: stamp(k.taken), VerdictTime: stamp(k.verdictTime),
		Verdict: finding.Verdict, Evidence: finding.Evidence(), Bound: finding.Bound, AwaitingRead: finding.AwaitingRead,
		Stale: l.stale(k), Preexisting: k.preexisting, Request: k.request, Waiters: k.waiters, Snooze: k.snooze,
		LaterRequests: k.laterRequests, ClosedRequests: k.closedRequests,
	}
	view.Unreleasable, view.Evidence = l.unreleasable(k), append(view.Evidence, l.holdMisses(k)...)
	view.Who, view.Operation = l.whoAndOperation(k)
	if view.Owner = l.owner(k); view.Owner == "" && finding.Look != nil {
		view.Owner = finding.Look.Person
	}
	if finding.Run != nil {
		r := l.runWithID(finding.Run.Info.GetId())
		view.Run, view.IdleTime = l.viewRun(r, now), stamp(r.idleSince)
	}
	return view
}

// whoAndOperation takes them from the bound run where the backend stores neither, as Postgres does.
func (l *Tracker) whoAndOperation(k *lock) (who, operation string) {
	if r := l.runWithID(k.BoundRun); r != nil {
		return cmp.Or(k.Info.Who, r.Info.GetWho()), cmp.Or(k.Info.Operation, r.Info.GetOperation())
	}
	return k.Info.Who, k.Info.Operation
}

func (l *Tracker) owner(k *lock) string {
	if r := l.runWithID(k.BoundRun); r != nil {
		return l.env.Owner(k.Info.Who, r.Person)
	}
	return l.env.Owner(k.Info.Who, k.Hold.GetPerson())
}

func (k *lock) connected() bool {
	return slices.ContainsFunc(k.parts, func(part backend.Lock) bool { return part.Connected })
}

// Runs returns the runs that have not ended.
func (l *Tracker) Runs(now time.Time) (runs []*pb.Run) {
	for _, r := range l.runs {
		if r.Stage() == verdict.NotEnded {
			runs = append(runs, l.viewRun(r, now))
		}
	}
	return runs
}

func (l *Tracker) viewRun(r *run, now time.Time) *pb.Run {
	view := &pb.Run{
		Info: r.Info, Status: r.Status, Person: r.Person, HeardTime: stamp(r.Heard), Silent: r.Silent(now),
		Vanished: r.Vanished, JobEvidence: r.JobEvidence,
	}
	if job := r.Info.GetCiJob(); job != nil {
		view.JobUrl = l.env.JobURL(job)
	}
	if r.Vanished || r.endUnseen {
		view.Status = proto.CloneOf(r.Status)
		view.Status.StateMayBeIncomplete = r.endUnseen || r.MayBeIncomplete()
	}
	return view
}

// Mail is everything that a witness should know now. It is a state and not a
// queue, so whatever a broken stream loses, the next one delivers.
type Mail struct {
	StoredSequence uint32
	Probe          uint64
	Stop           *pb.Stop
	Outlook        *pb.Outlook
	// Stops counts the times that a stop was asked for, since two can read alike.
	Stops int
}

// Mail returns the mail for a run, unless the run has been forgotten.
func (l *Tracker) Mail(runID string, now time.Time) (Mail, bool) {
	r := l.runWithID(runID)
	if r == nil {
		return Mail{}, false
	}
	mail := Mail{StoredSequence: r.storedSequence, Probe: r.probe.latest(), Stop: r.stop, Stops: r.stops, Outlook: l.outlook(r, now)}
	if r.eviction != "" && r.Stage() != verdict.NothingLeft {
		mail.Stop = &pb.Stop{Kill: true, Explanation: r.eviction}
	}
	return mail, true
}

func (l *Tracker) outlook(r *run, now time.Time) *pb.Outlook {
	outlook := &pb.Outlook{
		Watched: l.watches(r), ReadSequence: r.readSequence, Stale: l.blind(r), LockLost: r.lockLost, LockForcedBy: r.forcedBy,
		Recoveries: l.recoveriesFor(r), OtherStore: r.OffWatch,
		QueuePosition: int32(slices.Index(l.line(now), r) + 1), Turn: !r.turnTime.IsZero() && r.Queued(),
	}
	if !outlook.Watched {
		outlook.ReadSequence = r.Status.GetSequence()
	}
	outlook.BypassedLock, outlook.UnwatchedKinds = l.bypassedBy(r, now), l.sources.Lack(rootOf(r))
	outlook.LookAt, outlook.Looked = l.looksWanted(r, now)
	if i := slices.IndexFunc(l.locks, func(k *lock) bool { return !r.Locking() && !inOtherStore(k, r) || verdict.Blocks(k.Lock, r.Run) }); i >= 0 {
		k := l.locks[i]
		outlook.Lock = l.view(k, l.judge(k, now), now)
		outlook.OwnLock = k.BoundRun == r.Info.GetId() ||
			k.BoundRun == "" && verdict.MayOwn(k.Lock, r.Run, now) && (r.Holding() || !r.Status.GetBlocked())
	}
	return outlook
}

func stamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}
