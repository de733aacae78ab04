package faults

import (
	"net/http"
	"slices"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/scripted"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// releaseUnanswered has the admin release lock, and loses the answer to a delete
// that S3 carries out. The daemon learns of that only after meanwhile.
func (s *fixture) releaseUnanswered(t *testing.T, key string, lock *pb.Lock, meanwhile func()) {
	t.Helper()
	g := s.bucket.HoldCalls(t, key)
	answered := make(chan *pb.Lock)
	go func() {
		answer, err := unlock(t, s.Admin, lock)
		if err != nil {
			t.Errorf("the release gave %v", err)
		}
		answered <- answer
	}()
	c := g.Next(t)
	for ; c.Method != http.MethodDelete || !c.Answered; c = g.Next(t) {
		c.Pass()
	}
	s.bucket.PassCalls()
	meanwhile()
	c.Lose()
	if answer := <-answered; !answer.GetEnd().GetReleased() {
		t.Errorf("the admin was not told of the release: %v", answer)
	}
}

func TestADeleteWhoseAnswerIsLostIsStillARelease(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	alone := s.deadRun(t, "alone")
	s.releaseUnanswered(t, "alone", alone, func() {})
	s.wantReleaseHistory(t, alone, started, released)

	followed, next := s.deadRun(t, "followed"), scripted.NewLock()
	s.releaseUnanswered(t, "followed", followed, func() { s.bucket.Lock(t, "followed", next) })
	s.wantReleaseHistory(t, followed, started, released)
	if removed := s.bucket.RemovedByDaemon(); s.bucket.Holder("followed") != next.ID || !slices.Equal(removed, []string{alone.GetId(), followed.GetId()}) {
		t.Errorf("the daemon removed %v, and the successor is %s", removed, next.ID)
	}
}
