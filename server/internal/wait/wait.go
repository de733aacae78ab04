// Package wait lets a loop sleep until its next round, or until it is woken.
package wait

import (
	"context"
	"time"
)

// For waits for span or for wake, and reports whether ctx is still live.
func For(ctx context.Context, span time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(span)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Wake wakes the receiver of a channel of capacity one, without waiting.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
