package lockstate

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// holdOperation is the Operation in a hold's lock.
const holdOperation = "hold"

// holdIntent is stored before a hold's lock is taken, so that the lock is
// known for a hold, and expires, even if the daemon dies in between. Its JSON
// names are stored format.
type holdIntent struct {
	Hold wire[*pb.Hold] `json:"hold"`
	Info backend.Info   `json:"info"`
	// Taken has the parts as the backend returned them. Some backends keep no Info.
	Taken []backend.Lock `json:"taken,omitempty"`
}

// BeginHold records that a hold is about to be taken, and returns its lock's info.
func (t *Tracker) BeginHold(by Actor, reason string, span time.Duration, now time.Time) backend.Info {
	expiry := now.Add(span)
	a, b := t.env.Random(), t.env.Random()
	t.pendingHold = &holdIntent{
		Hold: wireOf(&pb.Hold{Person: by.Person, Reason: reason, ExpireTime: timestamppb.New(expiry)}),
		Info: backend.Info{
			// Some backends accept only a UUID.
			ID:        fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", a>>32, a>>16&0xffff, a&0xffff, b>>48, b&(1<<48-1)),
			Operation: holdOperation, Who: by.Person + "@tfwho", Version: "tfwho", Created: now.UTC(),
			// A blocked engine prints this to its terminal without escaping it.
			Info: fmt.Sprintf("%s (held on purpose until %s)", inert.Line(reason), expiry.UTC().Format(time.RFC3339)),
		},
	}
	t.log(&pb.Event{
		Kind: pb.EventKind_EVENT_KIND_HOLD_STARTED, Person: by.Person, Via: by.Via, Reason: reason,
		Detail: "Until " + expiry.UTC().Format(time.RFC3339) + ".",
	}, now)
	return t.pendingHold.Info
}

// HoldTaken records the parts that the backends gave the hold.
func (t *Tracker) HoldTaken(parts []backend.Lock) {
	if t.pendingHold != nil {
		taken := *t.pendingHold
		taken.Taken, t.pendingHold = parts, &taken
		t.changed()
	}
}

// HoldFailed records that the hold was not taken. The intent stays, since a
// part may have been written all the same.
func (t *Tracker) HoldFailed(by Actor, why string, now time.Time) {
	t.log(&pb.Event{Kind: pb.EventKind_EVENT_KIND_REFUSED, Person: by.Person, Via: by.Via, Detail: "Tried to hold; " + why + "."}, now)
}

// recogniseHold marks the lock that the intent describes. Some backends replace a lock's
// ID, so it is known by the nanosecond of its Created.
func (t *Tracker) recogniseHold() {
	if t.pendingHold == nil {
		return
	}
	intent := t.pendingHold
	for _, l := range t.locks {
		sameInfo := l.Info.Who == intent.Info.Who && l.Info.Operation == intent.Info.Operation && l.Info.Created.Equal(intent.Info.Created)
		if sameInfo || slices.ContainsFunc(intent.Taken, func(part backend.Lock) bool { return samePart(part, l.parts[0]) }) {
			l.Hold, t.pendingHold = intent.Hold.message, nil
			t.changed()
		}
	}
}

// forgetHold drops an intent whose lock never turned up.
func (t *Tracker) forgetHold(now time.Time) {
	if t.pendingHold != nil && now.Sub(t.pendingHold.Hold.message.GetExpireTime().AsTime()) > keepReleased {
		t.pendingHold = nil
		t.changed()
	}
}
