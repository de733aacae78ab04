package monitor

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/store"
)

func TestARequestIsVoidIfItsEvidenceFellDuringAFailedRelease(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.holder(s.ana, apply).die(true)
		lock := s.want(dead)
		lock, err := s.unlock(s.ben, lock)
		s.requested(lock, err)
		approve := &pb.ApproveUnlockRequest{Name: lock.GetName(), RequestId: lock.GetRequest().GetId()}
		look := s.lookAtLaptop(s.engine(7, func(p *pb.EngineProcess) { p.State = "" }))
		look.Machine.Boot, look.Machine.Install, look.Machine.Hardware = "twin", "twin", []string{"twin"}
		s.backend.aroundRelease = func(func() error) error {
			st, done := s.monitor.use(network)
			defer done()
			by := st.looker(s.ana, look)
			st.update(func(t *lockstate.Tracker) { t.Look(by, look, time.Now()) })
			return errors.New("503")
		}
		if _, err = s.monitor.Approve(s.t.Context(), s.raj, approve); err == nil {
			t.Fatal("the delete did not fail")
		}
		s.backend.aroundRelease = nil
		if l, _ := s.monitor.Approve(s.t.Context(), s.raj, approve); l.GetEnd().GetReleased() {
			t.Error("released on a request made for DEAD")
		}
	})
}

func TestASignOfLifeVoidsARequestBehindAnOverride(t *testing.T) {
	play(t, standard, func(s *fixture) {
		holder := s.engine(7)
		s.lock(whoOf(s.ana), apply)
		s.report(s.ana, s.lookAtLaptop(holder))
		lock := s.want(alive)
		s.requested(s.monitor.Unlock(s.t.Context(), s.admin, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "x", Override: true}))
		s.wait(2 * time.Minute)
		s.requested(s.unlock(s.ben, s.want(unknown)))
		s.report(s.ana, s.lookAtLaptop(holder))
		s.want(alive)
		s.wait(2 * time.Minute)
		s.done(s.withdraw(s.admin, lock))
		if r := s.seen().GetRequest(); r != nil {
			t.Error("survived ALIVE:", r.GetPerson())
		}
	})
}

func TestAnUnnamedApprovalIsRefusedOnceAnyoneElseClosedARequest(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock := s.unownedLock()
		s.requested(s.ask(s.ben, lock, "read by raj"))
		s.requested(s.ask(s.raj, lock, "me too"))
		s.done(s.withdraw(s.ben, lock))
		s.requested(s.ask(s.ana, lock, "never read"))
		s.done(s.withdraw(s.raj, lock))
		if l, _ := s.approve(s.raj, lock); l.GetEnd().GetReleased() {
			t.Error("approved", l.GetEnd().GetReason())
		}
	})
}

func TestARestoreRevivesNoRequest(t *testing.T) {
	play(t, standard, func(s *fixture) {
		lock, err := s.ask(s.ben, s.unownedLock(), "stuck")
		s.requested(lock, err)
		path := filepath.Join(t.TempDir(), "b")
		f, _ := os.Create(path)
		rig.Must(t, s.store.Backup(f))
		f.Close()
		s.done(s.withdraw(s.ben, lock))
		s.monitor.Close()
		dir := t.TempDir()
		f, _ = os.Create(filepath.Join(dir, "tfwho.db"))
		rig.Must(t, s.store.Backup(f))
		f.Close()
		s.store.Close()
		_, err = store.Restore(dir, path, func(restored, later *store.Tx) error {
			return errors.Join(VoidRequests(restored), auth.CopyAccess(restored, later))
		})
		rig.Must(t, err)
		s.store, err = store.Open(dir)
		rig.Must(t, err)
		s.people, err = auth.Open(s.store, nil)
		rig.Must(t, err)
		s.start()
		if l, _ := s.approve(s.raj, lock); l.GetEnd().GetReleased() {
			t.Error("released on a withdrawn request of", l.GetEnd().GetRequester())
		}
	})
}

func TestMaskingLeavesALockItsHost(t *testing.T) {
	for _, host := range []string{"x1", "xapp-build-server-01"} {
		play(t, standard, func(s *fixture) {
			holder := s.engine(7, func(p *pb.EngineProcess) { p.Account = "ana@corp.com" })
			s.lock("ana@corp.com@"+host, apply)
			look := s.lookAtLaptop(holder)
			look.Account, look.Machine.Hosts = "ana@corp.com", []string{host}
			s.report(s.ana, look)
			s.want(alive)
		})
	}
}
