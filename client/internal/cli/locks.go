package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfwho/tfwho/client/internal/look"
	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/target"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	lockHelp   = "LOCK is a lock's ID, its name or its state."
	lockOrHere = lockHelp + " Left out, it is the lock on this directory's state."
)

func locksCommand(s *session) *cobra.Command {
	var watch bool
	command := &cobra.Command{
		Use:   "locks [LOCK]",
		Short: "Show the locks, with a verdict on each and its evidence",
		Long:  "Show the locks, with a verdict on each and its evidence.\n\n" + lockHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ref := strings.TrimSpace(strings.Join(args, ""))
			if watch {
				return s.watchLocks(command.Context(), ref)
			}
			list, err := s.listLocks(command.Context(), ref)
			if err != nil {
				return err
			}
			if s.asJSON {
				return s.printJSON(list)
			}
			s.screen().Locks(list)
			return s.showUnwatchedRuns(command.Context(), ref, list)
		},
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "keep showing them as they change; with --json, one line for each change")
	return s.withJSON(command)
}

// listLocks returns the locks that ref stands for, with what a look at this machine says of them.
func (s *session) listLocks(ctx context.Context, ref string, stores ...*pb.Store) (*pb.ListLocksResponse, error) {
	list, err := listAll(ctx, s.locks().ListLocks, &pb.ListLocksRequest{Ref: ref, Stores: stores})
	if err == nil {
		list.Locks, err = look.Report(ctx, s.locks(), list.GetLocks())
	}
	return list, err
}

// showUnwatchedRuns follows a list of locks with the wrapped runs whose locks
// cannot be in it. On such a backend they are all that tfwho knows.
func (s *session) showUnwatchedRuns(ctx context.Context, ref string, shown *pb.ListLocksResponse) error {
	if ref != "" && !shown.GetUnwatched() {
		return nil
	}
	all, err := listAll(ctx, s.runs().ListRuns, &pb.ListRunsRequest{State: ref})
	if err != nil {
		return err
	}
	isShown := map[string]bool{}
	for _, lock := range shown.GetLocks() {
		isShown[lock.GetState()] = true
	}
	var unwatched []*pb.Run
	for _, run := range all.GetRuns() {
		state := run.GetInfo().GetState()
		if state == "" || !run.GetStatus().GetHolding() || isShown[state] {
			continue
		}
		list, err := s.locks().ListLocks(ctx, &pb.ListLocksRequest{Ref: state, Stores: run.GetInfo().GetStores()})
		if err != nil {
			return err
		}
		if list.GetUnwatched() {
			unwatched = append(unwatched, run)
		}
	}
	s.screen().UnwatchedRuns(unwatched)
	return nil
}

// findLock returns the one lock that a command's optional LOCK argument stands for.
func (s *session) findLock(ctx context.Context, args []string) (*pb.Lock, error) {
	ref, err := lockRef(args)
	if err != nil {
		return nil, err
	}
	var here target.State
	if len(args) == 0 {
		here, _ = target.StateHere(".", os.Environ())
	}
	list, err := s.listLocks(ctx, ref, here.Stores...)
	if err != nil {
		return nil, err
	}
	switch locks := list.GetLocks(); len(locks) {
	case 0:
		return nil, noLock(ref, list)
	case 1:
		return locks[0], nil
	default:
		choices := ""
		for _, lock := range locks {
			choices += "\n  " + inert.Line(fmt.Sprintf("%s  %s  %s", lock.GetName(), lock.GetState(), lock.GetWho()))
		}
		return nil, exit{exitRefused, fmt.Errorf("nothing was done: %d locks match %s\n\nGive the name of one:%s", len(locks), inert.Line(ref), choices)}
	}
}

// lockRef returns a command's LOCK argument, else this directory's state.
func lockRef(args []string) (string, error) {
	if len(args) > 0 {
		// An unset shell variable must not come to mean every lock, or this directory's.
		if ref := strings.TrimSpace(args[0]); ref != "" {
			return ref, nil
		}
		return "", errors.New("nothing was done: the lock's name is empty\n\n" + lockHelp)
	}
	state, err := target.Here(".", os.Environ())
	if err != nil {
		return "", fmt.Errorf("cannot tell which state this directory uses: %w\n\nName the lock instead. See: tfwho locks", err)
	}
	return state, nil
}

func noLock(ref string, list *pb.ListLocksResponse) error {
	if list.GetUnwatched() {
		return fmt.Errorf("the daemon does not watch %s\n\nIt can neither see nor release a lock there. Have its operator add the backend as a source, or this endpoint to that source's aliases.", inert.Line(ref))
	}
	for _, source := range list.GetSources() {
		if source.GetStale() {
			return fmt.Errorf("no lock is known for %s, but %s cannot be read\n\n%s\nTry again when it can.", inert.Line(ref), source.GetName(), source.GetError())
		}
	}
	return fmt.Errorf("no lock matches %s\n\nIt may have gone already. See the ones that are held with: tfwho locks", inert.Line(ref))
}
