package ping

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	alive     = pb.Verdict_VERDICT_ALIVE
	lingering = pb.Verdict_VERDICT_LINGERING
	dead      = pb.Verdict_VERDICT_DEAD
	silent    = pb.Verdict_VERDICT_SILENT
	unknown   = pb.Verdict_VERDICT_UNKNOWN
	onHold    = pb.Verdict_VERDICT_HELD
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func ago(minutes int) *timestamppb.Timestamp {
	return timestamppb.New(now.Add(-time.Duration(minutes) * time.Minute))
}

type twist func(*Situation)

func idle(minutes int) twist { return func(s *Situation) { s.Lock.IdleTime = ago(minutes) } }
func told(minutes int) twist { return func(s *Situation) { s.Told = ago(minutes).AsTime() } }
func snoozed(left int) twist {
	return func(s *Situation) { s.Lock.Snooze = &pb.Snooze{ExpireTime: ago(-left)} }
}
func askedBy(person string) twist {
	return func(s *Situation) {
		s.Lock.Request, s.Lock.Waiters = &pb.UnlockRequest{Person: person}, []*pb.Waiter{{Person: person}}
	}
}
func blocking(s *Situation)     { s.Lock.Waiters = []*pb.Waiter{{Person: "raj"}} }
func applying(s *Situation)     { s.Lock.Run = &pb.Run{Status: &pb.RunStatus{StateMayBeIncomplete: true}} }
func foundAtStart(s *Situation) { s.Lock.Preexisting, s.Lock.VerdictTime = true, ago(1) }
func stale(s *Situation)        { s.Lock.Stale = true }
func unread(s *Situation)       { s.Lock.AwaitingRead = true }
func nobody(s *Situation)       { s.Holder = "" }
func searching(s *Situation)    { s.Holder, s.Searching = "", true }
func noChannel(s *Situation)    { s.Channel = "" }
func claimed(s *Situation)      { s.Claimed = true }

func describe(calls []Call) string {
	var words []string
	for _, call := range calls {
		words = append(words, fmt.Sprintf("%s:%s", call.Topic, call.To))
	}
	return strings.Join(words, " ")
}

func TestWhoHearsOfAHeldLock(t *testing.T) {
	const direct, channel, both, digest = "holder:U", "team:C", "holder:U team:C", "digest:C"
	for _, test := range []struct {
		name    string
		verdict pb.Verdict
		minutes int
		twists  []twist
		want    string
	}{
		{"a working run, however long", alive, 600, nil, ""},
		{"a working run that blocks someone", alive, 600, []twist{blocking}, ""},
		{"a prompt, not yet", alive, 600, []twist{idle(29)}, ""},
		{"a prompt", alive, 600, []twist{idle(30)}, direct},
		{"a blocking prompt, not yet", alive, 5, []twist{idle(1), blocking}, ""},
		{"a blocking prompt", alive, 5, []twist{idle(2), blocking}, direct},
		{"dead", dead, 0, nil, direct},
		{"lingering", lingering, 0, nil, direct},
		{"silent, not yet", silent, 4, nil, ""},
		{"silent", silent, 5, nil, direct},
		{"silent and blocking", silent, 0, []twist{blocking}, direct},
		{"unknown, not yet", unknown, 59, nil, ""},
		{"unknown", unknown, 60, nil, direct},
		{"unknown and blocking", unknown, 0, []twist{blocking}, direct},
		{"a hold", onHold, 600, nil, ""},
		{"a hold that blocks someone", onHold, 0, []twist{blocking}, direct},

		{"not read again yet", unknown, 90, []twist{unread, askedBy("raj")}, ""},
		{"its source is unreadable", unknown, 90, []twist{stale}, ""},
		{"snoozed", unknown, 90, []twist{blocking, told(20), snoozed(1)}, ""},
		{"the snooze is over", unknown, 90, []twist{snoozed(0)}, direct},
		{"died while snoozed", dead, 0, []twist{snoozed(30)}, direct},

		{"nobody found", dead, 0, []twist{nobody}, channel},
		{"nobody found, but healthy", unknown, 5, []twist{nobody}, ""},
		{"still searching", dead, 0, []twist{searching}, ""},
		{"nobody and nowhere", dead, 0, []twist{nobody, noChannel}, ""},
		{"a claim needs an admin", unknown, 60, []twist{claimed}, both},
		{"a request", unknown, 0, []twist{askedBy("raj")}, both},
		{"a request on a hold", onHold, 0, []twist{askedBy("raj")}, both},
		{"the owner's own request", unknown, 0, []twist{askedBy("ana")}, channel},
		{"a request while snoozed", unknown, 0, []twist{askedBy("raj"), snoozed(30)}, channel},
		{"unanswered and blocking, not yet", unknown, 20, []twist{blocking, told(9)}, direct},
		{"unanswered and blocking", unknown, 20, []twist{blocking, told(10)}, both},
		{"unanswered after dying in an apply", dead, 10, []twist{applying, told(10)}, both},
		{"died in an apply just now, long after a first message", dead, 0, []twist{applying, told(60)}, direct},
		{"the snooze is just over", unknown, 90, []twist{blocking, told(70), snoozed(-9)}, direct},
		{"unanswered and in nobody's way", dead, 600, []twist{told(600)}, direct},

		{"old at the first start", unknown, 9000, []twist{foundAtStart}, digest},
		{"old at the first start, and nobody's", unknown, 9000, []twist{foundAtStart, nobody}, digest},
		{"old at the first start, and blocking", unknown, 9000, []twist{foundAtStart, blocking}, direct},
		{"old at the first start, without a channel", unknown, 9000, []twist{foundAtStart, noChannel}, direct},
		{"young at the first start", unknown, 5, []twist{foundAtStart}, ""},
		{"young at the first start, and overdue since", unknown, 60, []twist{foundAtStart}, direct},
	} {
		s := Situation{Holder: "U", Channel: "C", Lock: &pb.Lock{
			Owner: "ana", Verdict: test.verdict, TakeTime: ago(test.minutes), VerdictTime: ago(test.minutes),
		}}
		for _, twist := range test.twists {
			twist(&s)
		}
		if got := describe(Defaults().Calls(s, now)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestWhoHearsTheNews(t *testing.T) {
	denial := func(by string) *pb.Event {
		return &pb.Event{Kind: pb.EventKind_EVENT_KIND_REQUEST_DENIED, Person: by, Requester: "raj"}
	}
	for _, test := range []struct {
		name string
		news News
		end  *pb.LockEnd
		want string
	}{
		{"freed", News{}, &pb.LockEnd{}, "free:RAJ free:KIM"},
		{"freed this instant, so it may yet prove lost", News{}, &pb.LockEnd{Time: ago(0)}, ""},
		{"freed and taken again", News{Retaken: true}, &pb.LockEnd{}, ""},
		{"released by one who waited", News{}, &pb.LockEnd{Released: true, Person: "raj"}, "free:KIM"},
		{"released on request", News{}, &pb.LockEnd{Released: true, Person: "ana", Requester: "kim"}, "free:KIM free:RAJ"},
		{"no longer watched", News{}, &pb.LockEnd{Unwatched: true}, ""},
		{"lost under a live run", News{Holder: "U", Channel: "C"}, &pb.LockEnd{Lost: true}, "lost:U lost:C"},
		{"denied", News{Event: denial("ana")}, nil, "denied:RAJ"},
		{"withdrawn", News{Event: &pb.Event{Kind: pb.EventKind_EVENT_KIND_REQUEST_WITHDRAWN, Person: "raj", Requester: "raj"}}, nil, ""},
		{"voided", News{Event: &pb.Event{Kind: pb.EventKind_EVENT_KIND_REQUEST_VOIDED, Requester: "raj"}}, nil, "lapsed:RAJ"},
		{"denied, but gone since", News{Event: denial("ana")}, &pb.LockEnd{}, ""},
	} {
		test.news.Lock = &pb.Lock{End: test.end, Verdict: alive, Waiters: []*pb.Waiter{{Person: "raj"}, {Person: "kim"}}}
		if got := describe(test.news.Calls(strings.ToUpper, now)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
