package limit

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	// smallSize is the most that a caller without a token may send, and what
	// anyone may send without waiting for room.
	smallSize = 64 << 10
	// usualSize bounds every request but those that carry a log or a runbook.
	usualSize = 1 << 20
	// bulkMessageSize has space for a 16 MiB log over gRPC, and bulkSize for one with JSON's escapes.
	bulkMessageSize, bulkSize = 17 << 20, 40 << 20

	// patience is how long a request may take to arrive, and how
	// long a piece of an HTTP answer may go unread.
	patience = 2 * time.Minute
)

// room bounds the bytes of the requests that are decoded together. Bulk ones
// have their own, so that a queue of logs never holds up a run's report.
type room struct{ usual, bulk *semaphore.Weighted }

func newRoom() room {
	return room{usual: semaphore.NewWeighted(4 * usualSize), bulk: semaphore.NewWeighted(bulkSize)}
}

// take waits its turn for size bytes, which leave gives back.
func (r room) take(ctx context.Context, size int64) (leave func(), err error) {
	part := r.usual
	if size > usualSize {
		part = r.bulk
	}
	if err := part.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return func() { part.Release(size) }, nil
}

// TooLargeForGRPC is the API's error for a request that gRPC has refused for its size.
func TooLargeForGRPC() error { return tooLarge(bulkMessageSize) }

func tooLarge(limit int64) error {
	amount, unit := limit>>20, "MiB"
	if amount == 0 {
		amount, unit = limit>>10, "KiB"
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "the request is larger than %d %s\n\nNothing was done. Send less.", amount, unit)
}
