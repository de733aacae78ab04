// Package limit keeps one caller from using up the daemon: it bounds the rate
// and the size of calls. Every limit is far above honest use.
package limit

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// remembered bounds the buckets' own memory. One that is forgotten starts full.
const remembered = 10_000

// buckets allows each key a steady rate, and a burst on top.
type buckets struct {
	perSecond, burst int
	byKey            *lru.Cache[string, *rate.Limiter]
}

func newBuckets(perSecond, burst int) buckets {
	byKey, _ := lru.New[string, *rate.Limiter](remembered) // It fails only for a size below one.
	return buckets{perSecond: perSecond, burst: burst, byKey: byKey}
}

func (b buckets) take(key string) error {
	bucket, known := b.byKey.Get(key)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(b.perSecond), b.burst)
		b.byKey.Add(key, bucket)
	}
	if bucket.AllowN(time.Now(), 1) {
		return nil
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
		"too many calls: the limit is %d a second, after a burst of %d\n\nWait a moment, then try again.", b.perSecond, b.burst)
}
