package lockstate

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// RequestLife is how long a request stays open.
const RequestLife = 2 * time.Hour

const (
	maxLaterRequests  = 10
	maxClosedRequests = 20
)

var closingEvents = map[pb.RequestOutcome]pb.EventKind{
	pb.RequestOutcome_REQUEST_OUTCOME_DENIED:    pb.EventKind_EVENT_KIND_REQUEST_DENIED,
	pb.RequestOutcome_REQUEST_OUTCOME_WITHDRAWN: pb.EventKind_EVENT_KIND_REQUEST_WITHDRAWN,
	pb.RequestOutcome_REQUEST_OUTCOME_VOIDED:    pb.EventKind_EVENT_KIND_REQUEST_VOIDED,
}

// Ask makes a request. If one is open, the new one waits behind it, so that
// what an approver is reading never changes. Asking twice alike adds nothing.
func (l *Tracker) Ask(name string, by Actor, reason string, override bool, now time.Time) error {
	k := l.lockNamed(name)
	if override && !k.request.GetOverride() {
		l.voidRequest(k, "An override takes its place.", now)
	}
	if slices.ContainsFunc(k.requests(), func(r *pb.UnlockRequest) bool { return r.GetPerson() == by.Person && r.GetReason() == reason }) {
		return nil
	}
	later := slices.DeleteFunc(slices.Clone(k.laterRequests), askedBy(by.Person))
	if len(later) >= maxLaterRequests {
		return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"your request was not added: %d others wait behind the open one\n\nTo hear when the lock goes: tfwho ping %s", maxLaterRequests, name)
	}
	request := &pb.UnlockRequest{
		Id: l.randomName(), Person: by.Person, Reason: reason, Override: override,
		CreateTime: timestamppb.New(now), ExpireTime: timestamppb.New(now.Add(RequestLife)),
	}
	detail := ""
	if override {
		detail = "An override: the run is alive, and will be killed."
	}
	if k.request == nil {
		k.request = request
	} else {
		later = append(later, request)
		k.laterRequests, detail = later, k.request.GetPerson()+"'s request was open already."
	}
	l.record(k, pb.EventKind_EVENT_KIND_UNLOCK_REQUESTED, by, reason, detail, now)
	l.addWaiter(k, by, true, now)
	return nil
}

// Deny closes the open request and those behind it. A person's answer to their
// own request is a withdrawal.
func (l *Tracker) Deny(name string, by Actor, reason string, now time.Time) {
	k := l.lockNamed(name)
	wasOwn := k.request.GetPerson() == by.Person
	if l.Withdraw(name, by, reason, now); !wasOwn {
		l.closeRequests(k, anyRequest, pb.RequestOutcome_REQUEST_OUTCOME_DENIED, by, reason, now)
	}
}

// Withdraw closes the person's own requests, and ends the wait that they began.
func (l *Tracker) Withdraw(name string, by Actor, reason string, now time.Time) {
	k := l.lockNamed(name)
	if !slices.ContainsFunc(k.requests(), askedBy(by.Person)) {
		return
	}
	l.closeRequests(k, askedBy(by.Person), pb.RequestOutcome_REQUEST_OUTCOME_WITHDRAWN, by, reason, now)
	if i := k.waiterIndex(by.Person); i >= 0 && k.waiters[i].GetOnlyAsked() {
		l.removeWaiter(k, by, now)
	}
	// The request that has moved up may rest on facts that have changed.
	l.Settle(now)
}

// voidRequest closes the open request and those behind it.
func (l *Tracker) voidRequest(k *lock, why string, now time.Time) {
	l.closeRequests(k, anyRequest, pb.RequestOutcome_REQUEST_OUTCOME_VOIDED, Actor{}, why, now)
}

// lapseRequests closes the requests whose time is up, unless one is being acted on.
func (l *Tracker) lapseRequests(k *lock, now time.Time) {
	if k.request != nil && k.releasing == nil {
		lapsed := func(r *pb.UnlockRequest) bool { return !now.Before(r.GetExpireTime().AsTime()) }
		l.closeRequests(k, lapsed, pb.RequestOutcome_REQUEST_OUTCOME_VOIDED, Actor{}, "Nobody answered in time.", now)
	}
}

// closeRequests closes the requests that closes picks, with one record for each
// person who asked. The earliest of the rest is then the open one.
func (l *Tracker) closeRequests(k *lock, closes func(*pb.UnlockRequest) bool, outcome pb.RequestOutcome, by Actor, why string, now time.Time) {
	var kept, closed []*pb.UnlockRequest
	for _, request := range k.requests() {
		if !closes(request) {
			kept = append(kept, request)
		} else if !slices.ContainsFunc(closed, askedBy(request.GetPerson())) {
			closed = append(closed, request)
		}
	}
	reason, detail := why, ""
	if by.Person == "" {
		reason, detail = "", why
	}
	for _, request := range closed {
		// An event's requester is the person of the open request.
		k.request = request
		l.record(k, closingEvents[outcome], by, reason, detail, now)
		past := slices.DeleteFunc(slices.Clone(k.closedRequests), func(c *pb.ClosedRequest) bool { return c.GetRequest().GetPerson() == request.GetPerson() })
		past = append(past, &pb.ClosedRequest{Request: request, Outcome: outcome, Person: by.Person, Reason: why, CloseTime: timestamppb.New(now)})
		k.closedRequests = past[max(0, len(past)-maxClosedRequests):]
	}
	if k.request, k.laterRequests = nil, nil; len(kept) > 0 {
		k.request, k.laterRequests = kept[0], kept[1:]
	}
}

func (k *lock) requests() []*pb.UnlockRequest {
	return plain.Requests(&pb.Lock{Request: k.request, LaterRequests: k.laterRequests})
}

func anyRequest(*pb.UnlockRequest) bool { return true }

func askedBy(person string) func(*pb.UnlockRequest) bool {
	return func(request *pb.UnlockRequest) bool { return request.GetPerson() == person }
}
