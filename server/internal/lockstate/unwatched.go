package lockstate

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// An s3:// state can be locked in its bucket, in a DynamoDB table, or in both,
// and neither its address nor a lock says which. This file keeps what runs and
// folders have said, for when the daemon watches only some of those places.

// keepLocking is how long a root's way of locking is believed without being heard again.
const keepLocking = 30 * 24 * time.Hour

// locking is how a state's root takes its locks. It is kept only while one of
// them is not watched. Its JSON names are stored format.
type locking struct {
	Root  wire[*pb.Root] `json:"root"`
	Heard time.Time      `json:"heard"`
}

// Lack returns those of a root's kinds of lock that no source watches.
func (s Sources) Lack(root *pb.Root) (lacking []pb.LockKind) {
	for _, kind := range root.GetLockKinds() {
		store, watched := verdict.StoreOf(root.GetStores(), kind), false
		for slot, source := range s {
			watched = watched || slot.Kind == kind && (store == nil || source.at(store))
		}
		if !watched {
			lacking = append(lacking, kind)
		}
	}
	return lacking
}

// NoteRoot takes a run's or a folder's word on how the state is locked.
func (l *Tracker) NoteRoot(root *pb.Root, now time.Time) {
	// One that is in another store, or runs without locks, says nothing about this state's.
	if _, elsewhere := l.sources.Others(root.GetStores()); elsewhere || len(root.GetLockKinds()) == 0 {
		return
	}
	if len(l.sources) > 0 && len(l.sources.Lack(root)) > 0 {
		l.locking = &locking{Root: wireOf(&pb.Root{LockKinds: root.GetLockKinds(), Stores: root.GetStores()}), Heard: now}
		l.changed()
	} else if l.locking != nil {
		l.locking = nil
		l.changed()
	}
}

// Root returns how the state is locked, if it is known to have a lock that is not watched.
func (l *Tracker) Root() *pb.Root {
	if l.locking == nil {
		return nil
	}
	return l.locking.Root.message
}

// UnwatchedKinds returns the kinds of lock that the state is known to take where no source looks.
func (l *Tracker) UnwatchedKinds() []pb.LockKind { return l.sources.Lack(l.Root()) }

func (l *Tracker) forgetLocking(now time.Time) {
	if l.locking != nil && (len(l.sources) == 0 || len(l.UnwatchedKinds()) == 0 || len(l.locks) == 0 && now.Sub(l.locking.Heard) > keepLocking) {
		l.locking = nil
		l.changed()
	}
}

func rootOf(r *run) *pb.Root {
	return &pb.Root{LockKinds: r.Info.GetLockKinds(), Stores: r.Info.GetStores()}
}

// unreleasable says why tfwho cannot release a lock, and what to do instead, or nothing.
func (l *Tracker) unreleasable(k *lock) (why string) {
	for _, part := range k.parts {
		why = cmp.Or(why, part.Unreleasable)
	}
	root := l.Root()
	if r := l.runWithID(k.BoundRun); r != nil {
		root = rootOf(r)
	}
	if why != "" || k.Hold != nil || !k.blocks(root) {
		return why
	}
	unseen := slices.DeleteFunc(l.sources.Lack(root), func(kind pb.LockKind) bool { return slices.Contains(k.Kinds, kind) })
	if len(unseen) == 0 {
		return ""
	}
	return "its other half is " + plain.Places(unseen) + " that the daemon does not watch, and would go on blocking runs; " +
		"have the daemon's operator add that as a source, and then release it"
}

func (k *lock) blocks(root *pb.Root) bool {
	return slices.ContainsFunc(root.GetLockKinds(), func(kind pb.LockKind) bool { return slices.Contains(k.Kinds, kind) })
}

// holdMisses warns of a hold that the state's runs turned out not to meet.
func (l *Tracker) holdMisses(k *lock) []string {
	if root := l.Root(); k.Hold != nil && root != nil && !k.blocks(root) {
		return []string{"It does not block runs that lock only " + plain.Places(root.GetLockKinds()) + ", as this state's do."}
	}
	return nil
}

// bypassedBy returns a lock that a run on the same state goes past, since it takes another kind.
func (l *Tracker) bypassedBy(r *run, now time.Time) *pb.Lock {
	for _, k := range l.locks {
		if r.Locking() && !r.OffWatch && !inOtherStore(k, r) && !k.blocks(rootOf(r)) {
			return l.view(k, l.judge(k, now), now)
		}
	}
	return nil
}
