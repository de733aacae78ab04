package verdict

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

var (
	now   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	start = now.Add(-10 * time.Minute)
	file  = []pb.LockKind{pb.LockKind_LOCK_KIND_S3_FILE}
)

func anasLock(boundRun string) Lock {
	return Lock{Kinds: file, BoundRun: boundRun, LookedBy: []string{"a"}, Info: backend.Info{ID: "1", Who: "ana@mbp", Operation: "OperationTypeApply", Created: start.Add(time.Second)}}
}

// run returns ana's apply at its prompt, changed by each trait in turn.
func run(id string, traits ...func(*Run)) Run {
	r := Run{
		Info: &pb.RunInfo{Id: id, Who: "ana@mbp", Operation: "OperationTypeApply", Subcommand: "apply", LockKinds: file, Stores: []*pb.Store{{Kind: file[0]}}},
		Status: &pb.RunStatus{
			Process: pb.ProcessState_PROCESS_STATE_RUNNING, Phase: pb.Phase_PHASE_PROMPT, Holding: true, EngineVerified: true,
			StartTime: timestamppb.New(start), FirstHoldingTime: timestamppb.New(start.Add(2 * time.Second)),
		},
		Person: "ana", Trusted: true, Heard: now, HeardPromptly: true, ReadWithoutGap: true,
	}
	for _, trait := range traits {
		trait(&r)
	}
	return r
}

func killed(r *Run) {
	r.Status.Process, r.Status.ExitSignal, r.Status.NothingLeft, r.ReadAt = pb.ProcessState_PROCESS_STATE_EXITED, 9, true, NothingLeft
}

func leavingAProvider(r *Run) {
	r.Status.NothingLeft, r.ReadAt, r.Status.Leftovers = false, EngineGone, []*pb.Process{{Pid: 7, Name: "terraform-provider-aws"}}
}

func waiting(r *Run) {
	r.Status.Holding, r.Status.FirstHoldingTime, r.Status.Phase = false, nil, pb.Phase_PHASE_STARTING
}
func suspended(r *Run)    { r.Status.Process = pb.ProcessState_PROCESS_STATE_SUSPENDED }
func unheard(r *Run)      { r.Heard = now.Add(-1000 * time.Hour) }
func notReadSince(r *Run) { r.ReadAt = NotEnded }
func launcher(r *Run)     { r.Status.EngineVerified = false }
func lockOff(r *Run)      { r.Info.LockKinds = nil }
func untrusted(r *Run)    { r.Trusted = false }
func startedLater(r *Run) { r.Status.StartTime = timestamppb.New(now) }
func otherWho(r *Run)     { r.Info.Who = "raj@x1" }

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		name, bound string
		runs        []Run
		verdict     string
		evidence    string
	}{
		{"no run", "", nil, "UNKNOWN", "No wrapped run"},
		{"at a prompt", "a", []Run{run("a")}, "ALIVE", "ana's apply is waiting at a prompt. Heartbeat 0s ago."},
		{"suspended", "a", []Run{run("a", suspended)}, "ALIVE", "suspended"},
		{"only a probable match", "", []Run{run("a", untrusted)}, "ALIVE", "ana is not trusted for ana@mbp"},
		{"holding on a clock that was set back", "", []Run{run("a", startedLater)}, "ALIVE", "may own it"},
		{"silent for weeks", "a", []Run{run("a", unheard)}, "SILENT", "Silence proves nothing"},
		{"dead", "a", []Run{run("a", killed)}, "DEAD", "killed by signal 9 while waiting at a prompt. No process of it is left"},
		{"dead for weeks", "a", []Run{run("a", killed, unheard)}, "DEAD", ""},
		{"dead, but the lock was not read since", "a", []Run{run("a", killed, notReadSince)}, "UNKNOWN", "not been read again"},
		{"dead, but heard late", "a", []Run{run("a", killed, func(r *Run) { r.HeardPromptly = false })}, "UNKNOWN", "not watching from its start"},
		{"dead, but with a gap in the reads", "a", []Run{run("a", killed, func(r *Run) { r.ReadWithoutGap = false })}, "UNKNOWN", "not watching from its start"},
		{"dead, in a store that it did not name", "a", []Run{run("a", killed, func(r *Run) { r.Info.Stores = nil })}, "UNKNOWN", "which endpoint"},
		{"dead, going by a restart", "a", []Run{run("a", killed, func(r *Run) { r.Status.EndInferred = true })}, "UNKNOWN", "Nobody saw it end"},
		{"dead, with no look from its witness", "b", []Run{run("b", killed)}, "UNKNOWN", "has not looked"},
		{"lingering, with no look from its witness", "b", []Run{run("b", killed, leavingAProvider)}, "UNKNOWN", "has not looked"},
		{"an orphaned provider", "a", []Run{run("a", killed, leavingAProvider)}, "LINGERING", "terraform-provider-aws (PID 7)"},
		{"an orphaned provider, then silence", "a", []Run{run("a", killed, leavingAProvider, unheard)}, "SILENT", ""},
		{"a killed launcher", "a", []Run{run("a", killed, launcher)}, "UNKNOWN", "may still be running"},
		{"a killed waiter", "", []Run{run("a", waiting, killed)}, "UNKNOWN", "not proven to be the holder"},
		{"locking off", "", []Run{run("a", lockOff)}, "UNKNOWN", "No wrapped run"},
		{"dead beside a live waiter that matches", "a", []Run{run("a", killed), run("b", waiting)}, "ALIVE", "counts for nothing"},
		{"dead beside a silent waiter that matches", "a", []Run{run("a", killed), run("b", waiting, unheard)}, "SILENT", ""},
		{"dead beside a killed launcher that matches", "a", []Run{run("a", killed), run("b", waiting, killed, launcher)}, "UNKNOWN", ""},
		{"dead beside a killed waiter", "a", []Run{run("a", killed), run("b", waiting, killed)}, "DEAD", ""},
		{"dead beside the retry that it blocks", "a", []Run{run("a", killed), run("b", waiting, startedLater)}, "DEAD", ""},
		{"dead beside someone else's waiter", "a", []Run{run("a", killed), run("b", waiting, otherWho)}, "DEAD", ""},
	} {
		finding := Judge(anasLock(c.bound), c.runs, now)
		evidence := strings.Join(finding.Evidence(), " ")
		if finding.Verdict.String() != "VERDICT_"+c.verdict || !strings.Contains(evidence, c.evidence) {
			t.Errorf("%s: got %v: %s", c.name, finding.Verdict, evidence)
		}
	}
}

func TestBinds(t *testing.T) {
	late := anasLock("")
	late.Info.Created = start.Add(3 * time.Second)
	halves := anasLock("")
	halves.Kinds = append(halves.Kinds, pb.LockKind_LOCK_KIND_DYNAMODB)
	for _, c := range []struct {
		name   string
		lock   Lock
		run    Run
		others []Lock
		want   bool
	}{
		{"everything fits", anasLock(""), run("a"), nil, true},
		{"an earlier lock cannot have been its own", anasLock(""), run("a"), []Lock{late}, true},
		{"an earlier lock that fits it was bound to another", anasLock(""), run("a"), []Lock{anasLock("b")}, false},
		{"an earlier lock was its own", anasLock(""), run("a"), []Lock{anasLock("a")}, false},
		{"an earlier lock could have been its own", anasLock(""), run("a"), []Lock{anasLock("")}, false},
		{"bound to another", anasLock("b"), run("a"), nil, false},
		{"not trusted", anasLock(""), run("a", untrusted), nil, false},
		{"another Who", anasLock(""), run("a", otherWho), nil, false},
		{"created before its start", anasLock(""), run("a", startedLater), nil, false},
		{"created after its first holding line", late, run("a"), nil, false},
		{"no holding line", anasLock(""), run("a", waiting), nil, false},
		{"locking off", anasLock(""), run("a", lockOff), nil, false},
		{"a kind of lock that it does not take", halves, run("a"), nil, false},
	} {
		if got := Binds(c.lock, c.run, c.others); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestABackendThatNamesTheRunRulesOutTheRest(t *testing.T) {
	lock := Lock{Kinds: file, Unreadable: "none is stored", NamedRun: "a", LookedBy: []string{"a"}}
	if Names(lock, run("a", untrusted)) || Names(lock, run("b")) || !Names(lock, run("a", waiting)) {
		t.Error("only the trusted run that is named is bound")
	}
	lock.BoundRun = "a"
	if got := Judge(lock, []Run{run("a", killed), run("b", waiting)}, now).Verdict; got != pb.Verdict_VERDICT_DEAD {
		t.Errorf("got %v", got)
	}
}

func TestARunThatRetakesAConsulLockIsAliveButNotBound(t *testing.T) {
	consul := []pb.LockKind{pb.LockKind_LOCK_KIND_CONSUL}
	lock, retaker := anasLock(""), run("a", func(r *Run) { r.Unbindable, r.Info.LockKinds = true, consul })
	lock.Kinds, lock.Retakable, lock.Info.Created = consul, true, now
	if got := Judge(lock, []Run{retaker}, now).Verdict; got != pb.Verdict_VERDICT_ALIVE || Binds(lock, retaker, nil) {
		t.Errorf("got %v", got)
	}
}
