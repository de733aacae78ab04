package monitor

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

func TestARunThatMayLockASecondStateDoesNotExcuseItsEngine(t *testing.T) {
	for name, edit := range map[string]func(*pb.RunInfo){
		"a migrating init":            func(info *pb.RunInfo) { info.Subcommand, info.Operation = "init", "" },
		"another root's lock_address": func(info *pb.RunInfo) { info.Stores = nil },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				engine := s.engine(7, func(p *pb.EngineProcess) { p.State, p.Stores = "", nil })
				s.witness(s.ana, apply, running, func(w *witness) {
					w.info.State, w.status.EngineKey = memory.Prefix+"old", engine.GetKey()
					edit(w.info)
				})
				s.lock(whoOf(s.ana), apply)
				s.report(s.ana, s.lookAtLaptop(engine))
				s.wantEvidence(pb.Verdict_VERDICT_UNKNOWN, "PID 7")
			})
		})
	}
}

func TestACloneCannotClearTheOriginalsRival(t *testing.T) {
	for name, edit := range map[string]func(*pb.Machine){
		"of a running VM":         func(m *pb.Machine) { m.Hardware = []string{"other"} },
		"with one card in common": func(m *pb.Machine) { m.Hardware, m.Boot, m.Uptime.Seconds = []string{"nat", "other"}, "clone", 10 },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				holder := s.engine(7)
				s.lock(whoOf(s.ana), apply)
				original := s.lookAtLaptop(holder)
				original.Machine.Hardware = []string{"nat", "own"}
				s.report(s.ana, original)
				s.wait(30 * time.Second)
				clone := s.lookAtLaptop()
				edit(clone.GetMachine())
				s.report(s.ana, clone)
				s.wantEvidence(pb.Verdict_VERDICT_ALIVE, "PID 7")
			})
		})
	}
}

func TestACancelledForceUnlockDoesNotHideAnother(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock(whoOf(s.ana), apply)
		name := s.seen().GetName()
		begin, end := &pb.ReportForceUnlockRequest{Name: name, Insist: true}, &pb.ReportForceUnlockRequest{Name: name, Ended: true}
		_, _ = s.monitor.ReportForceUnlock(s.t.Context(), s.ben, begin)
		_, _ = s.monitor.ReportForceUnlock(s.t.Context(), s.raj, begin)
		_, _ = s.monitor.ReportForceUnlock(s.t.Context(), s.raj, end)
		s.backend.Remove(network)
		answer, err := s.monitor.ReportForceUnlock(s.t.Context(), s.ben, end)
		if got := answer.GetLock().GetEnd(); err != nil || got.GetPerson() != "ben" || !got.GetInsisted() {
			s.t.Errorf("got %v, %v", got, err)
		}
	})
}

const watchedDatabase = "postgres://db1:5432/infra/terraform_remote_state/default"

// session is a PostgreSQL backend whose one lock names a run.
type session struct{ run atomic.Pointer[pb.RunInfo] }

func (b *session) runID() string { return b.run.Load().GetId() }

func (*session) Kind() pb.LockKind                           { return pb.LockKind_LOCK_KIND_POSTGRES }
func (*session) Place() string                               { return "" }
func (*session) Covers(state string) bool                    { return state == watchedDatabase }
func (*session) Release(context.Context, backend.Lock) error { return nil }

func (b *session) List(context.Context) (map[string]backend.Version, error) {
	return map[string]backend.Version{watchedDatabase: backend.Version(b.runID())}, nil
}

func (b *session) Read(context.Context, string) (backend.Lock, error) {
	if b.runID() == "" {
		return backend.Lock{}, backend.ErrGone
	}
	return backend.Lock{State: watchedDatabase, Kind: b.Kind(), Version: "1", Unreadable: "none", RunID: b.runID(), Connected: true}, nil
}

// An engine that a provisioner starts inherits the outer run's PGAPPNAME.
func TestANestedEnginesSessionDoesNotDieWithTheOuterRun(t *testing.T) {
	for database, bound := range map[string]bool{"infra": true, "other": false} {
		play(t, standard, func(s *fixture) {
			b := &session{}
			s.sources = []poll.Source{{Name: "pg", Backend: b, Interval: 2 * time.Second, Rules: standard}}
			s.restart()
			outer := s.witness(s.ana, apply, running, func(w *witness) {
				w.info.State = "postgres://db2:5432/" + database + "/terraform_remote_state/default"
				w.info.LockKinds, w.info.Stores = []pb.LockKind{b.Kind()}, []*pb.Store{{Kind: b.Kind()}}
			})
			outer.showHolding()
			b.run.Store(outer.info)
			s.wait(5 * time.Second)
			outer.disconnect()
			outer.connect()
			outer.engines = []*pb.EngineProcess{s.engine(8, func(p *pb.EngineProcess) { p.Operation, p.State = "OperationTypePlan", watchedDatabase })}
			outer.die(true)
			list := s.monitor.List(s.t.Context(), s.ana.Person, &pb.ListLocksRequest{Ref: watchedDatabase})
			if lock := list.GetLocks()[0]; lock.GetVerdict() != pb.Verdict_VERDICT_UNKNOWN || lock.GetBound() != bound {
				s.t.Errorf("%s: got %v", database, lock)
			}
		})
	}
}

func TestATeamOfOneMustOverrideAnEngineThatMayOwnTheLock(t *testing.T) {
	play(t, release.Rules{Approvals: release.Solo}, func(s *fixture) {
		engine := s.engine(7, func(p *pb.EngineProcess) { p.State = "" })
		s.lock(whoOf(s.ana), apply)
		s.report(s.ana, s.lookAtLaptop(engine))
		lock := s.want(pb.Verdict_VERDICT_UNKNOWN)
		for _, caller := range []auth.Caller{s.ana, s.admin} {
			if _, err := s.unlock(caller, lock); err == nil || !strings.Contains(err.Error(), "PID 7") {
				s.t.Errorf("%s: got %v", caller.Name, err)
			}
			if answer, _ := s.monitor.ReportForceUnlock(s.t.Context(), caller, &pb.ReportForceUnlockRequest{Name: lock.GetName()}); !answer.GetHeldBack() {
				s.t.Errorf("%s's force-unlock was let through", caller.Name)
			}
		}
		s.released(s.monitor.Unlock(s.t.Context(), s.admin, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "it is elsewhere", Override: true}))
	})
}

func TestALookThatArrivesLateDoesNotClearAnOrphanedProvider(t *testing.T) {
	play(t, standard, func(s *fixture) {
		engine, provider := s.engine(7), s.engine(9, func(p *pb.EngineProcess) { p.OrphanedProvider = true })
		s.lock(whoOf(s.ana), apply)
		for _, seen := range []*pb.EngineProcess{provider, engine, provider} {
			s.report(s.ana, s.lookAtLaptop(seen))
		}
		s.wantEvidence(pb.Verdict_VERDICT_UNKNOWN, "PID 9")
	})
}
