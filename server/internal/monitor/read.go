package monitor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tfwho/tfwho/internal/retry"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/source/poll"
	"github.com/tfwho/tfwho/server/internal/wait"
)

const (
	backendTimeout  = 15 * time.Second
	concurrentReads = 8
	// frequentPoll keeps a waiter's start within a second of an unwrapped holder's
	// unlock, and leaves a slow read room within the 2 s of an unbroken view.
	frequentPoll = 500 * time.Millisecond
	maxReadRetry = 30 * time.Second
)

// takeBackendTurn waits until no other read or release of this state is under
// way. Unless it fails, the caller must call endBackendTurn.
func (s *state) takeBackendTurn(ctx context.Context) error {
	select {
	case s.backendTurn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *state) endBackendTurn() { <-s.backendTurn }

// refresh reads the state's locks. firstRead says that their source has never been read whole.
func (s *state) refresh(ctx context.Context, firstRead bool) (failures, error) {
	if err := s.takeBackendTurn(ctx); err != nil {
		return nil, err
	}
	defer s.endBackendTurn()
	defer s.exitOnPanic()
	return s.read(ctx, firstRead)
}

// read is refresh for a caller that has the backend's turn. It returns what
// went wrong with each slot that could not be read.
func (s *state) read(ctx context.Context, firstRead bool) (failures, error) {
	var ticket lockstate.Ticket
	s.inspect(func(t *lockstate.Tracker) { ticket = t.BeginRead(time.Now()) })

	parts, errs := make([]backend.Lock, len(s.pollers)), make([]error, len(s.pollers))
	limited, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	var reads sync.WaitGroup
	for i, p := range s.pollers {
		// Waiting for a source that is known to hang would slow the others.
		if errs[i] = p.LastFailure(); errs[i] == nil || len(s.pollers) == 1 {
			reads.Go(func() { parts[i], errs[i] = p.Read(limited, s.address) })
		}
	}
	reads.Wait()
	if errors.Is(ctx.Err(), context.Canceled) {
		// The caller gave up, which says nothing about the backend.
		return nil, ctx.Err()
	}
	reading, failed := lockstate.Reading{FirstLook: firstRead}, failures{}
	for i, p := range s.pollers {
		if errs[i] == nil {
			reading.Parts = append(reading.Parts, parts[i])
		} else if !errors.Is(errs[i], backend.ErrGone) {
			reading.Failed, failed[p] = append(reading.Failed, p.Slot), errs[i]
		}
	}
	s.update(func(t *lockstate.Tracker) { t.FinishRead(ticket, reading, time.Now()) })
	s.reconnectMisspeltRuns()
	return failed, nil
}

// failures has the error of each source that a read could not use.
type failures map[*poll.Poller]error

// among returns the failure of any of slots.
func (f failures) among(slots []backend.Slot) error {
	for p, err := range f {
		if slices.Contains(slots, p.Slot) {
			return err
		}
	}
	return nil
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
		wait.Wake(s.readAgain)
	}
}

// keepReading reads until nothing waits on a read. Reports that arrive during
// one read share the next.
func (s *state) keepReading(wake chan struct{}) {
	pauses := retry.Doubling(time.Second, maxReadRetry)
	for {
		_, _ = s.refresh(s.monitor.life, false) // The tracker keeps what failed.
		atOnce, frequent, more := s.wantsMoreReads(wake)
		span := frequentPoll
		switch {
		case !more:
			return
		case atOnce:
			span = 0
		case !frequent:
			span = pauses.Next()
		}
		if !wait.For(s.monitor.life, span, wake) {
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
