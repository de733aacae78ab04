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

// checkHoldBlocksRuns returns an error if a hold on the state is known to block no run,
// and a warning if it may not. Root is the caller's folder, if any.
func (s *state) checkHoldBlocksRuns(ctx context.Context, root *pb.Root) (warning string, _ error) {
	m := s.monitor
	pollers := m.covering(s.address)
	if len(pollers) == 0 {
		return "", m.notWatched(ctx, s.address)
	}
	if m.Address(root.GetState()) == s.address {
		m.noteRoot(s.address, root)
	} else {
		root = nil
	}
	locking, lockless, used := root, root != nil && len(root.GetLockKinds()) == 0, false
	s.inspect(func(t *lockstate.Tracker) {
		if used = t.HasBeenLocked(); root == nil {
			locking, lockless = t.Root(), t.TakesNoLock()
		}
	})
	switch {
	case lockless:
		return "", fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
			"state not held: runs on %s take no lock, so a hold would block none\n\n"+
				"Turn locking on in its backend block, run init, and then run tfwho hold in that folder.", inert.Line(s.address))
	case locking != nil && len(sourcesOf(pollers).Lack(locking)) == len(locking.GetLockKinds()):
		return "", fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
			"state not held: runs on %s lock %s that the daemon does not watch, so a hold would block none\n\n"+
				"Have its operator add that as a source, or this endpoint to that source's aliases.", inert.Line(s.address), plain.Places(locking.GetLockKinds()))
	case root == nil && locking != nil, used, !slices.ContainsFunc(pollers, canHold):
		return "", nil
	}
	return s.checkExists(ctx, pollers, root)
}

// checkExists lets only the state of the caller's folder, root, be held before it exists.
// A backend takes a lock under any name, so a mistyped one would seem to work.
func (s *state) checkExists(ctx context.Context, pollers poll.Pollers, root *pb.Root) (warning string, _ error) {
	states, err := statesOf(ctx, pollers)
	var workspaces lockref.Workspaces
	for _, pattern := range root.GetWorkspaces() {
		workspaces = append(workspaces, s.monitor.Address(pattern))
	}
	siblings := slices.DeleteFunc(slices.Clone(states), func(state string) bool { return !workspaces.Have(state) })
	switch {
	case slices.Contains(states, s.address):
		return "", nil
	case err != nil && root == nil:
		return "", fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED, "state not held: its backend cannot be read\n\n%v\nTry again when it can.", err)
	case err != nil:
		return "Check that this state exists, since the states could not be listed: " + inert.Line(err.Error()), nil
	case root == nil:
		return "", fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND,
			"state not held: there is no state at %s\n\nA hold is on one state, by its whole URL. To hold one that nothing has written yet, run tfwho hold in its root's folder.%s",
			inert.Line(s.address), nearestStates(s.address, states))
	case root.GetWorkspaceFromVariable() && len(siblings) > 0:
		return "", fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND,
			"state not held: TF_WORKSPACE names a workspace that has no state, at %s\n\nCheck its spelling. To hold a new workspace, first create it with: terraform workspace new NAME%s",
			inert.Line(s.address), nearestStates(s.address, siblings))
	}
	return "Nothing has written this state yet, as far as the daemon can see. Check that it is the one that you mean." + nearestStates(s.address, states), nil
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
