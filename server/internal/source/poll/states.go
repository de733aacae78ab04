package poll

import (
	"context"

	"github.com/tfwho/tfwho/server/internal/backend"
)

// presence is what is known of whether a source has any state. A mistyped prefix
// lists without an error, and would otherwise pass for one whose states are all free.
type presence int

const (
	notKnown presence = iota
	noneFound
	someFound
)

// NoStateIn reports whether a backend's listing of names shows that it has no state.
// A backend that has no such listing is taken to have some.
func NoStateIn(ctx context.Context, b backend.Backend) (bool, error) {
	holder, lists := b.(backend.Holder)
	if !lists {
		return false, nil
	}
	states, err := holder.States(ctx)
	return err == nil && len(states) == 0, err
}

// lookForStates costs a listing, and so stops for good once a state or a lock has been found.
func (p *Poller) lookForStates() {
	p.mu.Lock()
	found := p.states == someFound
	p.mu.Unlock()
	if found {
		return
	}
	ctx, cancel := context.WithTimeout(p.life, ListTimeout)
	defer cancel()
	switch none, err := NoStateIn(ctx, p.Backend); {
	case err != nil:
		// Its locks were read, so it is not stale. The next poll asks again.
		p.log.Debug("cannot list a source's states", "source", p.Name, "error", err)
	case none:
		p.noteStates(noneFound)
	default:
		p.noteStates(someFound)
	}
}

func (p *Poller) noteStates(found presence) {
	p.mu.Lock()
	before := p.states
	p.states = max(before, found)
	changed := (before == noneFound) != (p.states == noneFound)
	p.mu.Unlock()
	if changed {
		p.observer.HealthChanged()
	}
}
