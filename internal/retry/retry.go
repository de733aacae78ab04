// Package retry gives the pauses between tries of something that keeps failing.
package retry

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Pauses is a series of pauses. It is not safe for concurrent use.
type Pauses struct{ series backoff.ExponentialBackOff }

// Doubling returns pauses that double from first up to longest. Each is cut by
// up to half at random, so that clients which failed together do not all return
// together. None is made longer, since deadlines and the manual rely on both limits.
func Doubling(first, longest time.Duration) *Pauses {
	// The library varies a pause both ways. Three quarters of a limit, give or
	// take a third, is between half of the limit and all of it.
	return &Pauses{backoff.ExponentialBackOff{
		InitialInterval: first / 4 * 3, MaxInterval: longest / 4 * 3, RandomizationFactor: 1.0 / 3, Multiplier: 2,
	}}
}

// Next returns how long to wait after another failure.
func (p *Pauses) Next() time.Duration { return p.series.NextBackOff() }

// Reset starts the series again, after a success.
func (p *Pauses) Reset() { p.series.Reset() }
