package messages

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/tfwho/tfwho/internal/retry"
	"github.com/tfwho/tfwho/notify"
	"github.com/tfwho/tfwho/server/internal/slack/lookup"
)

const (
	rosterLife  = 15 * time.Minute
	rosterRetry = 20 * time.Second
	// rosterTimeout allows for 40,000 accounts at Slack's 4,000 a minute.
	rosterTimeout = 10 * time.Minute
)

// roster is Slack's directory as it was last read. It is read in the
// background, since that can take minutes.
type roster struct{ latest atomic.Pointer[lookup.Roster] }

// current also reports whether the first attempt to read it is still under way.
func (r *roster) current() (_ lookup.Roster, searching bool) {
	if latest := r.latest.Load(); latest != nil {
		return *latest, false
	}
	return lookup.Roster{}, true
}

func (r *roster) keepFresh(ctx context.Context, slack *notify.Slack, log *slog.Logger) {
	afterFailure := retry.Doubling(rosterRetry, rosterLife)
	for {
		reading, cancel := context.WithTimeout(ctx, rosterTimeout)
		accounts, err := slack.Directory(reading)
		cancel()
		pause := rosterLife
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			log.Warn("cannot read Slack's directory, so people without a Slack ID may not be found; see `tfwhod slack check`", "error", err)
			r.latest.CompareAndSwap(nil, &lookup.Roster{})
			pause = afterFailure.Next()
		default:
			r.latest.Store(new(lookup.NewRoster(accounts)))
			afterFailure.Reset()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
