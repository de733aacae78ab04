package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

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
