package monitor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

const (
	backendTimeout = 15 * time.Second
	// frequentPoll keeps a waiter's start within a second of an unwrapped holder's
	// unlock, and leaves a slow read room within the 2 s of an unbroken view.
	frequentPoll = 500 * time.Millisecond
	maxReadRetry = 30 * time.Second
	// maxReads bounds the connections to one source when every run reconnects at once.
	maxReads = 64
)

// withBackend calls use when no other read or release of this state is under way.
func (s *state) withBackend(ctx context.Context, use func() error) error {
	select {
	case s.backendTurn <- struct{}{}:
		defer func() { <-s.backendTurn }()
		defer s.exitOnPanic()
		return use()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refresh reads the state's locks.
func (s *state) refresh(ctx context.Context, firstLook bool) (failed failures, err error) {
	err = s.withBackend(ctx, func() (err error) {
		failed, err = s.read(ctx, firstLook)
		return err
	})
	return failed, err
}

// read is refresh for a caller that is inside withBackend. It returns what
// went wrong with each slot that could not be read.
func (s *state) read(ctx context.Context, firstLook bool) (failures, error) {
	var ticket lockstate.Ticket
	s.look(func(l *lockstate.Tracker) { ticket = l.BeginRead(time.Now()) })

	parts, errs := make([]backend.Lock, len(s.watchers)), make([]error, len(s.watchers))
	var reads sync.WaitGroup
	for i, w := range s.watchers {
		// Waiting for a source that is known to hang would slow the others.
		if errs[i] = w.lastFailure(); errs[i] == nil || len(s.watchers) == 1 {
			reads.Go(func() { parts[i], errs[i] = w.read(ctx, s.address) })
		}
	}
	reads.Wait()
	if errors.Is(ctx.Err(), context.Canceled) {
		// The caller gave up, which says nothing about the backend.
		return nil, ctx.Err()
	}
	reading, failed := lockstate.Reading{FirstLook: firstLook}, failures{}
	for i, w := range s.watchers {
		if errs[i] == nil {
			reading.Parts = append(reading.Parts, parts[i])
		} else if !errors.Is(errs[i], backend.ErrGone) {
			reading.Failed, failed[w] = append(reading.Failed, w.slot), errs[i]
		}
	}
	s.observe(func(l *lockstate.Tracker) { l.FinishRead(ticket, reading, time.Now()) })
	s.fetchNamedRuns()
	return failed, nil
}

// failures has the error of each source that a read could not use.
type failures map[*watcher]error

// among returns the failure of any of slots.
func (f failures) among(slots []backend.Slot) error {
	for w, err := range f {
		if slices.Contains(slots, w.slot) {
			return err
		}
	}
	return nil
}

func (w *watcher) read(ctx context.Context, address string) (backend.Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	if err := w.reading.Acquire(ctx, 1); err != nil {
		return backend.Lock{}, fmt.Errorf("waiting behind other reads of %s: %w", w.Name, err)
	}
	defer w.reading.Release(1)
	part, err := w.Backend.Read(ctx, address)
	part.Place = w.slot.Place
	return part, err
}

func unreadable(err error) error {
	return fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED,
		"lock not released: its backend cannot be read\n\n%v\nHave the daemon's operator check its credentials and network, then try again.", err)
}

// startReading makes sure that the reads which the tracker wants will happen.
// The caller holds s.mu.
func (s *state) startReading() {
	switch {
	case s.readAgain == nil && (s.tracker.WantsRead() || s.tracker.WantsFrequentReads(time.Now())):
		s.readAgain = make(chan struct{}, 1)
		wake := s.readAgain
		s.monitor.spawn(func() { s.keepReading(wake) })
	case s.readAgain != nil && s.tracker.WantsReadAtOnce():
		signal(s.readAgain)
	}
}

// keepReading reads until nothing waits on a read. Reports that arrive during
// one read share the next.
func (s *state) keepReading(wake chan struct{}) {
	for retry := time.Second; ; {
		_, _ = s.refresh(s.monitor.life, false) // The tracker keeps what failed.
		atOnce, frequent, more := s.wantsMoreReads(wake)
		span := frequentPoll
		switch {
		case !more:
			return
		case atOnce:
			span = 0
		case !frequent:
			span, retry = retry, min(2*retry, maxReadRetry)
		}
		if !pause(s.monitor.life, span, wake) {
			return
		}
	}
}

func (s *state) wantsMoreReads(wake chan struct{}) (atOnce, frequent, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-wake:
	default:
	}
	atOnce, frequent = s.tracker.WantsReadAtOnce(), s.tracker.WantsFrequentReads(time.Now())
	if more = frequent || s.tracker.WantsRead(); !more {
		s.readAgain = nil
	}
	return atOnce, frequent, more
}
