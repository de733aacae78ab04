package monitor

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/store"
)

// Source is a place that the operator has named. It is comparable.
type Source struct {
	// Name is its URL, without credentials.
	Name string
	// Backend is a pointer. If it is an io.Closer, the monitor closes it.
	Backend backend.Backend
	// Names says how runs refer to its store.
	Names    *backend.Names
	Interval time.Duration
	Rules    release.Rules
	// Channel is the Slack channel that hears of its locks, if it has its own.
	Channel string
}

// watcher polls one source.
type watcher struct {
	Source
	slot backend.Slot
	life context.Context
	end  context.CancelFunc
	// neverRead belongs to the polling goroutine.
	neverRead bool
	pollNow   chan struct{}
	reading   *semaphore.Weighted

	mu          sync.Mutex
	failure     error
	failedPolls int
	// listing says that the latest listing worked, though its poll may not have ended.
	listing  bool
	readTime time.Time
	// polling says that the latest poll has not ended.
	polling bool
	// pollStart is when the latest poll began, and nextPoll is closed when the one after it ends.
	pollStart time.Time
	nextPoll  chan struct{}
}

// SetSources changes what is watched. A source that is as it was is left running.
func (k *Monitor) SetSources(sources []Source) error {
	k.settingSources.Lock()
	defer k.settingSources.Unlock()
	before := k.allWatchers()
	after, err := k.watchersFor(sources)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	k.watchers.Store(&after)
	for _, w := range before {
		if !slices.Contains(after, w) {
			w.end()
		}
	}
	for _, s := range k.allStates() {
		_ = s.withBackend(k.life, func() error { // It fails only when the monitor is closed.
			s.observe(func(l *lockstate.Tracker) {
				if covering := k.covering(s.address); !slices.Equal(covering, s.watchers) {
					s.watchers = covering
					l.Watch(s.sources(), time.Now())
				}
			})
			return nil
		})
	}
	for _, w := range before {
		if !slices.ContainsFunc(after, func(kept *watcher) bool { return kept.Backend == w.Backend }) {
			w.close()
		}
	}
	k.startWatching(slices.DeleteFunc(slices.Clone(after), func(w *watcher) bool { return slices.Contains(before, w) }))
	k.announce(nil, nil, nil)
	return nil
}

func (k *Monitor) allWatchers() []*watcher { return *k.watchers.Load() }

// watchersFor returns the running watcher of each source, or a new one.
func (k *Monitor) watchersFor(sources []Source) (watchers []*watcher, err error) {
	running := k.allWatchers()
	err = k.store.View(func(tx *store.Tx) error {
		for _, source := range sources {
			if i := slices.IndexFunc(running, func(w *watcher) bool { return w.Source == source }); i >= 0 {
				watchers = append(watchers, running[i])
				continue
			}
			_, known, err := firstReadTable.Get(tx, source.Name)
			if err != nil {
				return err
			}
			w := &watcher{
				Source: source, slot: backend.SlotOf(source.Backend), neverRead: !known,
				pollNow: make(chan struct{}, 1), nextPoll: make(chan struct{}), reading: semaphore.NewWeighted(maxReads),
			}
			w.life, w.end = context.WithCancel(k.life)
			watchers = append(watchers, w)
		}
		return nil
	})
	return watchers, err
}

func (w *watcher) close() {
	if closer, ok := w.Backend.(io.Closer); ok {
		closer.Close()
	}
}

// covering returns, for each slot, the narrowest source that covers address.
func (k *Monitor) covering(address string) (found []*watcher) {
	for _, w := range k.allWatchers() {
		if w.Backend.Covers(address) {
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b *watcher) int {
		return cmp.Or(cmp.Compare(a.slot.Kind, b.slot.Kind), cmp.Compare(a.slot.Place, b.slot.Place), cmp.Compare(len(b.Name), len(a.Name)))
	})
	return slices.CompactFunc(found, func(a, b *watcher) bool { return a.slot == b.slot })
}

// Channel returns the Slack channel of the source with this name, if it has its own.
func (k *Monitor) Channel(source string) string {
	watchers := k.allWatchers()
	if i := slices.IndexFunc(watchers, func(w *watcher) bool { return w.Name == source }); i >= 0 {
		return watchers[i].Channel
	}
	return ""
}

// Sources returns the health of every source.
func (k *Monitor) Sources() (sources []*pb.Source) {
	for _, w := range k.allWatchers() {
		sources = append(sources, w.view())
	}
	return sources
}

func (w *watcher) view() *pb.Source {
	w.mu.Lock()
	defer w.mu.Unlock()
	view := &pb.Source{Name: w.Name, ReadOnly: w.Rules.ReadOnly}
	if w.readTime.IsZero() {
		view.Stale, view.Error = true, "the first read has not finished"
	} else {
		view.ReadTime = timestamppb.New(w.readTime)
	}
	if waited := time.Since(w.pollStart); w.polling && waited >= w.patience() {
		view.Stale, view.Error = true, "it has not answered a poll that began "+plain.Age(waited)+" ago"
	}
	if w.failure != nil {
		view.Stale, view.Error = true, describeFailure(w.failure)
	}
	return view
}

// patience is how long a poll may take before it is overdue. A source that is
// slow to list is given more by a longer interval.
func (w *watcher) patience() time.Duration { return max(minPatience, w.Interval/2) }

func describeFailure(err error) string { return inert.Clip(err.Error(), 1024) }

func (w *watcher) stale() bool { return w.view().GetStale() }

// lastFailure returns the latest poll's error, unless the source has answered since.
func (w *watcher) lastFailure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.listing {
		return nil
	}
	return w.failure
}
