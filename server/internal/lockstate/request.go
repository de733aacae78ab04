package lockstate

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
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
func (t *Tracker) Ask(name string, by Actor, reason string, override bool, now time.Time) error {
	l := t.lockNamed(name)
	if override && !l.request.GetOverride() {
		t.voidRequest(l, "An override takes its place.", now)
	}
	if slices.ContainsFunc(l.requests(), func(r *pb.UnlockRequest) bool { return r.GetPerson() == by.Person && r.GetReason() == reason }) {
		return nil
	}
	later := slices.DeleteFunc(slices.Clone(l.laterRequests), askedBy(by.Person))
	if len(later) >= maxLaterRequests {
		return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"your request was not added: %d others wait behind the open one\n\nTo hear when the lock goes: tfwho ping %s", maxLaterRequests, name)
	}
	request := &pb.UnlockRequest{
		Id: t.randomName(), Person: by.Person, Reason: reason, Override: override,
		CreateTime: timestamppb.New(now), ExpireTime: timestamppb.New(now.Add(RequestLife)),
	}
	detail := ""
	if override {
		detail = "An override: the run is alive, and will be killed."
	}
	if l.request == nil {
		l.request = request
	} else {
		later = append(later, request)
		l.laterRequests, detail = later, l.request.GetPerson()+"'s request was open already."
	}
	t.logLock(l, pb.EventKind_EVENT_KIND_UNLOCK_REQUESTED, by, reason, detail, now)
	t.addWaiter(l, by, true, now)
	return nil
}

// Deny closes the open request and those behind it. A person's answer to their
// own request is a withdrawal.
func (t *Tracker) Deny(name string, by Actor, reason string, now time.Time) {
	l := t.lockNamed(name)
	wasOwn := l.request.GetPerson() == by.Person
	if t.Withdraw(name, by, reason, now); !wasOwn {
		t.closeRequests(l, anyRequest, pb.RequestOutcome_REQUEST_OUTCOME_DENIED, by, reason, now)
	}
}

// Withdraw closes the person's own requests, and ends the wait that they began.
func (t *Tracker) Withdraw(name string, by Actor, reason string, now time.Time) {
	l := t.lockNamed(name)
	if !slices.ContainsFunc(l.requests(), askedBy(by.Person)) {
		return
	}
	t.closeRequests(l, askedBy(by.Person), pb.RequestOutcome_REQUEST_OUTCOME_WITHDRAWN, by, reason, now)
	if i := l.waiterIndex(by.Person); i >= 0 && l.waiters[i].GetOnlyAsked() {
		t.removeWaiter(l, by, now)
	}
	// The request that has moved up may rest on facts that have changed.
	t.Settle(now)
}

// voidRequest closes the open request and those behind it.
func (t *Tracker) voidRequest(l *lock, why string, now time.Time) {
	t.closeRequests(l, anyRequest, pb.RequestOutcome_REQUEST_OUTCOME_VOIDED, Actor{}, why, now)
}

// voidOnSignOfLife closes the requests that were made before the holder showed life.
// An override is made in the knowledge of that, and stays.
func (t *Tracker) voidOnSignOfLife(l *lock, finding verdict.Finding, now time.Time) {
	void := func(why string, closes func(*pb.UnlockRequest) bool) {
		ordinary := func(r *pb.UnlockRequest) bool { return !r.GetOverride() && closes(r) }
		t.closeRequests(l, ordinary, pb.RequestOutcome_REQUEST_OUTCOME_VOIDED, Actor{}, why, now)
	}
	void("A run that may own the lock was heard from.", func(r *pb.UnlockRequest) bool { return t.heardSince(l, r.GetCreateTime().AsTime(), now) })
	if finding.Verdict == pb.Verdict_VERDICT_ALIVE && finding.Run == nil {
		void("An engine that may own the lock was found running.", anyRequest)
	}
}

// VoidRequests closes the requests in a record that is not loaded, and reports whether it had any.
func (r *Record) VoidRequests(why string, now time.Time) (had bool) {
	for i := range r.Locks {
		l := &r.Locks[i]
		for _, request := range plain.Requests(&pb.Lock{Request: l.Request.message, LaterRequests: unwireEach(l.LaterRequests)}) {
			closed := &pb.ClosedRequest{Request: request, Outcome: pb.RequestOutcome_REQUEST_OUTCOME_VOIDED, Reason: why, CloseTime: timestamppb.New(now)}
			l.ClosedRequests, had = wireEach(withClosed(unwireEach(l.ClosedRequests), closed)), true
		}
		l.Request, l.LaterRequests = wire[*pb.UnlockRequest]{}, nil
	}
	return had
}

// withClosed returns history with closed in place of that person's earlier request.
func withClosed(history []*pb.ClosedRequest, closed *pb.ClosedRequest) []*pb.ClosedRequest {
	asker := closed.GetRequest().GetPerson()
	history = append(slices.DeleteFunc(slices.Clone(history), func(c *pb.ClosedRequest) bool { return c.GetRequest().GetPerson() == asker }), closed)
	return history[max(0, len(history)-maxClosedRequests):]
}

// lapseRequests closes the requests whose time is up, unless one is being acted on.
func (t *Tracker) lapseRequests(l *lock, now time.Time) {
	if l.request != nil && l.releasing == nil {
		lapsed := func(r *pb.UnlockRequest) bool { return !now.Before(r.GetExpireTime().AsTime()) }
		t.closeRequests(l, lapsed, pb.RequestOutcome_REQUEST_OUTCOME_VOIDED, Actor{}, "Nobody answered in time.", now)
	}
}

// closeRequests closes the requests that closes picks, with one record for each
// person who asked. The earliest of the rest is then the open one.
func (t *Tracker) closeRequests(l *lock, closes func(*pb.UnlockRequest) bool, outcome pb.RequestOutcome, by Actor, why string, now time.Time) {
	var kept, closed []*pb.UnlockRequest
	for _, request := range l.requests() {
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
		l.request = request
		t.logLock(l, closingEvents[outcome], by, reason, detail, now)
		l.closedRequests = withClosed(l.closedRequests, &pb.ClosedRequest{Request: request, Outcome: outcome, Person: by.Person, Reason: why, CloseTime: timestamppb.New(now)})
	}
	if l.request, l.laterRequests = nil, nil; len(kept) > 0 {
		l.request, l.laterRequests = kept[0], kept[1:]
	}
}

func (l *lock) requests() []*pb.UnlockRequest {
	return plain.Requests(&pb.Lock{Request: l.request, LaterRequests: l.laterRequests})
}

func anyRequest(*pb.UnlockRequest) bool { return true }

func askedBy(person string) func(*pb.UnlockRequest) bool {
	return func(request *pb.UnlockRequest) bool { return request.GetPerson() == person }
}
