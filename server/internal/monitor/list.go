package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

const maxUnwatchedLocks = 100

// Listing answers a request for locks. To show a lock costs far more than to
// find it, so a caller that wants only some of Held shows only those.
type Listing struct {
	// Held is the locks that were found, in the order of their keys.
	Held []*HeldLock

	viewer auth.Person
	// rest is the answer without its locks.
	rest *pb.ListLocksResponse
}

// Show completes the answer with these of its locks, less any that have gone since.
func (l Listing) Show(held []*HeldLock) *pb.ListLocksResponse {
	l.rest.Locks = showAll(held, &l.viewer)
	return l.rest
}

// List returns every held lock that a request names, as Search finds them.
func (k *Monitor) List(ctx context.Context, viewer auth.Person, request *pb.ListLocksRequest) *pb.ListLocksResponse {
	listing := k.Search(ctx, viewer, request)
	return listing.Show(listing.Held)
}

// ListKnown is List without a read of any backend.
func (k *Monitor) ListKnown(viewer auth.Person, request *pb.ListLocksRequest) *pb.ListLocksResponse {
	listing := k.SearchKnown(viewer, request)
	return listing.Show(listing.Held)
}

// Search finds held locks. Those that a ref names are read afresh. It ignores
// the request's page size and token.
func (k *Monitor) Search(ctx context.Context, viewer auth.Person, request *pb.ListLocksRequest) Listing {
	q, began := k.queryOf(request), timestamppb.Now()
	if viewer.Has(auth.ActOnLocks) {
		k.noteRoot(q.rootState, q.root)
	}
	if q.ref == "" {
		return k.search(viewer, q)
	}
	read, failed := k.refreshRef(ctx, q)
	listing := k.search(viewer, q)
	if read && len(failed) == 0 {
		listing.rest.ReadTime = began
	}
	// A source's last poll may have worked, but "no lock" must not be believed now.
	for p, failure := range failed {
		if i := slices.IndexFunc(listing.rest.Sources, func(source *pb.Source) bool { return source.GetName() == p.Name }); i >= 0 {
			poll.MarkFailed(listing.rest.Sources[i], failure)
		}
	}
	return listing
}

// SearchKnown is Search without a read of any backend.
func (k *Monitor) SearchKnown(viewer auth.Person, request *pb.ListLocksRequest) Listing {
	return k.search(viewer, k.queryOf(request))
}

func (k *Monitor) search(viewer auth.Person, q query) Listing {
	// The sources come first, so that the locks are no older than they say.
	rest := &pb.ListLocksResponse{Sources: k.Sources(), Time: timestamppb.Now(), UnwatchedLocks: k.unwatchedLocks(q)}
	for _, source := range rest.Sources {
		if read := source.GetReadTime(); read != nil && (rest.ReadTime == nil || read.AsTime().Before(rest.ReadTime.AsTime())) {
			rest.ReadTime = read
		}
	}
	matching, partial := k.matching(q)
	if q.state != "" && !partial {
		sources := sourcesOf(k.covering(q.state))
		others, noneLeft := sources.Others(q.stores)
		rest.Unwatched = len(sources) == 0 || noneLeft || len(rest.UnwatchedLocks) > 0
		matching = slices.DeleteFunc(matching, func(held *HeldLock) bool { return len(others) > 0 && held.onlyIn(others) })
	}
	if q.ref != "" {
		rest.Resolution = &pb.Resolution{State: q.state, Partial: partial}
		if len(matching) == 0 {
			k.mention(q, viewer, rest.Resolution)
		}
	}
	return Listing{Held: matching, viewer: viewer, rest: rest}
}

// refreshRef reads the states that a ref stands for. Where those are not
// certain it has every source polled instead, and read is false.
func (k *Monitor) refreshRef(ctx context.Context, q query) (read bool, failed failures) {
	var addresses []string
	if held, partial := k.matching(q); !partial {
		for _, h := range held {
			addresses = append(addresses, h.state.address)
		}
	}
	switch {
	case len(addresses) > 0:
	case len(k.covering(q.state)) > 0:
		addresses = []string{q.state}
	case q.state != "":
	default:
		if gone := k.goneLock(q.ref); len(k.covering(gone.GetState())) > 0 {
			addresses = []string{gone.GetState()}
		} else if !q.ref.IsName() {
			// A lock that is newer than the last poll may be the one that is meant.
			k.allPollers().PollSoon(ctx)
		}
	}
	read, failed = len(addresses) > 0, failures{}
	for _, address := range slices.Compact(addresses) {
		s, done := k.use(address)
		failedHere, err := s.refresh(ctx, false) // An error means that the caller has gone.
		read = read && err == nil
		maps.Copy(failed, failedHere)
		done()
	}
	return read, failed
}

// noteRoot tells a watched state's tracker how a folder says that it is locked.
func (k *Monitor) noteRoot(address string, root *pb.Root) {
	if len(k.covering(address)) == 0 {
		return
	}
	s, done := k.use(address)
	defer done()
	s.observe(func(l *lockstate.Tracker) {
		l.NoteRoot(root, time.Now())
		l.Settle(time.Now())
	})
}

// unwatchedLocks returns the states that a query concerns and that lock where
// no source looks. The caller's folder outranks what is remembered of its state.
func (k *Monitor) unwatchedLocks(q query) (found []*pb.UnwatchedLock) {
	if q.ref == "" || q.isRoot() {
		if kinds := sourcesOf(k.covering(q.rootState)).Lack(q.root); len(kinds) > 0 {
			found = append(found, &pb.UnwatchedLock{State: q.rootState, Kinds: kinds})
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, address := range slices.Sorted(maps.Keys(k.unwatchedKinds)) {
		if address != q.rootState && (q.ref == "" || address == q.state) && len(found) < maxUnwatchedLocks {
			found = append(found, &pb.UnwatchedLock{State: address, Kinds: k.unwatchedKinds[address]})
		}
	}
	return found
}

// announceUnwatched keeps the monitor's index of unwatched kinds in step with the tracker. The caller holds s.mu.
func (s *state) announceUnwatched() {
	kinds, k := s.tracker.UnwatchedKinds(), s.monitor
	if slices.Equal(kinds, s.unwatchedKinds) {
		return
	}
	s.unwatchedKinds = kinds
	k.mu.Lock()
	if k.unwatchedKinds[s.address] = kinds; len(kinds) == 0 {
		delete(k.unwatchedKinds, s.address)
	}
	k.mu.Unlock()
	k.announce(nil, nil, nil)
}

// Lookup returns a function that lists the locks of each ref in one diagnosis.
// An output can name dozens, so after a while it answers nil.
func (k *Monitor) Lookup(ctx context.Context, viewer auth.Person) func(ref string) *pb.ListLocksResponse {
	began := time.Now()
	return func(ref string) *pb.ListLocksResponse {
		if time.Since(began) > backendTimeout/2 {
			return nil
		}
		return k.List(ctx, viewer, &pb.ListLocksRequest{Ref: ref})
	}
}
