package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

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
func (m *Monitor) List(ctx context.Context, viewer auth.Person, request *pb.ListLocksRequest) *pb.ListLocksResponse {
	listing := m.Search(ctx, viewer, request)
	return listing.Show(listing.Held)
}

// ListKnown is List without a read of any backend.
func (m *Monitor) ListKnown(viewer auth.Person, request *pb.ListLocksRequest) *pb.ListLocksResponse {
	listing := m.SearchKnown(viewer, request)
	return listing.Show(listing.Held)
}

// Search finds held locks. Those that a ref names are read afresh. It ignores
// the request's page size and token.
func (m *Monitor) Search(ctx context.Context, viewer auth.Person, request *pb.ListLocksRequest) Listing {
	q, began := m.queryOf(request), timestamppb.Now()
	if viewer.Has(auth.ActOnLocks) {
		m.noteRoot(q.rootState, q.root)
	}
	if q.ref == "" {
		return m.search(viewer, q)
	}
	read, failed := m.refreshRef(ctx, q)
	listing := m.search(viewer, q)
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
func (m *Monitor) SearchKnown(viewer auth.Person, request *pb.ListLocksRequest) Listing {
	return m.search(viewer, m.queryOf(request))
}

func (m *Monitor) search(viewer auth.Person, q query) Listing {
	// The sources come first, so that the locks are no older than they say.
	rest := &pb.ListLocksResponse{Sources: m.Sources(), Time: timestamppb.Now(), UnwatchedLocks: m.unwatchedLocks(q)}
	for _, source := range rest.Sources {
		if read := source.GetReadTime(); read != nil && (rest.ReadTime == nil || read.AsTime().Before(rest.ReadTime.AsTime())) {
			rest.ReadTime = read
		}
	}
	matching, partial := m.matching(q)
	if q.state != "" && !partial {
		sources := sourcesOf(m.covering(q.state))
		others, noneLeft := sources.Others(q.stores)
		rest.Unwatched = len(sources) == 0 || noneLeft || len(rest.UnwatchedLocks) > 0
		matching = slices.DeleteFunc(matching, func(held *HeldLock) bool { return len(others) > 0 && held.onlyIn(others) })
	}
	if q.ref != "" {
		rest.Resolution = &pb.Resolution{State: q.state, Partial: partial, Blocking: m.blocking(q.state, &viewer)}
		if len(matching) == 0 {
			m.suggest(q, viewer, rest.Resolution)
		}
	}
	return Listing{Held: matching, viewer: viewer, rest: rest}
}

// refreshRef reads the states that a ref stands for. Where those are not
// certain it has every source polled instead, and read is false.
func (m *Monitor) refreshRef(ctx context.Context, q query) (read bool, failed failures) {
	var addresses []string
	if held, partial := m.matching(q); !partial {
		for _, h := range held {
			addresses = append(addresses, h.state.address)
		}
	}
	switch {
	case len(addresses) > 0:
	case len(m.covering(q.state)) > 0:
		addresses = []string{q.state}
	case q.state != "":
	default:
		if gone := m.goneLock(q.ref); len(m.covering(gone.GetState())) > 0 {
			addresses = []string{gone.GetState()}
		} else if !q.ref.IsName() {
			// A lock that is newer than the last poll may be the one that is meant.
			m.allPollers().PollSoon(ctx)
		}
	}
	if len(addresses) > 0 {
		for _, lock := range m.blocking(q.state, nil) {
			addresses = append(addresses, lock.GetState())
		}
	}
	read, failed = len(addresses) > 0, failures{}
	for _, address := range slices.Compact(addresses) {
		s, done := m.use(address)
		failedHere, err := s.refresh(ctx, false) // An error means that the caller has gone.
		read = read && err == nil
		maps.Copy(failed, failedHere)
		done()
	}
	return read, failed
}

// Lookup returns a function that lists the locks of each ref in one diagnosis.
// An output can name dozens, so after a while it answers nil.
func (m *Monitor) Lookup(ctx context.Context, viewer auth.Person) func(ref string) *pb.ListLocksResponse {
	began := time.Now()
	return func(ref string) *pb.ListLocksResponse {
		if time.Since(began) > backendTimeout/2 {
			return nil
		}
		return m.List(ctx, viewer, &pb.ListLocksRequest{Ref: ref})
	}
}
