package lockstate

import (
	"cmp"
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// Ticket remembers what each run had reported when a read began. Only that is
// known to have happened before the read; a later report may not have.
type Ticket struct {
	moment uint64
	began  time.Time
	runs   map[string]verdict.Run
}

// Reading is the result of a read.
type Reading struct {
	// Parts holds the lock of each slot that has one, in the order of taking.
	Parts []backend.Lock
	// Failed has the slots that could not be read. Their locks stay as last seen.
	Failed []backend.Slot
	// FirstLook says that the source has never been read before.
	FirstLook bool
}

// WantsRead reports whether something waits on a read of the backend.
func (l *Tracker) WantsRead() bool {
	return slices.ContainsFunc(l.runs, l.unread) || slices.ContainsFunc(l.locks, func(k *lock) bool { return k.releasing != nil || k.awaitsConfirming() })
}

// WantsFrequentReads reports whether a run waits for a lock to go or to show.
func (l *Tracker) WantsFrequentReads(now time.Time) bool {
	return l.queueing(now) || slices.ContainsFunc(l.runs, func(r *run) bool { return !r.viewedAt.IsZero() })
}

// BeginRead must be called before the backend is asked. Reads of one state
// must not overlap each other or a release.
func (l *Tracker) BeginRead(now time.Time) Ticket {
	ticket := Ticket{moment: l.moment, began: now, runs: map[string]verdict.Run{}}
	for _, r := range l.runs {
		ticket.runs[r.Info.GetId()] = r.Run
	}
	return ticket
}

// FinishRead takes what the backend had.
func (l *Tracker) FinishRead(ticket Ticket, reading Reading, now time.Time) {
	if !slices.Equal(l.failed, reading.Failed) {
		l.failed, l.failedSince = reading.Failed, now
		l.revision++
	}
	found := l.reconcile(reading, now)
	l.bindNamed()
	l.confirmLooks(ticket)
	for _, r := range l.runs {
		l.extendView(r, ticket, now)
		before, known := ticket.runs[r.Info.GetId()]
		if !known || r.knownSince > ticket.moment {
			continue
		}
		if l.unread(r) {
			l.revision++
		}
		r.readSequence = before.Status.GetSequence()
		if !l.blind(r) {
			l.noteWaiter(r, before, now)
			l.seekBinding(r, before, now)
			r.readMoment = ticket.moment
		}
	}
	for _, k := range found {
		k.verdict, k.verdictTime = l.judge(k, now).Verdict, now
		l.record(k, pb.EventKind_EVENT_KIND_LOCK_TAKEN, Actor{}, "", "", now)
	}
	l.Settle(now)
}

// blind reports whether the latest read missed a slot that concerns the run.
func (l *Tracker) blind(r *run) bool {
	return slices.ContainsFunc(l.failed, func(slot backend.Slot) bool {
		return (!r.Locking() || slices.Contains(r.Info.GetLockKinds(), slot.Kind)) && !slices.Contains(r.OtherSlots, slot)
	})
}

func (l *Tracker) stale(k *lock) bool { return slices.ContainsFunc(k.parts, l.missed) }

func (l *Tracker) missed(part backend.Lock) bool { return slices.Contains(l.failed, part.Slot()) }

// reconcile makes l.locks what was read, and returns those that are new.
func (l *Tracker) reconcile(reading Reading, now time.Time) (found []*lock) {
	parts := slices.Clone(reading.Parts)
	for _, k := range l.locks {
		parts = append(parts, slices.DeleteFunc(slices.Clone(k.parts), func(part backend.Lock) bool { return !l.missed(part) })...)
	}
	slices.SortStableFunc(parts, func(a, b backend.Lock) int { return cmp.Compare(a.Kind, b.Kind) })
	seen := joinParts(parts)
	for _, k := range slices.Clone(l.locks) {
		i := slices.IndexFunc(seen, k.sameAs)
		if i < 0 {
			l.vanished(k, now)
			continue
		}
		l.refresh(k, seen[i])
		seen = slices.Delete(seen, i, i+1)
		if k.releasing != nil && !l.stale(k) {
			l.releaseLeftIt(k, now)
		}
	}
	for _, k := range seen {
		k.name, k.preexisting = "locks/"+l.randomName(), reading.FirstLook
		k.taken = cmp.Or(k.parts[0].Taken, now)
		l.locks = append(l.locks, k)
		l.changed()
	}
	l.recogniseHold()
	return seen
}

// joinParts makes one lock of the parts that one run wrote, such as a lock
// file and a DynamoDB item.
func joinParts(parts []backend.Lock) (locks []*lock) {
	for _, part := range parts {
		k := &lock{Lock: verdict.Lock{Info: part.Info, Unreadable: part.Unreadable}}
		k.setParts([]backend.Lock{part})
		if i := slices.IndexFunc(locks, k.sameAs); i >= 0 {
			locks[i].setParts(append(locks[i].parts, part))
		} else {
			locks = append(locks, k)
		}
	}
	return locks
}

func (k *lock) setParts(parts []backend.Lock) {
	k.parts, k.Kinds, k.Slots, k.Remarks, k.NamedRun = parts, nil, nil, nil, parts[0].RunID
	k.Retakable, k.ProvesHolder = parts[0].Retakable, parts[0].ProvesHolder
	for _, part := range parts {
		k.Kinds, k.Slots = append(k.Kinds, part.Kind), append(k.Slots, part.Slot())
		if part.Remark != "" {
			k.Remarks = append(k.Remarks, part.Remark)
		}
	}
}

func (k *lock) sameAs(other *lock) bool {
	if a, b := k.Info, other.Info; a.ID != "" && b.ID != "" {
		return a.ID == b.ID && a.Who == b.Who && a.Operation == b.Operation && a.Created.Equal(b.Created)
	}
	return slices.ContainsFunc(k.parts, func(part backend.Lock) bool {
		return slices.ContainsFunc(other.parts, func(o backend.Lock) bool { return samePart(part, o) })
	})
}

func samePart(a, b backend.Lock) bool { return a.Slot() == b.Slot() && a.Version == b.Version }

// refresh updates a lock from a later sighting of it. Fields that were once
// read are kept if they cannot be read now.
func (l *Tracker) refresh(k, seen *lock) {
	if k.Unreadable != "" && seen.Unreadable == "" {
		k.Info, k.Unreadable = seen.Info, ""
		l.changed()
	}
	unchanged := func(a, b backend.Lock) bool {
		return samePart(a, b) && a.Connected == b.Connected && a.Unreleasable == b.Unreleasable
	}
	if !slices.EqualFunc(k.parts, seen.parts, unchanged) {
		k.setParts(seen.parts)
		l.changed()
	}
}

// Agrees reports whether a listing shows of a slot what the latest read did. A
// lock that this read could not see agrees with no listing.
func (l *Tracker) Agrees(slot backend.Slot, listed backend.Version, locked bool) bool {
	for _, k := range l.locks {
		for _, part := range k.parts {
			if part.Slot() == slot {
				return locked && part.Version == listed && !l.missed(part)
			}
		}
	}
	return !locked
}

// WantsReadAtOnce is WantsRead without what only waits for a failing backend to mend.
func (l *Tracker) WantsReadAtOnce() bool {
	looked := slices.ContainsFunc(l.locks, func(k *lock) bool { return k.awaitsConfirming() && !l.stale(k) })
	return looked || slices.ContainsFunc(l.runs, func(r *run) bool {
		// Each new status gets one try, so that its witness hears of the failure at once.
		return l.unread(r) && (!l.blind(r) || r.readSequence != r.Status.GetSequence())
	})
}
