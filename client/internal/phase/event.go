// Package phase reads an engine's output and says how far the run has come and
// whether it is holding its lock. It does no I/O. Whatever it does not
// recognise counts against holding, never for it.
package phase

import (
	"slices"
	"time"
)

// Kind says what a piece of output means.
type Kind int

// The kinds of event.
const (
	// Acquiring: taking the lock is slow, or someone else has it.
	Acquiring Kind = iota + 1
	// Progress: a resource is being refreshed or read.
	Progress
	// Other: an unrecognised line has followed progress.
	Other
	// Planned: the plan's result has begun to print.
	Planned
	// Approval: the engine waits for "yes".
	Approval
	// Question: the engine waits for something else, such as a variable.
	Question
	// Answered: output has followed a prompt.
	Answered
	// Started, Finished and Failed are about the change to one resource, or one action.
	Started
	Finished
	Failed
	// Interrupted: the engine got one interrupt and is stopping with care.
	Interrupted
	// Aborted: it got a second one, and is leaving without saving.
	Aborted
	// Releasing: it has begun to unlock.
	Releasing
	// Ended: it has printed that it completed or was cancelled.
	Ended
	// Error is any error but the four that follow.
	Error
	LockError
	UnlockError
	SaveError
	// ProviderLost: a provider died, and with it what it was creating.
	ProviderLost
	// Gap: some output was lost.
	Gap
	// Unreadable: a line of JSON could not be decoded.
	Unreadable
	// NothingToApply is Planned, for a plan that is empty or has failed.
	NothingToApply
	// Warning: a warning has begun, with no frame to show where its text ends.
	Warning
	// AuthorsWarning is a Warning that carries a message from the configuration.
	AuthorsWarning
)

// startsText reports whether someone else's text can follow such a line.
func (k Kind) startsText() bool {
	return slices.Contains([]Kind{Warning, AuthorsWarning, Ended, Error, LockError, UnlockError, SaveError, ProviderLost}, k)
}

// Action is what a run does to a resource. Journals store these words.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Invoke is for one of Terraform's actions, which is no resource.
	Invoke Action = "invoke"
)

// Event is one piece of output that means something.
type Event struct {
	Kind Kind
	// Time is when the output was read.
	Time time.Time
	// Address, Action and ID are set for Started, Finished and Failed. The ID
	// is the "id" attribute as the engine printed it, if it did.
	Address string `json:",omitempty"`
	Action  Action `json:",omitempty"`
	ID      string `json:",omitempty"`
	// Waiting is set for an Approval if nothing had followed the prompt when it was read.
	Waiting bool `json:",omitempty"`
}
