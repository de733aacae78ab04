package monitor

import (
	"time"

	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// JobQuestions returns what the CI systems should be asked now.
func (k *Monitor) JobQuestions() (questions []lockstate.JobQuestion) {
	for _, s := range k.restlessStates() {
		s.look(func(l *lockstate.Tracker) { questions = append(questions, l.JobQuestions(time.Now())...) })
	}
	return questions
}

// AnswerJob takes a CI system's answer to one of them.
func (k *Monitor) AnswerJob(question lockstate.JobQuestion, job verdict.Job) {
	s, done := k.use(question.State)
	defer done()
	s.observe(func(l *lockstate.Tracker) { l.AnswerJob(question, job, time.Now()) })
}
