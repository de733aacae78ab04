package runbook_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook"
)

const (
	blockerID = "402fb110-c795-107f-5053-eac7c0873a0c"
	lockInfo  = "Lock Info:\n  ID:        " + blockerID + "\n  Path:      b/app\n  Operation: OperationTypeApply\n  Who:       ana@mbp\n"
	s3Error   = "Error: Error acquiring the state lock\n\nError message: StatusCode: 412, PreconditionFailed\n" + lockInfo
	pgError   = "Error: Error acquiring the state lock\n\nError message: Workspace is already locked: dev\n" + lockInfo
	forceFix  = "Run `terraform force-unlock LOCK_ID`."
)

// advised diagnoses output with a team entry that has this fix, and a daemon that gives answer to every ref.
func advised(t *testing.T, fix, output, here string, answer *pb.ListLocksResponse) []*pb.Match {
	t.Helper()
	entry := &pb.Entry{Id: "ours", Origin: pb.Origin_ORIGIN_TEAM, Message: "Error acquiring the state lock", Fix: fix}
	matches, err := runbook.New([]*pb.Entry{entry}).Diagnose(output)
	rig.Must(t, err)
	if len(matches) != 2 || strings.Contains(matches[0].GetFix(), "force-unlock") {
		t.Fatalf("without a daemon: %v", matches)
	}
	runbook.AddVerdicts(matches, here, func(string) *pb.ListLocksResponse { return answer })
	return matches
}

func TestAdviceAboutALockGivesWayToItsVerdict(t *testing.T) {
	held := func(verdict pb.Verdict, stale bool) *pb.ListLocksResponse {
		return &pb.ListLocksResponse{Locks: []*pb.Lock{{Name: "locks/a", Id: blockerID, Verdict: verdict, Stale: stale}}}
	}
	gone := &pb.ListLocksResponse{Resolution: &pb.Resolution{Gone: []*pb.Lock{{Name: "locks/a", Id: blockerID, Verdict: pb.Verdict_VERDICT_DEAD, End: &pb.LockEnd{}}}}}
	for _, test := range []struct {
		answer     *pb.ListLocksResponse
		here, want string
		removes    bool
	}{
		{answer: held(pb.Verdict_VERDICT_ALIVE, false), want: "Its run is alive"},
		{answer: held(pb.Verdict_VERDICT_SILENT, false), want: "may be alive"},
		{answer: held(pb.Verdict_VERDICT_HELD, false), want: "on purpose"},
		{answer: held(pb.Verdict_VERDICT_LINGERING, false), want: "has ended"},
		{answer: held(pb.Verdict_VERDICT_DEAD, true), want: "cannot be read"},
		{answer: held(pb.Verdict_VERDICT_DEAD, false), want: "has ended", removes: true},
		{answer: gone, want: "has gone"},
		{answer: &pb.ListLocksResponse{}, here: "s3://b/app", want: "has gone"},
		{answer: &pb.ListLocksResponse{Unwatched: true}, here: "s3://b/app", want: "no verdict"},
		{answer: &pb.ListLocksResponse{}, want: "no verdict"},
		{want: "no verdict"},
	} {
		matches := advised(t, forceFix, s3Error, test.here, test.answer)
		ours, builtIn := matches[0].GetFix(), matches[1].GetFix()
		if !strings.Contains(ours, test.want) || strings.Contains(ours, "force-unlock "+blockerID) != test.removes {
			t.Errorf("with %v the team's fix is %q", test.answer, ours)
		}
		if test.want != "no verdict" && (!strings.Contains(builtIn, test.want) || strings.Contains(builtIn, "tfwho unlock")) {
			t.Errorf("with %v the built-in fix is %q", test.answer, builtIn)
		}
	}
	if fix := advised(t, "Ask in #infra.", s3Error, "", held(pb.Verdict_VERDICT_ALIVE, false))[0].GetFix(); !strings.HasPrefix(fix, "Its run is alive") || !strings.HasSuffix(fix, "Ask in #infra.") {
		t.Errorf("a harmless fix became %q", fix)
	}
}

func TestAPostgresErrorGetsTheVerdictOfItsWorkspace(t *testing.T) {
	const state = "postgres://db/tf/app/dev"
	ours := &pb.Lock{Name: "locks/a", State: state, Verdict: pb.Verdict_VERDICT_ALIVE}
	s3, other := &pb.Lock{Name: "locks/b", State: "s3://b/dev"}, &pb.Lock{Name: "locks/c", State: "postgres://db/tf/dns/dev"}
	if got := advised(t, forceFix, pgError, "", &pb.ListLocksResponse{Locks: []*pb.Lock{s3, ours}})[0]; got.GetLock() != ours {
		t.Errorf("with one lock on the workspace: %v", got)
	}
	got := advised(t, forceFix, pgError, "", &pb.ListLocksResponse{Locks: []*pb.Lock{ours, other}})[0]
	if got.GetLock() != nil || strings.Count(strings.Join(got.GetRemarks(), " "), "It may be") != 2 {
		t.Errorf("with two: %v", got)
	}
	if got := advised(t, forceFix, pgError, state, &pb.ListLocksResponse{})[0]; got.GetLock() != nil || strings.Contains(got.GetFix(), "gone") {
		t.Errorf("in the folder of a state that is free: %v", got)
	}
}

// diagnosed returns the built-in match for output, with a daemon that answers each ref from answers.
func diagnosed(t *testing.T, output, here string, answers map[string]*pb.ListLocksResponse) *pb.Match {
	t.Helper()
	matches, err := runbook.New(nil).Diagnose(output)
	rig.Must(t, err)
	runbook.AddVerdicts(matches, here, func(ref string) *pb.ListLocksResponse { return cmp.Or(answers[ref], &pb.ListLocksResponse{}) })
	return matches[0]
}

func TestAPostgresLockIsLookedForBeyondTheFolder(t *testing.T) {
	const here = "postgres://db/tf/one/dev"
	two := &pb.Lock{Name: "locks/a", State: "postgres://db/tf/two/dev", Verdict: pb.Verdict_VERDICT_ALIVE}
	creating := &pb.Lock{Name: "locks/b", State: "postgres://db/tf/three/default", Verdict: pb.Verdict_VERDICT_ALIVE, Creation: &pb.Creation{StatePrefix: "postgres://db/tf/"}}
	answers := map[string]*pb.ListLocksResponse{
		"dev":     {Locks: []*pb.Lock{two}},
		"default": {Locks: []*pb.Lock{{Name: "locks/c", State: "postgres://db/tf/four/default"}, creating}},
	}
	creationError := strings.Replace(pgError, "Workspace is already locked", "Cannot lock workspace; already locked for workspace creation", 1)
	for _, folder := range []string{here, ""} {
		for output, want := range map[string]*pb.Lock{pgError: two, creationError: creating} {
			if got := diagnosed(t, output, folder, answers); got.GetLock() != want || !strings.Contains(got.GetFix(), "Its run is alive") {
				t.Errorf("in %q, got %v, want %v", folder, got.GetLock(), want)
			}
		}
	}
}

func TestNoCommandIsOfferedForAnUnwatchedLock(t *testing.T) {
	answers := map[string]*pb.ListLocksResponse{"s3://b/app": {Unwatched: true, UnwatchedLocks: []*pb.UnwatchedLock{{State: "s3://b/app"}}}}
	for _, here := range []string{"s3://b/app", ""} {
		got := diagnosed(t, s3Error, here, answers)
		if said := got.GetFix() + cmp.Or(got.GetShownEntry(), got.GetEntry()).GetRead(); strings.Contains(said, "tfwho") || !strings.Contains(said, "-lock-timeout") {
			t.Errorf("in %q it says %q", here, said)
		}
	}
}

func TestEveryFieldOfATeamEntryGivesWayToTheVerdict(t *testing.T) {
	entry := &pb.Entry{
		Id: "ours", Origin: pb.Origin_ORIGIN_TEAM, Message: "Error acquiring the state lock",
		Read: forceFix, Cause: forceFix, WorseMove: forceFix, Notes: forceFix, Fix: "Ask in #infra.", Responder: "Whoever is on call.",
	}
	for verdict, want := range map[pb.Verdict]int{pb.Verdict_VERDICT_ALIVE: 0, pb.Verdict_VERDICT_UNKNOWN: 0, pb.Verdict_VERDICT_DEAD: 4} {
		matches, err := runbook.New([]*pb.Entry{entry}).Diagnose(s3Error)
		rig.Must(t, err)
		runbook.AddVerdicts(matches, "", func(string) *pb.ListLocksResponse {
			return &pb.ListLocksResponse{Locks: []*pb.Lock{{Name: "locks/a", Id: blockerID, Verdict: verdict}}}
		})
		shown := cmp.Or(matches[0].GetShownEntry(), matches[0].GetEntry())
		if strings.Count(shown.String(), "force-unlock") != want || shown.GetResponder() != entry.GetResponder() || matches[0].GetEntry().GetCause() != forceFix {
			t.Errorf("under %v it shows %v", verdict, shown)
		}
	}
}
