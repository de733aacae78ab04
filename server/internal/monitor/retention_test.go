package monitor

import (
	"testing"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestThePastIsForgottenInTime(t *testing.T) {
	play(t, standard, func(s *fixture) {
		var names []string
		for range 2 {
			s.wait(time.Minute)
			run := s.holder(s.ana, apply)
			names = append(names, s.want(alive).GetName())
			run.finish()
			run.disconnect()
		}
		if forgotten, err := s.monitor.ForgetEnded(s.t.Context(), time.Now().Add(-time.Second)); forgotten != 1 || err != nil {
			t.Errorf("forgot %d, %v", forgotten, err)
		}
		s.refused(pb.ErrorReason_ERROR_REASON_NOT_FOUND)(s.monitor.Find(names[0]))
		s.refused(pb.ErrorReason_ERROR_REASON_UNSPECIFIED)(s.monitor.Find(names[1]))

		s.wait(25 * time.Hour)
		s.restart()
		if states := s.monitor.allStates(); len(states) != 0 {
			t.Errorf("a state that has been free for a day is still kept: %+v", states[0].tracker.Record())
		}
	})
}
