package monitor

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/monitor/lockref"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

const maxNearest = 5

// checkHoldBlocksRuns returns nil unless a hold on the state is known to block no run.
// A backend takes a lock under any name, so a mistyped one would seem to work.
// Root is the caller's folder, if any.
func (s *state) checkHoldBlocksRuns(ctx context.Context, root *pb.Root) error {
	m := s.monitor
	pollers := m.covering(s.address)
	if len(pollers) == 0 {
		return m.notWatched(ctx, s.address)
	}
	used := false
	if m.Address(root.GetState()) == s.address {
		m.noteRoot(s.address, root)
	} else {
		s.inspect(func(t *lockstate.Tracker) { root, used = t.Root(), t.HasBeenLocked() })
	}
	switch {
	case root != nil && len(root.GetLockKinds()) == 0:
		return fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
			"state not held: runs on %s take no lock, so a hold would block none\n\nTurn locking on in its backend block, and run init.", inert.Line(s.address))
	case root != nil && len(sourcesOf(pollers).Lack(root)) == len(root.GetLockKinds()):
		return fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
			"state not held: runs on %s lock %s that the daemon does not watch, so a hold would block none\n\n"+
				"Have its operator add that as a source, or this endpoint to that source's aliases.", inert.Line(s.address), plain.Places(root.GetLockKinds()))
	case root != nil, used, !slices.ContainsFunc(pollers, canHold):
		return nil
	}
	states, err := statesOf(ctx, pollers)
	switch {
	case slices.Contains(states, s.address):
		return nil
	case err != nil:
		return fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED, "state not held: its backend cannot be read\n\n%v\nTry again when it can.", err)
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND,
		"state not held: there is no state at %s\n\nA hold is on one state, by its whole URL. To hold one that nothing has written yet, run tfwho hold in its root's folder.%s",
		inert.Line(s.address), nearestStates(s.address, states))
}

// checkHoldable returns nil if every source allows a hold, and a fresh read finds
// the state free. The caller has the backend's turn.
func (s *state) checkHoldable(ctx context.Context) error {
	if len(s.pollers) == 0 {
		return s.monitor.notWatched(ctx, s.address)
	}
	for _, p := range s.pollers {
		if !canHold(p) {
			return fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
				"state not held: a lock on %s ends with the connection or process that took it\n\n"+
					"A hold would vanish without a word when the daemon restarts. Tell your team instead, or take away write access.", p.Name)
		}
		if p.Rules.ReadOnly {
			return fault.New(pb.ErrorReason_ERROR_REASON_READ_ONLY,
				"state not held: %s is configured as read_only\n\nAsk the daemon's operator to change that.", p.Name)
		}
	}
	failed, err := s.read(ctx, false)
	for _, failure := range failed {
		return fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED, "state not held: its backend cannot be read\n\n%v\nTry again when it can.", failure)
	}
	if lock := s.firstLock(nil); lock != nil {
		return alreadyLocked(lock)
	}
	return err
}

func (m *Monitor) notWatched(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout/3)
	defer cancel()
	states, _ := statesOf(ctx, m.allPollers()) // The refusal stands without suggestions.
	if !lockref.Ref(address).IsURL() {
		return fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND,
			"state not held: %s is not a state's URL\n\nA hold is on one state. Give its URL, or run tfwho hold in its root's folder.%s", inert.Line(address), nearestStates(address, states))
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
		"state not held: the daemon does not watch %s\n\nCheck the address, or have its operator add the backend as a source.%s", inert.Line(address), nearestStates(address, states))
}

func canHold(p *poll.Poller) bool {
	_, can := p.Backend.(backend.Holder)
	return can
}

// statesOf returns the states of every source that answers, and the first failure.
func statesOf(ctx context.Context, pollers poll.Pollers) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, poll.ListTimeout)
	defer cancel()
	states := make([][]string, len(pollers))
	var lists errgroup.Group
	lists.SetLimit(concurrentReads)
	for i, p := range pollers {
		if holder, can := p.Backend.(backend.Holder); can {
			lists.Go(func() (err error) {
				states[i], err = holder.States(ctx)
				return err
			})
		}
	}
	err := lists.Wait()
	return slices.Concat(states...), err
}

func nearestStates(address string, states []string) string {
	nearest := lockref.Ref(address).Nearest(states, maxNearest)
	if len(nearest) == 0 {
		return ""
	}
	for i, state := range nearest {
		nearest[i] = inert.Line(state)
	}
	return "\nThe nearest states are:\n\n  " + strings.Join(nearest, "\n  ")
}
