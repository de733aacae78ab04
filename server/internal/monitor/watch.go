package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfwho/tfwho/internal/retry"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/store"
)

const (
	listTimeout     = time.Minute
	concurrentReads = 8
	maxPollBackoff  = time.Minute
	// minPatience makes a source that hangs stale within 20 s at the default interval.
	minPatience = 8 * time.Second
	// minPollGap limits the polls that people can cause by asking for an unknown lock.
	minPollGap = 2 * time.Second
)

func (k *Monitor) startWatching(watchers []*watcher) {
	for _, w := range watchers {
		k.spawn(func() { k.watch(w) })
		if notifier, ok := w.Backend.(backend.Notifier); ok {
			k.spawn(func() { k.listen(w, notifier) })
		}
	}
}

// listen polls whenever the backend says that something changed.
func (k *Monitor) listen(w *watcher, notifier backend.Notifier) {
	for {
		err := notifier.Notify(w.life, func() {
			// A failing source keeps its back-off.
			if w.lastFailure() == nil {
				signal(w.pollNow)
			}
		})
		k.log.Debug("a source's notifications ended", "source", w.Name, "error", err)
		if !pause(w.life, w.Interval, nil) {
			return
		}
	}
}

func (k *Monitor) watch(w *watcher) {
	longest := max(maxPollBackoff, w.Interval)
	afterFailure := retry.Doubling(min(2*w.Interval, longest), longest)
	for {
		w.mu.Lock()
		polled := w.nextPoll
		w.pollStart, w.nextPoll, w.polling = time.Now(), make(chan struct{}), true
		w.mu.Unlock()

		overdue := time.AfterFunc(w.patience(), func() { k.announce(nil, nil, nil) })
		err := k.poll(w)
		overdue.Stop()
		if w.life.Err() != nil {
			return
		}
		k.notePoll(w, err)
		close(polled)
		span := w.Interval
		if err == nil {
			afterFailure.Reset()
		} else {
			span = max(span, afterFailure.Next())
		}
		if !pause(w.life, span, w.pollNow) {
			return
		}
	}
}

// poll lists the source and reads each state whose lock differs from the one
// that is known. A listing can lag, so it never changes a tracker itself.
func (k *Monitor) poll(w *watcher) error {
	ctx, cancel := context.WithTimeout(w.life, listTimeout)
	defer cancel()
	listed, err := w.Backend.List(ctx)
	if err != nil {
		return err
	}
	// It answers again, so reads must stop passing it over.
	w.mu.Lock()
	w.listing = true
	w.mu.Unlock()
	var differing []string
	for _, s := range k.awakeStates() {
		s.look(func(l *lockstate.Tracker) {
			if !slices.Contains(s.watchers, w) {
				return
			}
			if version, locked := listed[s.address]; !l.Agrees(w.slot, version, locked) || len(l.UnheardNames()) > 0 {
				differing = append(differing, s.address)
			}
			delete(listed, s.address)
		})
	}
	for address := range listed {
		if slices.Contains(k.covering(address), w) {
			differing = append(differing, address)
		}
	}

	reads, going := errgroup.WithContext(w.life)
	reads.SetLimit(concurrentReads)
	for _, address := range differing {
		// Each further read of a hanging backend would wait out its timeout too.
		if errors.Is(context.Cause(going), context.DeadlineExceeded) {
			break
		}
		reads.Go(func() error {
			s, done := k.use(address)
			defer done()
			failed, err := s.refresh(w.life, w.neverRead)
			return cmp.Or(err, failed[w])
		})
	}
	return reads.Wait()
}

func (k *Monitor) notePoll(w *watcher, failure error) {
	if failure == nil && w.neverRead {
		w.neverRead = k.store.Update(func(tx *store.Tx) error { return firstReadTable.Put(tx, w.Name, time.Now()) }) != nil
	}
	w.mu.Lock()
	before, first := w.failure, w.readTime.IsZero()
	wasOverdue := time.Since(w.pollStart) >= w.patience()
	w.listing, w.polling = failure == nil, false
	if w.failure = failure; failure == nil {
		w.readTime = w.pollStart
	} else {
		w.failedPolls++
	}
	w.mu.Unlock()

	if failure != nil {
		k.log.Warn("cannot read a source", "source", w.Name, "error", failure)
	} else if before != nil || first {
		k.log.Info("watching a source", "source", w.Name)
	}
	if (before == nil) != (failure == nil) || first || wasOverdue {
		k.announce(nil, nil, nil)
	}
}

// pollSoon has the sources of these kinds, or of all, polled afresh, and waits a while for that.
func (k *Monitor) pollSoon(ctx context.Context, kinds ...pb.LockKind) {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout/3)
	defer cancel()
	var polls sync.WaitGroup
	for _, w := range k.allWatchers() {
		if len(kinds) > 0 && !slices.Contains(kinds, w.slot.Kind) {
			continue
		}
		w.mu.Lock()
		polled, gap := w.nextPoll, minPollGap-time.Since(w.pollStart)
		w.mu.Unlock()
		polls.Go(func() {
			if pause(ctx, gap, polled) && !closed(polled) {
				signal(w.pollNow)
				pause(ctx, listTimeout, polled)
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
