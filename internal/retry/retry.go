// Package retry gives the pauses between tries of something that keeps failing.
package retry

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Pauses is a series of pauses. It is not safe for concurrent use.
type Pauses struct{ series backoff.ExponentialBackOff }

// Doubling returns pauses that double from first up to longest. Each is cut by up
// to a quarter at random, so that callers which failed together do not all return
// together. None is made longer, since deadlines and the manual rely on both limits.
func Doubling(first, longest time.Duration) *Pauses { return newPauses(first, longest, 0.25) }

// Scattered is Doubling with a cut of up to half. It is for clients that call
// by the thousand, and would otherwise swamp a daemon that has just restarted.
func Scattered(first, longest time.Duration) *Pauses { return newPauses(first, longest, 0.5) }

func newPauses(first, longest time.Duration, cut float64) *Pauses {
	// The library varies a pause both ways, so it is given the middle of the range.
	middle := 1 - cut/2
	return &Pauses{backoff.ExponentialBackOff{
		InitialInterval:     time.Duration(float64(first) * middle),
		MaxInterval:         time.Duration(float64(longest) * middle),
		RandomizationFactor: cut / 2 / middle,
		Multiplier:          2,
	}}
}

// Next returns how long to wait after another failure.
func (p *Pauses) Next() time.Duration { return p.series.NextBackOff() }

// Reset starts the series again, after a success.
func (p *Pauses) Reset() { p.series.Reset() }
