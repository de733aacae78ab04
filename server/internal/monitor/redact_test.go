package monitor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/store"
)

const (
	password, token = "https://ana:canary@db.test", "ghp_canary0123456789"
	stateWithToken  = "https://states.test/" + token + "/app"
)

func TestSecretsThatAReportOrALockBringsAreMasked(t *testing.T) {
	play(t, standard, func(s *fixture) {
		w := s.witness(s.ana, apply, running, func(w *witness) { w.info.GitBranch, w.info.Directory = "try-"+token, "/src/"+token })
		s.wait(time.Millisecond)
		info := backend.Info{ID: "id", Who: w.info.GetWho(), Operation: apply, Created: time.Now(), Info: password, Path: password, Version: token}
		s.backend.Put(network, info.Payload())
		w.showHolding()
		w.create(fmt.Sprintf("a.b[%q]", password))
		w.dieUnsaved()
		if shown := fmt.Sprint(s.want(dead), s.onlyRecovery()); strings.Contains(shown, "canary") || !strings.Contains(shown, "db.test") {
			t.Errorf("got %s", shown)
		}
	})
}

func TestEveryReasonIsMasked(t *testing.T) {
	play(t, standard, func(s *fixture) {
		const reason = "INC-7: it hung on " + password
		ctx := s.t.Context()
		hold, err := s.monitor.Hold(ctx, s.ben, &pb.HoldStateRequest{State: network, Reason: reason, Duration: durationpb.New(time.Hour)})
		rig.Must(t, err)
		inBackend, err := s.backend.Read(ctx, network)
		rig.Must(t, err)
		s.released(s.monitor.Unlock(ctx, s.ben, &pb.UnlockLockRequest{Name: hold.GetName(), Reason: reason}))

		s.lock("raj@x1", apply)
		name := s.seen().GetName()
		s.requested(s.monitor.Unlock(ctx, s.ben, &pb.UnlockLockRequest{Name: name, Reason: reason}))
		_, err = s.monitor.Deny(ctx, s.kim, &pb.DenyUnlockRequest{Name: name, Reason: reason})
		rig.Must(t, err)
		s.backend.Remove(network)
		w := s.holder(s.ana, apply)
		_, err = s.monitor.Stop(ctx, s.ana, &pb.StopLockRequest{Name: s.seen().GetName(), Reason: reason})
		rig.Must(t, err)
		w.readMail()

		kept := fmt.Sprint(hold, inBackend, w.stop)
		rig.Must(t, s.store.View(func(tx *store.Tx) error {
			for event, err := range tx.EventsBefore(math.MaxUint64) {
				rig.Must(t, err)
				kept += fmt.Sprint(event)
			}
			return nil
		}))
		s.wantHistory("hold started", "released", "unlock requested", "run stopped")
		if strings.Contains(kept, "canary") || !strings.Contains(kept, "INC-7: it hung on https://ana:[masked]@db.test") {
			t.Errorf("got %s", kept)
		}
	})
}

func TestARecoveryThatWasStoredWithATokenIsStillFound(t *testing.T) {
	play(t, standard, func(s *fixture) {
		old := lockstate.New(s.monitor.env, stateWithToken, nil)
		rig.Must(t, old.Attach(lockstate.Reporter{Person: "ana"}, &pb.ReportRunRequest{
			Info:   &pb.RunInfo{Id: "run", State: stateWithToken, GitBranch: token},
			Status: &pb.RunStatus{Sequence: 1, Process: pb.ProcessState_PROCESS_STATE_EXITED, StateMayBeIncomplete: true},
		}, time.Now()))
		rig.Must(t, s.store.Update(func(tx *store.Tx) error { return stateTable.Put(tx, stateWithToken, old.Record()) }))
		s.restart()

		list := slices.Collect(maps.Values(s.monitor.Recoveries(stateWithToken)))
		if len(list) != 1 || strings.Contains(list[0].String(), "canary") {
			t.Fatalf("got %v", list)
		}
		s.acknowledge(list[0])
		s.restart()
		s.wantRecoveries(0)
	})
}
