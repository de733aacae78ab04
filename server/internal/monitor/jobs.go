package monitor

import (
	"time"

	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// JobQuestions returns what the CI systems should be asked now.
func (m *Monitor) JobQuestions() (questions []lockstate.JobQuestion) {
	for _, s := range m.dueStates() {
		s.inspect(func(t *lockstate.Tracker) { questions = append(questions, t.JobQuestions(time.Now())...) })
	}
	return questions
}

// AnswerJob takes a CI system's answer to one of them.
func (m *Monitor) AnswerJob(question lockstate.JobQuestion, job verdict.Job) {
	s, done := m.use(question.State)
	defer done()
	s.update(func(t *lockstate.Tracker) { t.AnswerJob(question, job, time.Now()) })
}
