package lockstate

import (
	"slices"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// An address such as s3://bucket/key has no endpoint, so one tracker can have the
// locks and runs of several stores. This file tells them apart.

// Source is where one slot of a state is watched.
type Source struct {
	Name string
	// Fingerprints are those of the endpoints that lead to its store. There are
	// none where the state's address names the server.
	Fingerprints []string
}

func (s Source) at(store *pb.Store) bool {
	return slices.Contains(s.Fingerprints, store.GetFingerprint()) || len(s.Fingerprints) == 0 && store.GetFingerprint() == ""
}

// Sources has the source of each slot that is watched on a state.
type Sources map[backend.Slot]Source

func (s Sources) watch(kind pb.LockKind) bool {
	for slot := range s {
		if slot.Kind == kind {
			return true
		}
	}
	return false
}

// Others returns the slots that are known to be in none of stores, and reports
// whether that leaves no slot of a kind that stores has.
func (s Sources) Others(stores []*pb.Store) (others []backend.Slot, noneLeft bool) {
	left := false
	for slot, source := range s {
		switch store := verdict.StoreOf(stores, slot.Kind); {
		case store == nil:
		case source.at(store):
			left = true
		default:
			others = append(others, slot)
		}
	}
	return others, len(others) > 0 && !left
}

// findOtherSlots notes which of the watched slots are in another store than the run's.
func (t *Tracker) findOtherSlots(r *run) {
	r.OtherSlots, r.InUnwatchedStore = t.sources.Others(r.Info.GetStores())
}

func inOtherStore(l *lock, r *run) bool {
	return !slices.ContainsFunc(l.Slots, func(slot backend.Slot) bool { return !slices.Contains(r.OtherSlots, slot) })
}

// inStore reports whether one of stores is known to have a part of the lock.
func (t *Tracker) inStore(l *lock, stores []*pb.Store) bool {
	return slices.ContainsFunc(l.Slots, func(slot backend.Slot) bool {
		store := verdict.StoreOf(stores, slot.Kind)
		return store != nil && t.sources[slot].at(store)
	})
}

// inDifferentStores reports whether two runs are known to be on different states: each is in
// a watched store that the other is not in.
func inDifferentStores(a, b *run) bool {
	lacks := func(a, b *run) bool {
		return slices.ContainsFunc(a.OtherSlots, func(slot backend.Slot) bool {
			return verdict.StoreOf(b.Info.GetStores(), slot.Kind) != nil && !slices.Contains(b.OtherSlots, slot)
		})
	}
	return lacks(a, b) && lacks(b, a)
}

// recoveriesFor returns what the run is to be warned of: the latest recoveries,
// without their addresses, and without those of another store's state.
func (t *Tracker) recoveriesFor(r *run) (recoveries []*pb.Recovery) {
	const enough = 20
	for _, recovery := range slices.Backward(t.recoveries) {
		dead := &run{Run: verdict.Run{Info: recovery.GetRun().GetInfo()}}
		if t.findOtherSlots(dead); !inDifferentStores(dead, r) {
			recoveries = append(recoveries, withoutAddresses(recovery))
		}
		if len(recoveries) == enough {
			break
		}
	}
	slices.Reverse(recoveries)
	return recoveries
}
