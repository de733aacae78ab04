// Package poll lists each source at its interval, and knows which sources are
// stale. It is apart from package source so that its users link no cloud SDK.
package poll

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tfwho/tfwho/internal/retry"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/wait"
	"github.com/tfwho/tfwho/store"
)

const (
	// ListTimeout bounds one listing of a source.
	ListTimeout    = time.Minute
	maxPollBackoff = time.Minute
	// maxReads bounds the connections to one source when every run reconnects at once.
	maxReads = 64
)

// firstReadTable has the time at which each source was first read whole.
var firstReadTable = store.JSONTable[time.Time]("sources")

// Source is a place that the operator has named. It is comparable.
type Source struct {
	// Name is its URL, without credentials.
	Name string
	// Backend is a pointer. If it is an io.Closer, CloseBackend closes it.
	Backend backend.Backend
	// Names says how runs refer to its store.
	Names    *backend.Names
	Interval time.Duration
	Rules    release.Rules
	// Channel is the Slack channel that hears of its locks, if it has its own.
	Channel string
}

// Listing is what one poll found. It can lag behind the backend.
type Listing struct {
	// Locks has the version of each lock, by state. The observer may change the map.
	Locks map[string]backend.Version
	// First says that the source has never been read whole, so its locks may be old.
	First bool
}

// Observer is told what a poller finds.
type Observer interface {
	// Listed takes each listing. An error makes the poll count as failed.
	Listed(context.Context, *Poller, Listing) error
	// HealthChanged says that a source may have become stale, or fresh.
	HealthChanged()
}

// Poller polls one source.
type Poller struct {
	Source
	Slot backend.Slot

	observer Observer
	store    *store.Store
	log      *slog.Logger
	life     context.Context
	end      context.CancelFunc
	// neverRead belongs to the polling goroutine.
	neverRead bool
	pollNow   chan struct{}
	reading   *semaphore.Weighted

	mu          sync.Mutex
	failure     error
	failedPolls int
	states      presence
	// listed says that the latest listing worked, though its poll may not have ended.
	listed   bool
	readTime time.Time
	// polling says that the latest poll has not ended.
	polling bool
	// pollStart is when the latest poll began, and nextPoll is closed when the one after it ends.
	pollStart time.Time
	nextPoll  chan struct{}
}

// New returns a poller that has not begun to poll. It stops when ctx ends.
func New(ctx context.Context, source Source, observer Observer, db *store.Store, log *slog.Logger) (*Poller, error) {
	var known bool
	err := db.View(func(tx *store.Tx) (err error) {
		_, known, err = firstReadTable.Get(tx, source.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	p := &Poller{
		Source: source, Slot: backend.SlotOf(source.Backend), observer: observer, store: db, log: log, neverRead: !known,
		pollNow: make(chan struct{}, 1), nextPoll: make(chan struct{}), reading: semaphore.NewWeighted(maxReads),
	}
	p.life, p.end = context.WithCancel(ctx)
	return p, nil
}

// Run polls until the poller is stopped.
func (p *Poller) Run() {
	var listening sync.WaitGroup
	defer listening.Wait()
	if notifier, ok := p.Backend.(backend.Notifier); ok {
		listening.Go(func() { p.listen(notifier) })
	}
	p.keepPolling()
}

// Stop makes Run return, and does not wait. The backend stays open.
func (p *Poller) Stop() { p.end() }

// CloseBackend closes the source's connections, if it keeps any.
func (p *Poller) CloseBackend() {
	if closer, ok := p.Backend.(io.Closer); ok {
		closer.Close()
	}
}

// Read returns one state's lock from the backend.
func (p *Poller) Read(ctx context.Context, address string) (backend.Lock, error) {
	if err := p.reading.Acquire(ctx, 1); err != nil {
		return backend.Lock{}, fmt.Errorf("waiting behind other reads of %s: %w", p.Name, err)
	}
	defer p.reading.Release(1)
	part, err := p.Backend.Read(ctx, address)
	if err == nil {
		p.noteStates(someFound)
	}
	part.Place = p.Slot.Place
	return part, err
}

// listen polls whenever the backend says that something changed.
func (p *Poller) listen(notifier backend.Notifier) {
	for {
		err := notifier.Notify(p.life, func() {
			// A failing source keeps its back-off.
			if p.LastFailure() == nil {
				wait.Wake(p.pollNow)
			}
		})
		p.log.Debug("a source's notifications ended", "source", p.Name, "error", err)
		if !wait.For(p.life, p.Interval, nil) {
			return
		}
	}
}

func (p *Poller) keepPolling() {
	longest := max(maxPollBackoff, p.Interval)
	afterFailure := retry.Doubling(min(2*p.Interval, longest), longest)
	for {
		p.mu.Lock()
		polled := p.nextPoll
		p.pollStart, p.nextPoll, p.polling = time.Now(), make(chan struct{}), true
		p.mu.Unlock()

		overdue := time.AfterFunc(p.overdueAfter(), p.observer.HealthChanged)
		err := p.poll()
		overdue.Stop()
		if p.life.Err() != nil {
			return
		}
		p.notePoll(err)
		close(polled)
		span := p.Interval
		if err == nil {
			afterFailure.Reset()
		} else {
			span = max(span, afterFailure.Next())
		}
		if !wait.For(p.life, span, p.pollNow) {
			return
		}
	}
}

func (p *Poller) poll() error {
	ctx, cancel := context.WithTimeout(p.life, ListTimeout)
	defer cancel()
	locks, err := p.Backend.List(ctx)
	if err != nil {
		return err
	}
	// Reads skip a source that has a LastFailure, and the observer's must not.
	p.mu.Lock()
	p.listed = true
	p.mu.Unlock()
	if len(locks) > 0 {
		p.noteStates(someFound)
	}
	if err := p.observer.Listed(p.life, p, Listing{Locks: locks, First: p.neverRead}); err != nil {
		return err
	}
	p.lookForStates()
	return nil
}

func (p *Poller) notePoll(failure error) {
	if failure == nil && p.neverRead {
		p.neverRead = p.store.Update(func(tx *store.Tx) error { return firstReadTable.Put(tx, p.Name, time.Now()) }) != nil
	}
	p.mu.Lock()
	before, first := p.failure, p.readTime.IsZero()
	wasOverdue := time.Since(p.pollStart) >= p.overdueAfter()
	p.listed, p.polling = failure == nil, false
	if p.failure = failure; failure == nil {
		p.readTime = p.pollStart
	} else {
		p.failedPolls++
	}
	p.mu.Unlock()

	if failure != nil {
		p.log.Warn("cannot read a source", "source", p.Name, "error", failure)
	} else if before != nil || first {
		p.log.Info("watching a source", "source", p.Name)
	}
	if (before == nil) != (failure == nil) || first || wasOverdue {
		p.observer.HealthChanged()
	}
}
