package auth

import (
	"math"
	"slices"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

const maxUnowned, eventsSearched = 100, 20_000

// Unowned returns the Who values that no one person's patterns match, latest
// first, from the held locks and the end of the audit log.
func (d *Directory) Unowned(held []*pb.Lock) ([]*pb.UnownedWho, error) {
	var seen []*pb.UnownedWho
	for _, lock := range held {
		seen = append(seen, &pb.UnownedWho{Who: lock.GetWho(), State: lock.GetState(), TakeTime: lock.GetTakeTime()})
	}
	err := d.store.View(func(tx *store.Tx) error {
		searched := 0
		for event, err := range tx.EventsBefore(math.MaxUint64) {
			if searched++; err != nil || searched > eventsSearched {
				return err
			}
			if event.GetKind() == pb.EventKind_EVENT_KIND_LOCK_TAKEN {
				seen = append(seen, &pb.UnownedWho{Who: event.GetWho(), State: event.GetState(), TakeTime: event.GetTime()})
			}
		}
		return nil
	})
	slices.SortStableFunc(seen, func(a, b *pb.UnownedWho) int { return b.GetTakeTime().AsTime().Compare(a.GetTakeTime().AsTime()) })

	var unowned []*pb.UnownedWho
	everyone, done := d.People(), map[string]bool{"": true}
	for _, value := range seen {
		if done[value.GetWho()] || len(unowned) == maxUnowned {
			continue
		}
		done[value.GetWho()] = true
		for _, person := range everyone {
			if person.Matches(value.GetWho()) {
				value.People = append(value.People, person.Name)
			}
		}
		if len(value.People) != 1 {
			unowned = append(unowned, value)
		}
	}
	return unowned, fault.Store(err)
}
