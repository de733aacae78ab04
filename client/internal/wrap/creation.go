package wrap

import (
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// creationPoll is how often a queued run asks after a lock on another state,
// of which its own stream brings no news.
const creationPoll = 500 * time.Millisecond

// creationLocks returns PostgreSQL's locks for creating other states that can block runs on this one.
func (n *notices) creationLocks() []*pb.Lock {
	state := n.brief.Info.GetState()
	if !strings.HasPrefix(state, "postgres://") {
		return nil
	}
	return ask(endPatience, func(ctx context.Context, conn *grpc.ClientConn) (*pb.ListLocksResponse, error) {
		return pb.NewLockServiceClient(conn).ListLocks(ctx, &pb.ListLocksRequest{Ref: state})
	}).GetResolution().GetBlocking()
}

// takenByThisEngine returns the one of those locks that this run's engine takes too, if any.
func (n *notices) takenByThisEngine(locks []*pb.Lock) *pb.Lock {
	if i := slices.IndexFunc(locks, func(lock *pb.Lock) bool { return lock.GetCreation().GetEngine() == n.brief.Info.GetEngine() }); i >= 0 {
		return locks[i]
	}
	return nil
}

// underCreationError is for a run that failed on the lock for creating a state.
// The daemon may not have read it yet, so it is never said to have gone.
func (n *notices) underCreationError(again string) []string {
	const prefix = "a state is being created: "
	locks := n.creationLocks()
	if lock := n.takenByThisEngine(locks); lock != nil {
		return notice(aboutLock(prefix, lock, again)...)
	}
	// An older OpenTofu takes Terraform's lock, and the queue does not hold it back for that.
	if len(locks) > 0 {
		return notice(aboutLock(prefix, locks[0], "run it again when that run has ended.")...)
	}
	return notice("a run that was creating a state in this database was in the way. tfwho does not see its lock, which may still be held.",
		"Next: run it again with -lock-timeout=10m, which waits for it.")
}
