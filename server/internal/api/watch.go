package api

import (
	"context"
	"net/http"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/monitor"
)

const (
	maxWatches = 100
	// watchBeat also keeps the ages in evidence current, and rechecks the token.
	watchBeat = 5 * time.Second
	// A pause after each message folds a burst of changes into one. It grows with
	// the list, so that a watch's cost to the daemon does not.
	watchPause, watchPausePerLock = 200 * time.Millisecond, time.Millisecond
	unreadLimit                   = time.Minute
)

// lockLister is what a watch needs of the monitor.
type lockLister interface {
	Changed() <-chan struct{}
	Search(context.Context, auth.Person, *pb.ListLocksRequest) monitor.Listing
	ListKnown(auth.Person, *pb.ListLocksRequest) *pb.ListLocksResponse
}

// watches serves WatchLocks. Nothing is queued: a message is made only when the
// one before has been taken, so a slow reader delays nobody else.
type watches struct {
	locks  lockLister
	people *auth.Directory

	mu sync.Mutex
	// open counts the streams of each person.
	open map[string]int
}

func (w *watches) serve(ctx context.Context, caller auth.Caller, request *pb.WatchLocksRequest, send func(*pb.WatchLocksResponse) error) error {
	defer w.count(caller.Name, -1)
	if w.count(caller.Name, +1) > maxWatches {
		return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY, "%s is watching locks in %d places already\n\nClose one of them.", caller.Name, maxWatches)
	}
	// This reads the backend. From then on the polls keep the locks current.
	w.locks.Search(ctx, caller.Person, &pb.ListLocksRequest{Ref: request.GetRef(), Root: request.GetRoot()})
	for {
		changed, beat := w.locks.Changed(), time.After(watchBeat)
		person, err := w.people.Recheck(caller, auth.ReadLocks)
		if err != nil {
			return err
		}
		message := w.snapshot(person, request)
		pause := min(watchBeat, watchPause+time.Duration(len(message.Locks))*watchPausePerLock)
		if err := sendInTime(send, message); err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		select {
		case <-changed:
		case <-beat:
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}

func (w *watches) count(person string, change int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open[person] += change
	return w.open[person]
}

func (w *watches) snapshot(viewer auth.Person, watched *pb.WatchLocksRequest) *pb.WatchLocksResponse {
	list := w.locks.ListKnown(viewer, &pb.ListLocksRequest{Ref: watched.GetRef(), Root: watched.GetRoot(), Stores: watched.GetStores()})
	return &pb.WatchLocksResponse{
		Locks: list.GetLocks(), Sources: list.GetSources(), Unwatched: list.GetUnwatched(), UnwatchedLocks: list.GetUnwatchedLocks(),
		Resolution: list.GetResolution(), Time: list.GetTime(), ReadTime: list.GetReadTime(),
	}
}

// sendInTime gives up on a reader that takes nothing. The send that it leaves
// behind returns when the handler does.
func sendInTime(send func(*pb.WatchLocksResponse) error, message *pb.WatchLocksResponse) error {
	sent := make(chan error, 1)
	go func() { sent <- send(message) }()
	select {
	case err := <-sent:
		return err
	case <-time.After(unreadLimit):
		return status.Error(codes.Unavailable, "the stream went unread for a minute\n\nWatch again.")
	}
}

// unbufferWatch keeps nginx from holding a watch's messages back until its buffer is full.
func unbufferWatch(_ context.Context, w http.ResponseWriter, message proto.Message) error {
	if _, watching := message.(*pb.WatchLocksResponse); watching {
		w.Header().Set("X-Accel-Buffering", "no")
	}
	return nil
}
