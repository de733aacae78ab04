package messages

import (
	"maps"
	"time"

	"golang.org/x/time/rate"

	"github.com/tfwho/tfwho/internal/retry"
	"github.com/tfwho/tfwho/notify"
)

const (
	// Slack allows about one post a second in each channel.
	postGap = time.Second
	// Slack allows 50 edits a minute. The burst and the rate add up to less.
	editBurst, editsPerMinute = 8, 40
	// editGap keeps one restless message from using up the edits of all.
	editGap = 500 * time.Millisecond

	firstRetry, longestRetry = time.Second, 30 * time.Second
	// refusalLife is how long until a place is tried again: the bot may be invited later.
	refusalLife = 5 * time.Minute
)

// pace keeps calls within Slack's limits, and backs off while they fail.
type pace struct {
	edits *rate.Limiter
	// Slack throttles each method by itself.
	posting, editing backoff
	// resting holds the end of the pause for each place or message, and refused
	// that for each place that Slack will not deliver to.
	resting, refused map[string]time.Time
}

// backoff holds back one of Slack's methods after it has failed.
type backoff struct {
	until  time.Time
	pauses *retry.Pauses
	// target is the place or message of the latest failure.
	target string
}

func newBackoff() backoff { return backoff{pauses: retry.Doubling(firstRetry, longestRetry)} }

func newPace() *pace {
	return &pace{
		edits:   rate.NewLimiter(rate.Every(time.Minute/editsPerMinute), editBurst),
		posting: newBackoff(), editing: newBackoff(),
		resting: map[string]time.Time{}, refused: map[string]time.Time{},
	}
}

func (p *pace) lane(e *apiCall) (method *backoff, target string, gap time.Duration) {
	if e.verb == edit {
		return &p.editing, keyOf(e.message), editGap
	}
	return &p.posting, e.message.To, postGap
}

// wait returns how long until a call is worth trying, or zero if it is now.
func (p *pace) wait(e *apiCall, now time.Time) time.Duration {
	if e.verb == edit && p.edits.TokensAt(now) < 1 {
		return tick
	}
	method, target, _ := p.lane(e)
	return max(0, method.until.Sub(now), p.resting[target].Sub(now), p.refused[target].Sub(now))
}

func (p *pace) refuses(place string, now time.Time) bool { return now.Before(p.refused[place]) }

func (p *pace) record(e *apiCall, failure *notify.DeliveryError, now time.Time) {
	over := func(_ string, until time.Time) bool { return now.After(until) }
	maps.DeleteFunc(p.resting, over)
	maps.DeleteFunc(p.refused, over)
	method, target, gap := p.lane(e)
	p.resting[target] = now.Add(gap)
	if e.verb == edit {
		p.edits.AllowN(now, 1)
	}
	switch {
	case failure == nil:
		*method = newBackoff()
	case !failure.Permanent:
		pause := method.pauses.Next()
		// Other targets go first next time, in case only this one is failing.
		// They wait longer only once a second target has failed too.
		shared := pause
		if method.target == target {
			shared = firstRetry
		}
		method.until, method.target = now.Add(max(shared, failure.RetryAfter)), target
		p.resting[target] = now.Add(max(pause, failure.RetryAfter) + 2*tick)
	case e.verb == post:
		p.refused[target] = now.Add(refusalLife)
	}
}
