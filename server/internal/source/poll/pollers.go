package poll

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/wait"
)

const (
	// minPollGap limits the polls that people can cause by asking for an unknown lock.
	minPollGap = 2 * time.Second
	// maxPollWait keeps a source that hangs from holding up their answer.
	maxPollWait = 5 * time.Second
)

// Pollers is the pollers of several sources.
type Pollers []*Poller

// Covering returns, for each slot, the narrowest source that covers address.
func (all Pollers) Covering(address string) (found Pollers) {
	for _, p := range all {
		if p.Backend.Covers(address) {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b *Poller) int {
		return cmp.Or(cmp.Compare(a.Slot.Kind, b.Slot.Kind), cmp.Compare(a.Slot.Place, b.Slot.Place), cmp.Compare(len(b.Name), len(a.Name)))
	})
	return slices.CompactFunc(found, func(a, b *Poller) bool { return a.Slot == b.Slot })
}

// PollSoon has the sources of these kinds, or of all, polled afresh, and waits a while for that.
func (all Pollers) PollSoon(ctx context.Context, kinds ...pb.LockKind) {
	ctx, cancel := context.WithTimeout(ctx, maxPollWait)
	defer cancel()
	var polls sync.WaitGroup
	for _, p := range all {
		if len(kinds) > 0 && !slices.Contains(kinds, p.Slot.Kind) {
			continue
		}
		p.mu.Lock()
		polled, gap := p.nextPoll, minPollGap-time.Since(p.pollStart)
		p.mu.Unlock()
		polls.Go(func() {
			if wait.For(ctx, gap, polled) && !closed(polled) {
				wait.Wake(p.pollNow)
				wait.For(ctx, ListTimeout, polled)
			}
		})
	}
	polls.Wait()
}

func closed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
