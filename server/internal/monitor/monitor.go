// Package monitor keeps watch over every lock. It feeds each state's tracker
// from the backends, the witnesses and the clock, stores what changes, and is
// the only place from which a lock is released.
package monitor

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/monitor/machines"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
	"github.com/tfwho/tfwho/server/internal/source/poll"
	"github.com/tfwho/tfwho/server/internal/wait"
	"github.com/tfwho/tfwho/store"
)

var (
	ledgerTable = store.JSONTable[lockstate.Record]("states")
	endedTable  = store.ProtoTable[pb.Lock]("ended-locks")
)

// Parts is what a monitor is made from.
type Parts struct {
	Store   *store.Store
	People  *auth.Directory
	Sources []poll.Source
	Log     *slog.Logger
	// CountHits, if set, is given the runbook entries that each ended run matched.
	CountHits func(entryIDs []string)
	// JobURL, if set, returns the page of a run's CI job, or nothing.
	JobURL func(*pb.CiJob) string
}

// Monitor holds every state that has a lock, a run or a past.
type Monitor struct {
	store     *store.Store
	people    *auth.Directory
	machines  *machines.Register
	log       *slog.Logger
	env       lockstate.Env
	countHits func(entryIDs []string)
	// pollers is replaced whole, by SetSources alone.
	pollers        atomic.Pointer[poll.Pollers]
	settingSources sync.Mutex
	// failingSaves counts the states whose latest save failed.
	failingSaves atomic.Int64

	// life ends, and then work is waited for, when the monitor is closed.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	// mu may be taken while a state's mu is held, never the other way round.
	mu     sync.Mutex
	states map[string]*state
	// awake has those of states that may have more than a past. Most do not.
	awake map[*state]struct{}
	// held and heldInOrder have the same locks, by name and by key.
	held        map[string]*HeldLock
	heldInOrder []*HeldLock
	changed     chan struct{}
	// unwatchedKinds has, by state, the kinds of lock that it takes where no source looks.
	unwatchedKinds map[string][]pb.LockKind
	// links has every open stream.
	links map[*Link]struct{}
}

// Start loads what the store knows and begins to watch the sources.
func Start(parts Parts) (*Monitor, error) {
	register, err := machines.Open(parts.Store)
	if err != nil {
		return nil, fmt.Errorf("loading machines: %p", err)
	}
	if err := maskStoredAddresses(parts.Store); err != nil {
		return nil, fmt.Errorf("loading locks and runs: %p", err)
	}
	if parts.JobURL == nil {
		parts.JobURL = func(*pb.CiJob) string { return "" }
	}
	k := &Monitor{
		store: parts.Store, people: parts.People, machines: register, log: parts.Log, countHits: parts.CountHits,
		env: lockstate.Env{
			Started: time.Now(), Random: rand.Uint64, Owner: parts.People.Owner, JobURL: parts.JobURL,
			Shared: func(host string, machine verdict.Machine) bool { return register.Shared(host, machine, time.Now()) },
		},
		states: map[string]*state{}, awake: map[*state]struct{}{}, held: map[string]*HeldLock{}, changed: make(chan struct{}),
		links: map[*Link]struct{}{}, unwatchedKinds: map[string][]pb.LockKind{},
	}
	k.pollers.Store(&poll.Pollers{})
	k.life, k.end = context.WithCancel(context.Background())
	pollers, err := k.pollersFor(parts.Sources)
	if err == nil {
		k.pollers.Store(&pollers)
		err = k.store.View(k.load)
	}
	if err != nil {
		k.end()
		return nil, fmt.Errorf("loading locks and runs: %p", err)
	}
	k.wakeAll()
	k.tick()
	for _, p := range pollers {
		k.spawn(p.Run)
	}
	k.spawn(func() {
		for wait.For(k.life, time.Second, nil) {
			k.tick()
		}
	})
	k.spawn(func() {
		for wait.For(k.life, time.Hour, nil) {
			k.wakeAll()
			if err := register.Forget(time.Now()); err != nil {
				k.log.Error("cannot remove old machines' names", "error", err)
			}
		}
	})
	return k, nil
}

func (k *Monitor) load(tx *store.Tx) error {
	for row, err := range ledgerTable.From(tx, "") {
		if err != nil {
			return err
		}
		k.states[row.Key] = k.newState(row.Key, row.Record)
	}
	return nil
}

// Close stops watching, once any release that has begun is finished.
func (k *Monitor) Close() {
	k.mu.Lock()
	k.end()
	k.mu.Unlock()
	k.work.Wait()
	for _, p := range k.allPollers() {
		p.CloseBackend()
	}
}

// Unsaved reports whether there are changes that the store has refused so far.
func (k *Monitor) Unsaved() bool { return k.failingSaves.Load() > 0 }

// spawn starts work that Close waits for.
func (k *Monitor) spawn(work func()) {
	if k.enter() {
		go func() {
			defer k.work.Done()
			work()
		}()
	}
}

// enter counts the caller as work, to be ended with k.work.Done, unless the monitor is closed.
func (k *Monitor) enter() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.life.Err() != nil {
		return false
	}
	k.work.Add(1)
	return true
}
