package monitor

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfwho/tfwho/internal/redact"
	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// Look takes a look at the caller's machine, and returns the locks that it is
// for, read again.
func (k *Monitor) Look(ctx context.Context, caller auth.Caller, look *pb.Look) []*pb.Lock {
	look = redact.Look(look)
	k.hearMachine(look.GetMachine())
	var locks []*HeldLock
	states := map[string]bool{}
	for _, name := range look.GetLocks() {
		if held, found := k.heldNamed(name); found {
			locks, states[held.state.address] = append(locks, held), true
		}
	}
	var reads errgroup.Group
	reads.SetLimit(concurrentReads)
	for address := range states {
		reads.Go(func() error {
			s, done := k.use(address)
			defer done()
			by := s.looker(caller, look)
			s.observe(func(l *lockstate.Tracker) { l.Look(by, look, time.Now()) })
			_, err := s.refresh(ctx, false)
			return err
		})
	}
	_ = reads.Wait() // An error means that the caller has gone.
	return showAll(locks, &caller.Person)
}

// looker must be called without any state's mu.
func (s *state) looker(caller auth.Caller, look *pb.Look) lockstate.Looker {
	by := lockstate.Looker{
		Person:  caller.Name,
		Trusted: func(who string) bool { return caller.Has(auth.ReportRuns) && caller.TrustedOn(who, s.address) },
		Adopts:  func(who string) bool { return caller.Has(auth.Administer) && s.monitor.people.Unclaimed(who) },
	}
	if len(look.GetProcesses()) == 0 {
		return by
	}
	for _, link := range s.monitor.linksOn(look.GetMachine()) {
		if !stateaddr.MayBeSame(link.state.address, s.address) {
			link.state.look(func(l *lockstate.Tracker) {
				if key := l.HeardEngine(link.run.GetId(), time.Now()); key != nil {
					by.Elsewhere = append(by.Elsewhere, key)
				}
			})
		}
	}
	return by
}

// linksOn returns the streams of the witnesses that see the same PIDs as machine.
func (k *Monitor) linksOn(machine *pb.Machine) (links []*Link) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for link := range k.links {
		if boot := link.machine.GetBoot(); boot != "" && boot == machine.GetBoot() && link.machine.GetPidNamespace() == machine.GetPidNamespace() {
			links = append(links, link)
		}
	}
	return links
}

func (k *Monitor) hearMachine(machine *pb.Machine) {
	if len(machine.GetHosts()) == 0 {
		return
	}
	if host := machine.GetHosts()[0]; k.machines.Hear(host, verdict.MachineOf(machine, time.Now())) {
		k.spawn(func() {
			if err := k.machines.Save(host); err != nil {
				k.log.Error("cannot store a machine's name", "error", err)
			}
		})
	}
}
