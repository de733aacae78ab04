package monitor

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/store"
)

// state is a tracker with its connections to the world.
type state struct {
	monitor *Monitor
	address string
	// watchers has one for each slot that is watched here, by kind. Changing it
	// takes both backendTurn and mu, so either is enough to read it.
	watchers []*watcher
	// backendTurn is held, by sending, for a read or a release. They must not
	// overlap, or an old answer could be taken for a new one.
	backendTurn chan struct{}
	// users is guarded by the monitor's mu.
	users int
	// calmUntil is nil unless the state needs no tick for now. It is set under mu.
	calmUntil atomic.Pointer[time.Time]

	mu      sync.Mutex
	tracker *lockstate.Tracker
	links   map[string]*Link
	// announced is the revision that others have been told of, and held its locks.
	announced   uint64
	held        []lockstate.Held
	saveFailing bool
	// unwatchedKinds are those that the monitor's index has for this state.
	unwatchedKinds []pb.LockKind
	// readAgain wakes the goroutine that reads for this state. It is nil if none runs.
	readAgain chan struct{}
	// autoReleased names the lock of the latest automatic release, to space out its retries.
	autoReleased     string
	autoReleaseTime  time.Time
	autoReleaseRetry time.Duration
}

func (k *Monitor) newState(address string, record lockstate.Record) *state {
	s := &state{monitor: k, address: address, watchers: k.covering(address), backendTurn: make(chan struct{}, 1)}
	s.tracker = lockstate.Load(k.env, address, s.sources(), record)
	return s
}

func (s *state) sources() lockstate.Sources { return sourcesOf(s.watchers) }

func sourcesOf(watchers []*watcher) lockstate.Sources {
	sources := lockstate.Sources{}
	for _, w := range watchers {
		source := lockstate.Source{Name: w.Name}
		if w.Names != nil {
			source.Fingerprints = w.Names.Fingerprints
		}
		sources[w.slot] = source
	}
	return sources
}

// observe tells the tracker something that happened. It is true whether or not
// it can be stored, so a failed save is tried again and nothing is undone.
func (s *state) observe(tell func(*lockstate.Tracker)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.exitOnPanic()
	tell(s.tracker)
	err := s.save(s.tracker, s.monitor.store.Batch)
	recovered := s.saveFailing && err == nil
	if recovered {
		s.monitor.failingSaves.Add(-1)
	} else if err != nil && !s.saveFailing {
		s.monitor.failingSaves.Add(1)
		s.monitor.log.Error("cannot store a state's changes; trying again each second", "state", s.address, "error", err)
	}
	s.saveFailing = err != nil
	s.publish(recovered)
}

// decide lets a person's action change the tracker, but only if the change and
// its audit record can be stored. What choose did before an error is kept too,
// since a refusal is audited.
func (s *state) decide(choose func(*lockstate.Tracker) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.exitOnPanic()
	draft := s.tracker.Clone()
	refusal := choose(draft)
	if err := s.save(draft, s.monitor.store.Update); err != nil {
		return fault.Store(err)
	}
	s.tracker = draft
	s.publish(false)
	return refusal
}

// look lets see read the tracker.
func (s *state) look(see func(*lockstate.Tracker)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	see(s.tracker)
}

func (s *state) save(l *lockstate.Tracker, commit func(func(*store.Tx) error) error) error {
	changes := l.Unsaved()
	if !changes.Record {
		return nil
	}
	record, empty := l.Record(), l.Empty()
	err := commit(func(tx *store.Tx) error {
		err := errors.Join(tx.Append(changes.Events...), saveEnded(tx, changes))
		if empty {
			return errors.Join(err, ledgerTable.Delete(tx, s.address))
		}
		return errors.Join(err, ledgerTable.Put(tx, s.address, record))
	})
	if err != nil {
		return err
	}
	l.Saved()
	if count := s.monitor.countHits.Load(); count != nil && len(changes.Hits) > 0 {
		s.monitor.spawn(func() { (*count)(changes.Hits) })
	}
	return nil
}

func saveEnded(tx *store.Tx, changes lockstate.Changes) error {
	for _, lock := range changes.Ended {
		if err := endedTable.Put(tx, lock.GetName(), lock); err != nil {
			return err
		}
	}
	for _, name := range changes.Lost {
		lock, found, err := endedTable.Get(tx, name)
		if found {
			lock.End.Lost = true
			err = endedTable.Put(tx, name, lock)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// publish passes on what has changed, and starts the work that the tracker asks
// for. The caller holds s.mu.
func (s *state) publish(evenIfUnchanged bool) {
	revised := evenIfUnchanged || s.tracker.Revision() != s.announced
	if revised {
		s.announced = s.tracker.Revision()
		s.calmUntil.Store(nil)
		for _, link := range s.links {
			link.deliverSoon()
		}
		if held := s.tracker.Held(); len(held)+len(s.held) > 0 {
			s.monitor.announce(s, s.held, held)
			s.held = held
		}
		s.announceUnwatched()
	}
	s.startReading()
	s.startAutoRelease()
}
