package lockstate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// maxRivals bounds what is stored of one look. Past it, the look clears nothing.
const maxRivals = 50

// Looker is who brought a look.
type Looker struct {
	Person string
	// Trusted reports whether they are believed about a Who, and Adopts whether
	// they are an admin and it is nobody's.
	Trusted, Adopts func(who string) bool
	// RunID is set if they are that run's witness.
	RunID string
	// Elsewhere are the engines on that machine of runs that are being heard on other states.
	Elsewhere []*pb.ProcessKey
}

// HeardEngine returns the run's engine, if its reports can be left to speak for it, or nil.
func (l *Tracker) HeardEngine(runID string, now time.Time) *pb.ProcessKey {
	if r := l.runWithID(runID); r != nil && r.speaksForItsEngine(now) {
		return r.Status.GetEngineKey()
	}
	return nil
}

func (r *run) speaksForItsEngine(now time.Time) bool {
	// A migrating init locks a second state too, and a run with no store may lock another than it reports.
	locksOnlyItsState := r.Info.GetOperation() != "" && len(r.Info.GetStores()) > 0
	return locksOnlyItsState && r.Trusted && r.Running() && !r.disconnectedOrSilent(now) && r.Status.GetEngineKey() != nil
}

// Look takes a look as evidence on each lock that it names and whose Who has one
// of its machine's names.
func (l *Tracker) Look(by Looker, look *pb.Look, now time.Time) {
	for _, name := range look.GetLocks() {
		if k := l.lockNamed(name); k != nil && l.madeOn(k, look.GetMachine()) {
			l.addLook(k, by, look, now)
		}
	}
	l.Settle(now)
}

func (l *Tracker) madeOn(k *lock, machine *pb.Machine) bool {
	who, _ := l.whoAndOperation(k)
	_, host := verdict.SplitWho(who)
	return k.Hold == nil && host != "" && slices.ContainsFunc(machine.GetHosts(), func(name string) bool { return strings.EqualFold(name, host) })
}

func (l *Tracker) addLook(k *lock, by Looker, look *pb.Look, now time.Time) {
	who, _ := l.whoAndOperation(k)
	account, host := verdict.SplitWho(who)
	sameAccount := strings.EqualFold(look.GetAccount(), account)
	taken := verdict.Look{
		Person: by.Person, Trusted: by.Trusted(who), Adopts: sameAccount && by.Adopts(who), Host: host, Time: now,
		Machine: verdict.MachineOf(look.GetMachine(), now), Namespace: look.GetMachine().GetPidNamespace(),
		Sight: look.GetSight(), OtherAccount: !sameAccount && look.GetAccount() != "root",
	}
	claim := verdict.Claim{
		// The bound run's operation will not do: a PostgreSQL session may be that of an engine that it started.
		State: l.state, Who: who, Operation: k.Info.Operation, Created: k.Info.Created,
		InStore: func(stores []*pb.Store) bool { return l.inStore(k, stores) },
	}
	for _, process := range look.GetProcesses() {
		if rival, is := claim.Rival(process); is && !by.heardElsewhere(process, rival) {
			taken.Rivals = append(taken.Rivals, rival)
		}
	}
	if len(taken.Rivals) > maxRivals {
		slices.SortStableFunc(taken.Rivals, func(a, b verdict.Rival) int { return cmp.Compare(a.Start, b.Start) })
		taken.Rivals, taken.Sight = taken.Rivals[:maxRivals], pb.Sight_SIGHT_FAILED
	}

	before := *k
	k.Looks = verdict.AddLook(k.Looks, taken)
	l.excuseKnownProcesses(k, now)
	k.EngineSeen = k.EngineSeen || taken.Trusted && slices.ContainsFunc(taken.Rivals, verdict.Rival.Holds)
	if r := l.runWithID(by.RunID); r != nil {
		others := slices.DeleteFunc(slices.Clone(r.lookedAt), func(name string) bool { return name == k.name || l.lockNamed(name) == nil })
		r.lookedAt = append(others, k.name)
		if taken.Sight != pb.Sight_SIGHT_FAILED && verdict.MayOwn(k.Lock, r.Run, now) && !slices.Contains(k.LookedBy, by.RunID) {
			k.LookedBy = append(slices.Clip(k.LookedBy), by.RunID)
		}
	}
	l.moment++
	k.lookMoment = l.moment
	// A witness repeats its look while there are rivals, which is not worth a write each time.
	if l.revision++; !sameEvidence(before.Lock, k.Lock) {
		l.changed()
	}
}

// heardElsewhere reports whether the process is a run on another state. The look
// may not know its state, since the folder can have changed, but the run does.
func (by Looker) heardElsewhere(process *pb.EngineProcess, rival verdict.Rival) bool {
	return !rival.OnState && slices.ContainsFunc(by.Elsewhere, func(key *pb.ProcessKey) bool { return proto.Equal(key, process.GetKey()) })
}

func sameEvidence(a, b verdict.Lock) bool {
	return a.EngineSeen == b.EngineSeen && len(a.LookedBy) == len(b.LookedBy) && slices.EqualFunc(a.Looks, b.Looks, func(a, b verdict.Look) bool {
		return a.Person == b.Person && a.Sight == b.Sight && a.Confirmed == b.Confirmed && a.Machine.Boot == b.Machine.Boot && slices.Equal(a.Rivals, b.Rivals)
	})
}

// excuseKnownProcesses drops the rivals for which a run here answers. A run's
// report can come after the look that saw its process.
func (l *Tracker) excuseKnownProcesses(k *lock, now time.Time) {
	for i, look := range k.Looks {
		known := func(rival verdict.Rival) bool {
			return slices.ContainsFunc(l.runs, func(r *run) bool {
				return tookPlaceOn(look, r.machine) && answersFor(r, rival, k, now)
			})
		}
		if slices.ContainsFunc(look.Rivals, known) {
			k.Looks = slices.Clone(k.Looks)
			k.Looks[i].Rivals = slices.DeleteFunc(slices.Clone(look.Rivals), known)
			l.changed()
		}
	}
}

// answersFor reports whether the run's reports settle what the rival is to the lock.
func answersFor(r *run, rival verdict.Rival, k *lock, now time.Time) bool {
	if rival.Provider {
		// The lock is LINGERING, not DEAD, until all that its run left has gone.
		return k.BoundRun == r.Info.GetId() && slices.ContainsFunc(r.Status.GetLeftovers(), func(left *pb.Process) bool {
			return left.GetPid() == rival.PID && left.GetStart() == rival.Start
		})
	}
	key := r.Status.GetEngineKey()
	return r.speaksForItsEngine(now) && key.GetPid() == rival.PID && key.GetStart() == rival.Start && !verdict.MayOwn(k.Lock, r.Run, now)
}

// awaitsConfirming reports whether a look that found no rival has no read after it yet.
func (k *lock) awaitsConfirming() bool {
	return slices.ContainsFunc(k.Looks, func(look verdict.Look) bool { return len(look.Rivals) == 0 && !look.Confirmed })
}

// confirmLooks takes a read that has found the locks still there. Without it, a
// holder that unlocked and left just before the look would pass for a dead one.
func (l *Tracker) confirmLooks(ticket Ticket) {
	for _, k := range l.locks {
		if k.awaitsConfirming() && k.lookMoment <= ticket.moment && !l.stale(k) {
			k.Looks = slices.Clone(k.Looks)
			for i := range k.Looks {
				k.Looks[i].Confirmed = len(k.Looks[i].Rivals) == 0
			}
			l.changed()
		}
	}
}

// withLooks returns the lock with what is needed to weigh its looks now.
func (l *Tracker) withLooks(k *lock) verdict.Lock {
	facts := k.Lock
	if len(k.Looks) > 0 {
		facts.Owner, facts.Looks = l.owner(k), slices.Clone(k.Looks)
		for i, look := range k.Looks {
			facts.Looks[i].Shared = l.env.Shared(look.Host, look.Machine)
		}
	}
	return facts
}

// looksWanted returns the names of the locks for which the run's witness should
// look at its machine, and reports whether it has looked for each already.
func (l *Tracker) looksWanted(r *run, now time.Time) (names []string, looked bool) {
	looked = true
	for _, k := range l.locks {
		if !r.CanLook || !l.madeOn(k, r.machine) {
			continue
		}
		mayOwn := verdict.MayOwn(k.Lock, r.Run, now)
		ended := mayOwn && verdict.EndWantsLook(k.Lock, r.Run)
		waits := (r.Queued() || r.Status.GetBlocked()) && verdict.Blocks(k.Lock, r.Run) && l.judge(k, now).Candidates == 0
		first := !slices.Contains(r.lookedAt, k.name)
		// A rival that ends says nothing, so whoever has a stake in the lock stays to see it go.
		stays := r.Stage() == verdict.NotEnded || !r.Status.GetBlocked() && (k.BoundRun == r.Info.GetId() || r.Status.ExitCode == nil)
		if (ended || waits) && (first || stays && k.hasRivalsOn(r.machine)) {
			names, looked = append(names, k.name), looked && !first
		}
	}
	return names, looked
}

func (k *lock) hasRivalsOn(machine *pb.Machine) bool {
	return slices.ContainsFunc(k.Looks, func(look verdict.Look) bool {
		return len(look.Rivals) > 0 && tookPlaceOn(look, machine)
	})
}

// tookPlaceOn reports whether a PID in the look means the same process on the machine.
func tookPlaceOn(look verdict.Look, machine *pb.Machine) bool {
	return look.SharesView(verdict.MachineOf(machine, look.Time), machine.GetPidNamespace())
}
