package simulation

import (
	"cmp"
	"time"

	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const linger = 30 * time.Second

// job is a run's CI job as it really is.
type job struct {
	start, end time.Time
	discarded  bool
	// misnamed says that the run reports a job that ended long ago, not this one.
	misnamed bool
	// succeeded says that the job did not wait for the run, which has left its machine.
	succeeded bool
	// inherited says that the run has the job's variables, and is on another machine.
	inherited bool
	// cutOff says that its machine cannot reach the daemon, and destroyed that it is gone.
	cutOff, destroyed bool
}

func (w *world) inCI() {
	// The proof takes many steps, which a wilder world would rarely leave time for.
	w.impatience, w.lag, w.violence = pick(w, 0, 0, 10), pick(w, 0, 0, 50), pick(w, 0, 10, 30)
	w.takeover = false
	for _, r := range w.runs {
		r.job = &job{start: w.now, discarded: w.chance(75), misnamed: w.chance(10) || w.flaw == anyJobWillDo, inherited: w.chance(15), succeeded: w.chance(10)}
	}
}

// stepJob does one thing to a job or about it.
func (w *world) stepJob(r *run) {
	// Trouble matters most to a run that the daemon has bound.
	exposed := w.chance(3)
	for _, held := range w.daemon.tracker.Held() {
		if standing, _ := w.daemon.tracker.View(held.Name, w.now); standing.Lock.GetBound() {
			r, exposed = w.everyLock[held.ID].holder, true
		}
	}
	switch roll := w.random.IntN(100); {
	case !exposed:
	case roll < 15:
		r.job.cutOff = w.chance(85)
	case roll < 27:
		r.job.end = cmp.Or(r.job.end, w.now)
	case roll < 31:
		w.destroy(r)
	case roll < 55:
		w.now = w.now.Add(11 * time.Second)
		w.daemon.tracker.Settle(w.now)
	case roll < 78:
		for _, question := range w.daemon.tracker.JobQuestions(w.now) {
			if question.RunID == r.id {
				answer := w.answer(r.job)
				w.daemon.answers = append(w.daemon.answers, func() { w.daemon.tracker.AnswerJob(question, answer, w.now) })
			}
		}
	case len(w.daemon.answers) > 0 && w.chance(50):
		w.daemon.answers[len(w.daemon.answers)-1]()
	case len(w.daemon.answers) > 0:
		// Answers also arrive late, out of order and more than once.
		pick(w, w.daemon.answers...)()
	}
}

// discardMachines keeps the one promise that the proof rests on, at the last moment.
func (w *world) discardMachines() {
	for _, r := range w.runs {
		if j := r.job; j != nil && j.discarded && !j.end.IsZero() && !w.now.Before(j.end.Add(linger)) {
			w.destroy(r)
		}
	}
}

func (w *world) destroy(r *run) {
	if !r.job.inherited && !r.job.succeeded {
		r.job.destroyed, r.step, r.leftovers = true, exited, false
	}
}

func (w *world) answer(j *job) verdict.Job {
	if w.chance(10) {
		return verdict.Job{Unknown: "the CI system answers 500"}
	}
	answer := verdict.Job{Start: j.start, End: j.end, AsOf: w.now, Linger: linger, Discarded: j.discarded || w.flaw == everyRunnerDiscarded}
	switch {
	case j.misnamed && w.flaw == anyJobWillDo:
		answer.End = w.now.Add(-linger)
	case j.misnamed:
		answer.Start, answer.End = j.start.Add(-4*time.Hour), j.start.Add(-3*time.Hour)
	case w.flaw == lingerIgnored:
		answer.Linger = 0
	}
	if !answer.End.IsZero() {
		answer.Outcome, answer.Succeeded = "ended", j.succeeded && w.flaw != successWillDo
	}
	return answer
}
