package verdict

import (
	"strings"
	"testing"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func inCI(r *Run) { r.Info.CiJob, r.Heard = &pb.CiJob{OnRunner: true}, now.Add(-time.Minute) }
func vanished(r *Run) {
	r.Vanished, r.JobEvidence, r.ReadAt = true, "Its CI job has ended.", NothingLeft
}

func TestWeighJob(t *testing.T) {
	for _, c := range []struct {
		name, says string
		change     func(*Run, *Job)
	}{
		{"everything holds", "discarded after each job.", nil},
		{"no answer", "answers 500", func(_ *Run, j *Job) { j.Unknown = "it answers 500" }},
		{"still running", "has not ended", func(_ *Run, j *Job) { j.Outcome = "" }},
		{"inherited variables, or an older client", "own machine", func(r *Run, _ *Job) { r.Info.CiJob.OnRunner = false }},
		{"a job that succeeded", "succeeded", func(_ *Run, j *Job) { j.Outcome, j.Succeeded = "success", true }},
		{"a runner that stays", "not known to be discarded", func(_ *Run, j *Job) { j.Discarded = false }},
		{"began after the run", "when it started", func(_ *Run, j *Job) { j.Start = start.Add(3 * time.Second) }},
		{"ended before the run", "when it started", func(_ *Run, j *Job) { j.End = start.Add(-3 * time.Second) }},
		{"no start", "when it started", func(_ *Run, j *Job) { j.Start = time.Time{} }},
		{"no end", "when it started", func(_ *Run, j *Job) { j.End = time.Time{} }},
		{"heard long after the end", "outlived", func(_ *Run, j *Job) { j.End = now.Add(-2 * time.Minute) }},
		{"only just ended", "up to 20s", func(_ *Run, j *Job) { j.End = now.Add(-19 * time.Second) }},
		{"not trusted", "trusted", func(r *Run, _ *Job) { untrusted(r) }},
		{"a launcher", "launcher", func(r *Run, _ *Job) { launcher(r) }},
	} {
		r := run("a", inCI)
		job := Job{Outcome: "cancelled", Start: start.Add(-time.Minute), End: r.Heard, AsOf: now, Discarded: true, Linger: 20 * time.Second}
		if c.change != nil {
			c.change(&r, &job)
		}
		if proven, sentence := WeighJob(r, job); proven != (c.change == nil) || !strings.Contains(sentence, c.says) {
			t.Errorf("%s: got %t: %s", c.name, proven, sentence)
		}
	}
}

func TestOnlyABoundSilentRunsJobIsAskedAbout(t *testing.T) {
	heard := func(r *Run) { r.Heard = now }
	if !AwaitsJob(anasLock("a"), run("a", inCI), now) {
		t.Error("a bound, silent run is not asked about")
	}
	for name, asked := range map[string]bool{
		"unbound":         AwaitsJob(anasLock(""), run("a", inCI), now),
		"heard":           AwaitsJob(anasLock("a"), run("a", inCI, heard), now),
		"on a laptop":     AwaitsJob(anasLock("a"), run("a", unheard), now),
		"proven vanished": AwaitsJob(anasLock("a"), run("a", inCI, vanished), now),
	} {
		if asked {
			t.Errorf("a run that is %s is asked about", name)
		}
	}
}

func TestJudgeAVanishedRun(t *testing.T) {
	for _, c := range []struct {
		name, verdict string
		runs          []Run
	}{
		{"alone", "DEAD", []Run{run("a", inCI, vanished)}},
		{"with a provider left at its last report", "DEAD", []Run{run("a", inCI, killed, leavingAProvider, vanished)}},
		{"the lock was not read since", "UNKNOWN", []Run{run("a", inCI, vanished, notReadSince)}},
		{"beside a live job that matches", "ALIVE", []Run{run("a", inCI, vanished), run("b", waiting)}},
		{"beside a silent job that matches", "SILENT", []Run{run("a", inCI, vanished), run("b", waiting, inCI)}},
	} {
		if finding := Judge(anasLock("a"), c.runs, now); finding.Verdict.String() != "VERDICT_"+c.verdict {
			t.Errorf("%s: got %v: %s", c.name, finding.Verdict, finding.Evidence())
		}
	}
}
