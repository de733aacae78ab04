package lockstate

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// JobQuestion asks about the CI job of a bound run that has fallen silent.
type JobQuestion struct {
	State, RunID string
	Job          *pb.CiJob
	// Start is when the run started, on its own clock.
	Start time.Time
	// Heard is when the run was last heard. The answer is dropped if it is heard again.
	Heard time.Time
}

// JobQuestions returns what the CI systems should be asked now.
func (t *Tracker) JobQuestions(now time.Time) (questions []JobQuestion) {
	for _, r := range t.runs {
		if t.awaitsJob(r, now) {
			questions = append(questions, JobQuestion{
				State: t.state, RunID: r.Info.GetId(), Job: r.Info.GetCiJob(), Start: r.Status.GetStartTime().AsTime(), Heard: r.Heard,
			})
		}
	}
	return questions
}

func (t *Tracker) awaitsJob(r *run, now time.Time) bool {
	return slices.ContainsFunc(t.locks, func(l *lock) bool { return verdict.AwaitsJob(l.Lock, r.Run, now) })
}

// AnswerJob takes a CI system's answer, unless the run has been heard since it was asked.
func (t *Tracker) AnswerJob(question JobQuestion, job verdict.Job, now time.Time) {
	r := t.runWithID(question.RunID)
	if r == nil || !r.Heard.Equal(question.Heard) || !t.awaitsJob(r, now) {
		return
	}
	vanished, sentence := verdict.WeighJob(r.Run, job)
	if !vanished && sentence == r.JobEvidence {
		return
	}
	r.Vanished, r.JobEvidence = vanished, sentence
	t.changed()
	if vanished {
		// The run may have unlocked during its silence, which only a new read can show.
		t.discardReads(r)
		if r.MayBeIncomplete() {
			t.assumeEnded(r, now)
		}
	}
	t.Settle(now)
}

// forgetJob drops what the CI system said about a run that has just been heard, and so is
// not gone.
func (t *Tracker) forgetJob(r *run) {
	if r.JobEvidence == "" {
		return
	}
	if r.Vanished {
		t.discardReads(r)
	}
	r.Vanished, r.JobEvidence = false, ""
	t.changed()
}

// discardReads makes the run wait for a new read. Earlier ones, and one under way, no
// longer count for it.
func (t *Tracker) discardReads(r *run) {
	t.requestRead(r)
	r.ReadAt, r.knownSince = verdict.NotEnded, t.moment
}
