// Package recovery compares what a dead apply did with what its state has, and
// drafts the import blocks that would close the gap. It never guesses an ID.
package recovery

import (
	"slices"

	"github.com/tfwho/tfwho/client/internal/journal"
	"github.com/tfwho/tfwho/client/internal/phase"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Standing is how one resource stands after a dead apply. JSON has these words.
type Standing string

// The standings, most urgent first.
const (
	// Missing: it was created, and the state lacks it.
	Missing Standing = "missing"
	// MaybeMissing: it may have been created, and the state lacks it.
	MaybeMissing Standing = "maybe-missing"
	// Shadowed: it was created, and the state has another object at its address:
	// the one that it replaced, or a duplicate that a later apply made.
	Shadowed Standing = "shadowed"
	// MaybeShadowed: it may have been created, and the state has an object at its
	// address that may be another.
	MaybeShadowed Standing = "maybe-shadowed"
	// Unchecked: it was touched, and the state could not be read.
	Unchecked Standing = "unchecked"
	// Invoked: it is an action that was started. No state records what it did.
	Invoked Standing = "invoked"
	// Outdated: it was changed or destroyed, which the next plan will notice.
	Outdated Standing = "outdated"
	// Saved: the state has it, or rightly lacks it.
	Saved Standing = "saved"
)

var byUrgency = []Standing{Missing, Shadowed, MaybeMissing, MaybeShadowed, Unchecked, Invoked, Outdated, Saved}

// Resource is one resource that a dead apply touched.
type Resource struct {
	Address  string   `json:"address"`
	Standing Standing `json:"standing"`
	// ID is what the engine printed when it had created the object, if it did.
	ID string `json:"id"`
}

// history is all that happened to one address.
type history struct {
	creating, created, unknown bool
	id                         string
}

// changesIn stands in for a journal that is on another machine. A report to the
// daemon has addresses, but neither actions nor IDs.
func changesIn(resources *pb.Resources) []journal.Change {
	var changes []journal.Change
	for _, address := range slices.Concat(resources.GetFinished(), resources.GetInFlight()) {
		changes = append(changes, journal.Change{Address: address})
	}
	return changes
}

// Compare says how each changed resource stands, most urgent first. Stored is nil if
// the state could not be read.
func Compare(changes []journal.Change, stored Stored) []Resource {
	histories := map[string]*history{}
	resources := []Resource{}
	for _, change := range changes {
		h := histories[change.Address]
		if h == nil {
			h = &history{}
			histories[change.Address] = h
			resources = append(resources, Resource{Address: change.Address})
		}
		h.add(change)
	}
	for i := range resources {
		h := histories[resources[i].Address]
		resources[i].ID, resources[i].Standing = h.id, Unchecked
		if phase.IsAction(resources[i].Address) {
			resources[i].Standing = Invoked
		} else if stored != nil {
			id, inState := stored.find(resources[i].Address)
			resources[i].Standing = h.standing(id, inState)
		}
	}
	slices.SortStableFunc(resources, func(a, b Resource) int {
		return slices.Index(byUrgency, a.Standing) - slices.Index(byUrgency, b.Standing)
	})
	return resources
}

func (h *history) add(change journal.Change) {
	switch change.Action {
	case phase.Create:
		h.creating, h.created = true, change.Done
		// Any other line has the ID of the object that was there before.
		if change.Done {
			h.id = change.ID
		}
	case phase.Update, phase.Delete:
	default:
		h.unknown = true
	}
}

func (h *history) standing(storedID string, inState bool) Standing {
	switch {
	case !inState && h.created:
		return Missing
	case !inState && (h.creating || h.unknown):
		return MaybeMissing
	case !inState, h.id != "" && h.id == storedID:
		return Saved
	case h.id != "" && storedID != "":
		return Shadowed
	case h.creating || h.unknown:
		return MaybeShadowed
	default:
		return Outdated
	}
}
