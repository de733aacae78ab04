package release

import (
	"slices"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

// request is Unlock for a person who chose to ask. It never leads to Release,
// whatever rights the lock has come to give them since they looked.
func (c Case) request(person auth.Person, override bool, seen pb.Verdict) (Step, error) {
	switch step, err := c.Unlock(person, override, seen); {
	case err != nil || step != Release:
		return step, err
	case c.needsOverride():
		return AskOverride, nil
	default:
		return Ask, nil
	}
}

// Approve returns nil if the person's approval releases the lock. requestID is
// the request that they read. It can be empty only if they can have read no other.
func (c Case) Approve(person auth.Person, requestID string) error {
	if err := c.mayApprove(person, requestID); err != nil {
		return err
	}
	request, closed := c.Lock.GetRequest(), c.Lock.GetClosedRequests()
	// Whoever made this request, or closed every earlier one, knows which is open.
	closedByAnother := slices.ContainsFunc(closed, func(c *pb.ClosedRequest) bool { return c.GetPerson() != person.Name })
	if requestID != "" || request.GetPerson() == person.Name || !closedByAnother {
		return nil
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_NO_REQUEST,
		"lock not released: its request has replaced an earlier one, and you did not name it\n\n%s asks: %s\nTo approve that:\n\n  %s",
		request.GetPerson(), inert.Line(request.GetReason()), plain.ApproveCommand(c.Lock))
}

// withdraw returns nil if the person has a request to take back.
func (c Case) withdraw(person auth.Person) error {
	if !plain.HasAsked(c.Lock, person.Name) {
		return fault.New(pb.ErrorReason_ERROR_REASON_NO_REQUEST,
			"you have no request on this lock\n\nIt may have been answered, or have lapsed. See: tfwho history %s", c.ref())
	}
	return nil
}

// stopWaiting returns nil unless the person's own request says that they wait.
func (c Case) stopWaiting(person auth.Person) error {
	if plain.HasAsked(c.Lock, person.Name) {
		return fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT,
			"you still count as waiting: you have asked to release this lock\n\nTo withdraw your request: tfwho deny %s", c.ref())
	}
	return nil
}

func (c Case) insteadOfDenying(person auth.Person) string {
	if plain.HasAsked(c.Lock, person.Name) {
		return "To withdraw your own: tfwho deny " + c.ref()
	}
	return "Tell one of them."
}

func (c Case) waits(person auth.Person) bool {
	return slices.ContainsFunc(c.Lock.GetWaiters(), func(waiter *pb.Waiter) bool { return waiter.GetPerson() == person.Name })
}
