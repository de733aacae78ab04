//go:build linux

package witness

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfwho/tfwho/client/internal/daemon"
	"github.com/tfwho/tfwho/client/internal/journal"
	"github.com/tfwho/tfwho/client/internal/phase"
	"github.com/tfwho/tfwho/client/internal/proc"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestAWitnessOfLeftoversOutlastsADaemonRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &witness{
			subject: &subject{view: &view{}, started: &started{}, exit: &phase.Exit{Signal: 9}},
			entry:   &journal.Writer{}, link: newLink(daemon.Settings{Token: "token"}, nil, proc.Machine{}),
			status: &pb.RunStatus{Sequence: 1}, reportedAt: time.Now(), endSequence: 1, stored: 1,
		}
		leavesAfter := func(span time.Duration, contact Contact) bool {
			time.Sleep(span)
			w.news.Contact = contact
			return w.leave(phase.NewTracker(phase.Rules{}))
		}
		if leavesAfter(2*callAfterDeath, Online) || leavesAfter(time.Second, Offline) {
			t.Error("it left, and nobody can end the leftovers now")
		}
		if !leavesAfter(callAfterDeath, Offline) {
			t.Error("it calls for ever")
		}
	})
}
