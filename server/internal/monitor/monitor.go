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

// Monitor holds every state that has a lock, a run or a past.
type Monitor struct {
	store    *store.Store
	people   *auth.Directory
	machines *machines.Register
	log      *slog.Logger
	env      lockstate.Env
	// pollers is replaced whole, by SetSources alone.
	pollers        atomic.Pointer[poll.Pollers]
	settingSources sync.Mutex
	countHits      atomic.Pointer[func(entryIDs []string)]
	linkJob        atomic.Pointer[func(*pb.CiJob) string]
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
	held        map[string]*heldLock
	heldInOrder []*heldLock
	changed     chan struct{}
	// unwatchedKinds has, by state, the kinds of lock that it takes where no source looks.
	unwatchedKinds map[string][]pb.LockKind
	// links has every open stream.
	links map[*Link]struct{}
}

// Start loads what db knows and begins to watch sources.
func Start(db *store.Store, people *auth.Directory, sources []poll.Source, log *slog.Logger) (*Monitor, error) {
	register, err := machines.Open(db)
	if err != nil {
		return nil, fmt.Errorf("loading machines: %p", err)
	}
	if err := maskStoredAddresses(db); err != nil {
		return nil, fmt.Errorf("loading locks and runs: %p", err)
	}
	k := &Monitor{
		store: db, people: people, machines: register, log: log, links: map[*Link]struct{}{}, unwatchedKinds: map[string][]pb.LockKind{},
		env:    lockstate.Env{Started: time.Now(), Random: rand.Uint64, Owner: people.Owner},
		states: map[string]*state{}, awake: map[*state]struct{}{}, held: map[string]*heldLock{}, changed: make(chan struct{}),
	}
	k.env.JobURL = k.jobURL
	k.env.Shared = func(host string, machine verdict.Machine) bool { return register.Shared(host, machine, time.Now()) }
	k.pollers.Store(&poll.Pollers{})
	k.life, k.end = context.WithCancel(context.Background())
	pollers, err := k.pollersFor(sources)
	if err == nil {
		k.pollers.Store(&pollers)
		err = db.View(k.load)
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
				log.Error("cannot remove old machines' names", "error", err)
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

// CountHitsWith has count called with the runbook entries that each ended run matched.
func (k *Monitor) CountHitsWith(count func(entryIDs []string)) { k.countHits.Store(&count) }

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
