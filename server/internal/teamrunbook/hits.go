package teamrunbook

import (
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// hits is how often an entry has matched. Its JSON names are stored format.
type hits struct {
	Count int32     `json:"count"`
	Last  time.Time `json:"last"`
}

// RecordHits counts one hit on each entry that is named, ignoring unknown IDs.
// A count that cannot be stored is logged, and fails nobody's diagnosis.
func (l *Book) RecordHits(ids []string) {
	all := l.shelf.Load().all
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool {
		_, known := slices.BinarySearchFunc(all, &pb.Entry{Id: id}, byID)
		return !known
	})
	if len(ids) == 0 {
		return
	}
	l.hitsMu.Lock()
	for _, id := range ids {
		l.hits[id] = hits{Count: min(l.hits[id].Count, math.MaxInt32-1) + 1, Last: l.now()}
	}
	l.hitsMu.Unlock()

	// Each write takes the latest count, so their order does not matter.
	if err := l.store.Batch(func(tx *store.Tx) error {
		for _, id := range ids {
			if err := hitTable.Put(tx, id, l.hitsOf(id)); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		l.log.Warn("cannot store the runbook's hit counts", "error", err)
	}
}

func (l *Book) hitsOf(id string) hits {
	l.hitsMu.Lock()
	defer l.hitsMu.Unlock()
	return l.hits[id]
}

// withHits sets the hit count of an entry that is the caller's own copy.
func (l *Book) withHits(entry *pb.Entry) *pb.Entry {
	if h := l.hitsOf(entry.GetId()); h.Count > 0 {
		entry.HitCount, entry.HitTime = h.Count, timestamppb.New(h.Last)
	}
	return entry
}
