package release

import (
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

var people = map[string]auth.Person{
	"owner":     {Role: pb.Role_ROLE_MEMBER},
	"member":    {Role: pb.Role_ROLE_MEMBER},
	"approver":  {Role: pb.Role_ROLE_APPROVER, States: []string{"s3://b/prod/*"}},
	"elsewhere": {Role: pb.Role_ROLE_APPROVER, States: []string{"s3://b/dev/*"}},
	"admin":     {Role: pb.Role_ROLE_ADMIN},
	"viewer":    {Role: pb.Role_ROLE_VIEWER},
	"runner":    {Role: pb.Role_ROLE_RUNNER},
}

var rules = map[string]Rules{"standard": {}, "strict": {Approvals: Strict}, "solo": {Approvals: Solo}, "read_only": {ReadOnly: true}}

// Each line: verdict and circumstances, rules, who has asked, who acts, what they try, what comes of it.
const decisions = `
ALIVE     standard  -         owner     unlock   LOCK_ALIVE
ALIVE     solo      -         admin     unlock   LOCK_ALIVE
ALIVE     standard  member    approver  approve  LOCK_ALIVE
ALIVE     standard  -         owner     stop     allowed
ALIVE     read_only -         approver  stop     allowed
ALIVE     standard  -         member    stop     NOT_ALLOWED
ALIVE     standard  -         elsewhere stop     NOT_ALLOWED
DEAD      standard  -         owner     unlock   release
DEAD      strict    -         owner     unlock   release
DEAD      strict    -         approver  unlock   release
DEAD      standard  -         member    unlock   ask
DEAD      standard  -         elsewhere unlock   ask
DEAD      standard  -         viewer    unlock   ROLE_TOO_LOW
DEAD      standard  -         runner    unlock   ROLE_TOO_LOW
DEAD      read_only -         admin     unlock   READ_ONLY
DEAD      standard  -         owner     stop     RUN_UNREACHABLE
DEAD      standard  -         owner     snooze   CONFLICT
LINGERING standard  -         owner     unlock   release
LINGERING standard  -         member    unlock   ask
ABANDONED standard  -         owner     unlock   release
ABANDONED standard  -         approver  unlock   ask
ABANDONED+seen standard -     approver  unlock   release
ABANDONED+seen standard -     member    unlock   ask
ABANDONED+seen strict -       owner     unlock   ask
ABANDONED+seen strict -       approver  unlock   ask
ABANDONED strict    owner     approver  approve  allowed
ABANDONED standard  -         owner     snooze   CONFLICT
SILENT    standard  -         owner     unlock   ask
SILENT    standard  owner     owner     approve  OWN_REQUEST
SILENT    standard  owner     owner     unlock   ask
SILENT    standard  owner     member    approve  allowed
SILENT    standard  owner     member    unlock   ask
SILENT    standard  owner     viewer    approve  ROLE_TOO_LOW
SILENT    standard  member    owner     approve  allowed
SILENT    standard  approver  member    approve  allowed
SILENT    standard  elsewhere member    approve  NOT_ALLOWED
SILENT    strict    owner     member    approve  NOT_ALLOWED
SILENT    strict    approver  member    approve  allowed
SILENT    solo      -         owner     unlock   release
UNKNOWN   standard  -         owner     unlock   ask
SILENT    strict    -         owner     unlock   ask
SILENT    strict    member    owner     approve  NOT_ALLOWED
SILENT    strict    owner     approver  approve  allowed
SILENT    standard  -         owner     snooze   allowed
SILENT    standard  -         approver  snooze   NOT_ALLOWED
UNKNOWN   standard  -         approver  unlock   ask
UNKNOWN   standard  -         admin     unlock   ask
UNKNOWN   standard  -         approver  approve  NO_REQUEST
UNKNOWN   standard  member    approver  approve  allowed
UNKNOWN   standard  member    approver  unlock   ask
UNKNOWN   standard  member    owner     unlock   ask
DEAD      standard  member    approver  unlock   release
DEAD      standard  -         owner     request  ask
HELD      standard  -         owner     request  ask
ALIVE     standard  -         owner     request  LOCK_ALIVE
UNKNOWN   standard  member    member    withdraw allowed
UNKNOWN   standard  member    approver  withdraw NO_REQUEST
UNKNOWN   standard  member    member    approve  OWN_REQUEST
UNKNOWN   standard  member    elsewhere approve  NOT_ALLOWED
UNKNOWN   standard  viewer    approver  approve  NOT_ALLOWED
UNKNOWN   standard  approver  approver  approve  OWN_REQUEST
UNKNOWN   standard  approver  approver  unlock   ask
UNKNOWN   strict    admin     admin     approve  OWN_REQUEST
UNKNOWN   solo      approver  approver  approve  allowed
UNKNOWN   solo      approver  approver  unlock   ask
UNKNOWN   solo      member    member    approve  OWN_REQUEST
UNKNOWN   read_only member    approver  approve  READ_ONLY
UNKNOWN   standard  member    member    deny     allowed
UNKNOWN   strict    member    owner     deny     allowed
UNKNOWN   standard  approver  member    deny     NOT_ALLOWED
HELD      standard  -         owner     unlock   release
HELD      standard  -         approver  unlock   ask
HELD      strict    -         owner     unlock   ask
ALIVE+unwrapped standard -    owner     stop     RUN_UNREACHABLE
ALIVE+unwrapped solo -        owner     unlock   LOCK_ALIVE
ALIVE+override solo admin     admin     approve  OWN_REQUEST
ALIVE+override standard admin owner     approve  NOT_ALLOWED
UNKNOWN+connected standard -      member   unlock   LOCK_ALIVE
UNKNOWN+connected standard member approver approve  LOCK_ALIVE
UNKNOWN+connected standard -      approver override NOT_ALLOWED
UNKNOWN+connected standard -      admin    override ask-override
SILENT+connected  solo     -      owner    unlock   LOCK_ALIVE
SILENT+connected  solo     -      admin    override release
UNKNOWN+connected+override standard admin approver approve allowed
UNKNOWN+connected+override standard admin admin    approve OWN_REQUEST
UNKNOWN+connected+override standard admin member   approve NOT_ALLOWED
DEAD+connected    standard -      owner    unlock   release
ALIVE     read_only -         admin     force    held-back
LINGERING standard  -         owner     force    held-back
DEAD      standard  -         owner     force    allowed
DEAD      standard  -         member    force    held-back
DEAD      standard  -         runner    force    held-back
ABANDONED standard  -         owner     force    allowed
HELD      standard  -         owner     force    allowed
HELD      standard  -         admin     force    held-back
UNKNOWN   standard  -         owner     force    held-back
UNKNOWN   solo      -         admin     force    allowed
UNKNOWN   read_only -         member    force    allowed
UNKNOWN+stale standard -      member    force    allowed
`

func personNamed(name string) auth.Person {
	person := people[name]
	person.Name = name
	return person
}

func caseOf(verdict, source, requester string) Case {
	verdict, circumstances, _ := strings.Cut(verdict, "+")
	has := func(word string) bool { return strings.Contains(circumstances, word) }
	c := Case{EngineSeen: has("seen"), Rules: rules[source], Lock: &pb.Lock{
		State: "s3://b/prod/app", Owner: "owner", Bound: true, Run: &pb.Run{Person: "owner"}, Verdict: pb.Verdict(pb.Verdict_value["VERDICT_"+verdict]),
	}}
	if c.Lock.Connected, c.Lock.Stale = has("connected"), has("stale"); has("unwrapped") {
		c.Lock.Run, c.Lock.Bound = nil, false
	}
	if requester != "-" {
		c.Lock.Request, c.Requester = &pb.UnlockRequest{Id: "open", Person: requester, Override: has("override")}, personNamed(requester)
	}
	return c
}

func TestWhoMayDoWhat(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(decisions)) {
		words := strings.Fields(line)
		c, person := caseOf(words[0], words[1], words[2]), personNamed(words[3])
		var step Step
		var err error
		switch words[4] {
		case "unlock", "override":
			step, err = c.Unlock(person, words[4] == "override", pb.Verdict_VERDICT_UNSPECIFIED)
		case "request":
			step, err = c.request(person, false, pb.Verdict_VERDICT_UNSPECIFIED)
		case "withdraw":
			err = c.withdraw(person)
		case "approve":
			err = c.Approve(person, "")
		case "deny":
			err = c.Deny(person, "")
		case "stop":
			err = c.Stop(person)
		case "snooze":
			err = c.snooze(person)
		}
		got := map[Step]string{0: "allowed", Ask: "ask", AskOverride: "ask-override", Release: "release"}[step]
		if words[4] == "force" && c.HoldsBackForce(person) {
			got = "held-back"
		}
		if err != nil {
			got = plain.Name(fault.Reason(err))
		}
		if got != words[5] {
			t.Errorf("%s: got %s", strings.Join(words, " "), got)
		}
	}
}

func TestADecisionIsAboutWhatThePersonSaw(t *testing.T) {
	owner := personNamed("owner")
	if _, err := caseOf("SILENT", "standard", "-").Unlock(owner, false, pb.Verdict_VERDICT_DEAD); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_CONFLICT {
		t.Errorf("no longer DEAD: got %v", err)
	}
	if step, err := caseOf("DEAD", "standard", "-").Unlock(owner, false, pb.Verdict_VERDICT_SILENT); step != Release {
		t.Errorf("DEAD since: got %v", err)
	}
	if err := caseOf("UNKNOWN", "standard", "member").Approve(personNamed("approver"), "earlier"); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NO_REQUEST {
		t.Errorf("another request: got %v", err)
	}
}

func TestAnApprovalNamesItsRequestIfAnotherMayHaveBeenRead(t *testing.T) {
	for closedBy, allowed := range map[string]bool{"member": false, "admin": false, "": false, "approver": true} {
		c := caseOf("UNKNOWN", "standard", "member")
		c.Lock.ClosedRequests = []*pb.ClosedRequest{{Person: closedBy}}
		if err := c.Approve(personNamed("approver"), ""); (err == nil) != allowed {
			t.Errorf("the earlier one was closed by %q: got %v", closedBy, err)
		}
		if err := c.Approve(personNamed("approver"), "open"); err != nil {
			t.Errorf("named: got %v", err)
		}
	}
}

func TestAStopNeverGuessesBetweenRuns(t *testing.T) {
	c := caseOf("ALIVE", "standard", "-")
	c.Lock.Bound, c.Candidates = false, 2
	if err := c.Stop(personNamed("admin")); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_CONFLICT {
		t.Errorf("got %v", err)
	}
}
