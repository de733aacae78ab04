package monitor

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const abandoned = pb.Verdict_VERDICT_ABANDONED

// engine returns an apply of ana's on the state, which has just started.
func (s *fixture) engine(pid int32, edits ...func(*pb.EngineProcess)) *pb.EngineProcess {
	process := &pb.EngineProcess{
		Key: &pb.ProcessKey{Pid: pid}, Name: "terraform", Account: "ana", StartTime: timestamppb.Now(), Terminal: "pts/3", Directory: "/infra",
		CommandKnown: true, Operation: apply, State: network, Stores: []*pb.Store{{Kind: s.backend.Kind()}},
	}
	for _, edit := range edits {
		edit(process)
	}
	return process
}

// lookAtLaptop returns a look at ana's laptop, for the lock that is there now.
func (s *fixture) lookAtLaptop(processes ...*pb.EngineProcess) *pb.Look {
	return &pb.Look{Machine: laptop(s.ana), Account: "ana", Sight: pb.Sight_SIGHT_WHOLE, Locks: []string{s.seen().GetName()}, Processes: processes}
}

func (s *fixture) report(caller auth.Caller, look *pb.Look) {
	s.monitor.ReportLook(s.t.Context(), caller, look)
	synctest.Wait()
}

func (s *fixture) wantEvidence(verdict pb.Verdict, text string) *pb.Lock {
	s.t.Helper()
	lock := s.want(verdict)
	if !strings.Contains(strings.Join(lock.GetEvidence(), " "), text) {
		s.t.Fatalf("%q is not in %q", text, lock.GetEvidence())
	}
	return lock
}

func TestAnOwnersLookThatFindsNoEngineMakesALockAbandoned(t *testing.T) {
	play(t, release.Rules{AutoRelease: true}, func(s *fixture) {
		s.lock(whoOf(s.ana), "OperationTypePlan")
		s.report(s.ana, s.lookAtLaptop())
		s.restart()
		// It is never released automatically, nor by an approver whose only evidence is an absence.
		s.wait(time.Hour)
		lock := s.wantEvidence(abandoned, "ana looked at anas-laptop 60m ago")
		s.requested(s.unlock(s.raj, lock))
		s.released(s.unlock(s.ana, lock))
	})
}

func TestAnApproverReleasesAnAbandonedLockWhoseEngineWasSeen(t *testing.T) {
	play(t, standard, func(s *fixture) {
		holder := s.engine(7)
		s.lock(whoOf(s.ana), apply)
		s.report(s.ana, s.lookAtLaptop(holder))
		s.report(s.ana, s.lookAtLaptop())
		s.released(s.unlock(s.raj, s.want(abandoned)))

		run := s.witness(s.ana, apply, running)
		s.lock(whoOf(s.ana), apply)
		run.change(func(status *pb.RunStatus) { status.EndTime = timestamppb.Now() })
		run.die(true)
		s.released(s.unlock(s.raj, s.want(abandoned)))
	})
}

func TestWhatKeepsALookFromProvingAnAbsence(t *testing.T) {
	for evidence, spoil := range map[string]func(*fixture, *pb.Look) auth.Caller{
		"only a look by the lock's owner": func(s *fixture, _ *pb.Look) auth.Caller { return s.admin },
		"in a container":                  func(s *fixture, l *pb.Look) auth.Caller { l.Sight = pb.Sight_SIGHT_CONTAINER; return s.ana },
		"in WSL":                          func(s *fixture, l *pb.Look) auth.Caller { l.Sight = pb.Sight_SIGHT_WSL; return s.ana },
		"hidepid":                         func(s *fixture, l *pb.Look) auth.Caller { l.Sight = pb.Sight_SIGHT_HIDEPID; return s.ana },
		"not every process":               func(s *fixture, l *pb.Look) auth.Caller { l.Sight = pb.Sight_SIGHT_UNSPECIFIED; return s.ana },
		"from another account":            func(s *fixture, l *pb.Look) auth.Caller { l.Account = "guest"; return s.ana },
		"No wrapped run is known":         func(s *fixture, l *pb.Look) auth.Caller { l.Machine = laptop(s.ben); return s.ana },
		"another machine has been heard": func(s *fixture, l *pb.Look) auth.Caller {
			twin := laptop(s.ben)
			twin.Hosts = []string{strings.ToUpper(l.GetMachine().GetHosts()[0])}
			s.report(s.ben, &pb.Look{Machine: twin})
			s.restart()
			return s.ana
		},
	} {
		t.Run(evidence, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				s.lock(whoOf(s.ana), apply)
				look := s.lookAtLaptop()
				s.report(spoil(s, look), look)
				s.requested(s.unlock(s.ana, s.wantEvidence(unknown, evidence)))
			})
		})
	}
}

func TestATwinCountsFromWhenItIsHeardUntilThirtyDaysLater(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.sources[0].Interval = time.Hour
		s.restart()
		s.lock(whoOf(s.ana), apply)
		s.report(s.ana, s.lookAtLaptop())
		s.requested(s.unlock(s.raj, s.want(abandoned)))
		twin := laptop(s.ben)
		twin.Hosts = laptop(s.ana).GetHosts()
		s.report(s.ben, &pb.Look{Machine: twin})
		if s.wait(time.Second); s.want(unknown).GetRequest() != nil {
			t.Error("a request outlived the evidence that it was made on")
		}
		s.monitor.Close()
		time.Sleep(30 * 24 * time.Hour)
		s.start()
		s.want(abandoned)
	})
}

func TestARivalOutranksADeathUntilALookFromThereFindsNone(t *testing.T) {
	play(t, standard, func(s *fixture) {
		waiter := s.engine(7)
		run := s.holder(s.ana, apply)
		run.engines = []*pb.EngineProcess{waiter}
		run.die(true)
		lock := s.wantEvidence(alive, "terraform (PID 7, terminal pts/3, in /infra)")
		s.refused(pb.ErrorReason_ERROR_REASON_LOCK_ALIVE)(s.unlock(s.ana, lock))

		s.wait(verdict.LookLasts + time.Second)
		s.restart()
		s.wantEvidence(unknown, "PID 7")
		// Neither someone who is not trusted nor a look that may have missed it clears it.
		s.report(s.ben, s.lookAtLaptop())
		failed := s.lookAtLaptop()
		failed.Sight = pb.Sight_SIGHT_FAILED
		s.report(s.ana, failed)
		s.wantEvidence(unknown, "PID 7")
		s.report(s.ana, s.lookAtLaptop())
		s.want(dead)
	})
}

func TestAnyonesLookCanReportARival(t *testing.T) {
	play(t, standard, func(s *fixture) {
		holder := s.engine(7)
		s.lock(whoOf(s.ana), apply)
		s.requested(s.unlock(s.ana, s.want(unknown)))
		s.report(s.ben, s.lookAtLaptop(holder))
		if s.want(alive).GetRequest() != nil {
			t.Error("a request is still open on a lock whose holder was found running")
		}
	})
}

func TestWhatExcusesARival(t *testing.T) {
	type edit = func(*pb.EngineProcess)
	later := func(p *pb.EngineProcess) { p.StartTime = timestamppb.New(time.Now().Add(time.Hour)) }
	for name, c := range map[string]struct {
		edit edit
		want pb.Verdict
	}{
		"another state":                     {func(p *pb.EngineProcess) { p.State = memory.Prefix + "dns" }, abandoned},
		"another operation":                 {func(p *pb.EngineProcess) { p.Operation = "OperationTypePlan" }, abandoned},
		"no lock":                           {func(p *pb.EngineProcess) { p.Operation = "" }, abandoned},
		"another account":                   {func(p *pb.EngineProcess) { p.Account = "ben" }, abandoned},
		"another account in a container":    {func(p *pb.EngineProcess) { p.Account, p.OtherNamespace, p.State = "ben", true, "" }, unknown},
		"an account with no name":           {func(p *pb.EngineProcess) { p.Account = "" }, alive},
		"a command that was not understood": {func(p *pb.EngineProcess) { p.CommandKnown, p.Operation, p.State = false, "", "" }, unknown},
		"a state that is not known":         {func(p *pb.EngineProcess) { p.State = "" }, unknown},
		"another endpoint":                  {func(p *pb.EngineProcess) { p.Stores[0].Fingerprint = "other" }, unknown},
		"a later start":                     {later, unknown},
		"an orphaned provider":              {func(p *pb.EngineProcess) { p.OrphanedProvider, p.CommandKnown = true, false }, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				process := s.engine(7, c.edit)
				s.lock(whoOf(s.ana), apply)
				s.report(s.ana, s.lookAtLaptop(process))
				s.want(c.want)
			})
		})
	}
}

func TestAProcessThatAnEarlierLookLackedIsExcused(t *testing.T) {
	play(t, standard, func(s *fixture) {
		holder, next := s.engine(7), s.engine(8, func(p *pb.EngineProcess) { p.Key.Start = 1 })
		provider := s.engine(9, func(p *pb.EngineProcess) { p.OrphanedProvider = true })
		s.lock(whoOf(s.ana), apply)
		// An untrusted look excuses nothing.
		s.report(s.ben, s.lookAtLaptop())
		s.report(s.ana, s.lookAtLaptop(holder))
		s.wantEvidence(alive, "PID 7")
		// The provider was not listed before, but only because its engine lived.
		s.report(s.ana, s.lookAtLaptop(next, provider))
		s.wantEvidence(unknown, "PID 9")
		s.report(s.ana, s.lookAtLaptop(next))
		s.want(abandoned)
	})
}

func TestAHeardRunSpeaksForItsOwnEngine(t *testing.T) {
	for name, c := range map[string]struct {
		state   string
		trusted bool
		want    pb.Verdict
	}{
		"waiting for this lock": {network, true, abandoned},
		"on another state":      {memory.Prefix + "dns", true, abandoned},
		"not trusted":           {memory.Prefix + "dns", false, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				s.lock(whoOf(s.ana), apply)
				run := s.witness(s.ana, apply, running)
				run.disconnect()
				run.info = &pb.RunInfo{Id: "second", State: c.state, Who: whoOf(s.ana), Operation: apply, LockKinds: run.info.GetLockKinds(), Stores: run.info.GetStores()}
				if run.status.EngineKey = (&pb.ProcessKey{Pid: 7}); !c.trusted {
					run.caller = s.ben
				}
				run.connect()
				s.report(s.ana, s.lookAtLaptop(s.engine(7, func(p *pb.EngineProcess) { p.State = "" })))
				s.want(c.want)
			})
		})
	}
}

func TestALookAtALockThatHasGoneSaysNothingOfTheNext(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock(whoOf(s.ana), apply)
		look := s.lookAtLaptop()
		s.lock(whoOf(s.ana), apply)
		s.report(s.ana, look)
		s.want(unknown)
	})
}

func TestAnAdminOwnsALockOfTheirOwnAccountThatIsNobodys(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock("founder@anas-laptop", apply)
		look := s.lookAtLaptop()
		look.Account = "root"
		s.report(s.admin, look)
		s.want(unknown)
		look.Account = "founder"
		s.report(s.admin, look)
		s.released(s.unlock(s.admin, s.want(abandoned)))
	})
}

func TestARunThatEndsWellIsAskedForNoLook(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		if run.finish(); run.looks > 0 {
			t.Errorf("it looked %d times", run.looks)
		}
	})
}

func TestADeathAfterAGapInTheViewIsOnlyAbandoned(t *testing.T) {
	for name, interrupt := range map[string]func(*fixture, *witness){
		"a restart": func(s *fixture, run *witness) {
			s.restart()
			run.connect()
		},
		"failing reads": func(s *fixture, _ *witness) {
			s.backend.Fail(errors.New("throttled"))
			s.wait(3 * time.Second)
			s.backend.Fail(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, standard, func(s *fixture) {
				run := s.witness(s.ana, apply, running)
				interrupt(s, run)
				s.lock(whoOf(s.ana), apply)
				run.showHolding()
				run.die(true)
				s.wantEvidence(abandoned, "not watching from its start")
			})
		})
	}
}

func TestAWaitersStateIsReadUntilItsOwnLockShows(t *testing.T) {
	play(t, standard, func(s *fixture) {
		s.lock(whoOf(s.ben), apply)
		run := s.witness(s.ana, apply, running)
		for range 12 {
			s.wait(5 * time.Second)
			run.send(&pb.ReportRunRequest{})
		}
		s.lock(whoOf(s.ana), apply)
		run.showHolding()
		run.die(true)
		s.want(dead)
	})
}

func TestAClientOfTheFirstReleaseIsHeardButNeverProvenDead(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.witness(s.ana, apply, running, func(w *witness) { w.machine, w.info.Stores = nil, nil })
		s.lock(whoOf(s.ana), apply)
		if run.showHolding(); !s.want(alive).GetBound() {
			t.Error("its lock is not bound")
		}
		run.die(true)
		if lock := s.want(unknown); lock.GetAwaitingRead() || slices.Contains(lock.GetActions(), pb.Action_ACTION_UNLOCK) {
			t.Errorf("got %v", lock)
		}
	})
}

func TestARestartEndsARunOnlyIfItWasNotHeardSince(t *testing.T) {
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		s.wait(10 * time.Second)
		run.send(&pb.ReportRunRequest{})
		run.disconnect()
		run.change(func(status *pb.RunStatus) {
			status.Process, status.Holding, status.NothingLeft, status.EndInferred = pb.ProcessState_PROCESS_STATE_EXITED, false, true, true
		})
		run.machine.Boot, run.machine.Uptime = "next", durationpb.New(5*time.Second)
		_, err := s.monitor.Attach(s.ana, &pb.ReportRunRequest{Info: run.info, Status: run.status, Machine: run.machine}, &inbox{})
		if fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NOT_ALLOWED {
			t.Errorf("a machine that was up beside the run's ended it: %v", err)
		}
	})
	play(t, standard, func(s *fixture) {
		run := s.holder(s.ana, apply)
		run.disconnect()
		s.wait(time.Minute)
		run.change(func(status *pb.RunStatus) {
			status.Process, status.Holding, status.NothingLeft, status.EndInferred = pb.ProcessState_PROCESS_STATE_EXITED, false, true, true
		})
		run.machine.Boot, run.machine.Uptime = "next", durationpb.New(5*time.Second)
		run.connect()
		s.released(s.unlock(s.raj, s.wantEvidence(abandoned, "inferred from a restart")))
	})
}
