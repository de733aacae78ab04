package monitor

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/redact"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// Witness is the far end of a stream.
type Witness interface {
	// Send may wait for as long as the witness does not read.
	Send(*pb.ReportRunResponse) error
	// HangUp ends the stream, and does not wait.
	HangUp(cause error)
}

// Link is one stream of one run's witness.
type Link struct {
	state   *state
	done    func()
	run     *pb.RunInfo
	machine *pb.Machine
	token   auth.TokenHash
	witness Witness

	// due says that a delivery is about to look at the mail.
	due        atomic.Bool
	delivering sync.Mutex
	// sent is guarded by delivering. Of its outlook, which is large, only a digest is kept.
	sent        lockstate.Mail
	sentOutlook [sha256.Size]byte
	// echo says that the witness has asked to hear its stored sequence again.
	echo atomic.Bool
}

// Attach takes a stream's first message. An earlier stream of the run is cut off.
func (k *Monitor) Attach(caller auth.Caller, first *pb.ReportRunRequest, witness Witness) (*Link, error) {
	first = redact.Report(first)
	info := first.GetInfo()
	if info == nil || first.GetStatus() == nil {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "a run's first report needs both its info and its status")
	}
	k.hearMachine(first.GetMachine())
	s, done := k.use(k.addressOfRun(info.GetState(), info.GetId()))
	link := &Link{state: s, done: done, run: info, machine: first.GetMachine(), token: caller.Token, witness: witness}
	var err error
	s.observe(func(l *lockstate.Tracker) {
		// An expired token begins no run, and the tracker keeps it from another's.
		if expired := caller.NeedUnexpired(); expired != nil {
			if _, known := l.Mail(info.GetId(), time.Now()); !known {
				err = expired
				return
			}
		}
		by := lockstate.Reporter{Person: caller.Name, Token: caller.RunKey(), Trusted: caller.TrustedOn(info.GetWho(), s.address)}
		if err = l.Attach(by, first, time.Now()); err != nil {
			return
		}
		if earlier := s.links[info.GetId()]; earlier != nil {
			earlier.witness.HangUp(superseded())
		}
		if s.links == nil {
			s.links = map[string]*Link{}
		}
		s.links[info.GetId()] = link
	})
	if err != nil {
		done()
		return nil, err
	}
	k.mu.Lock()
	k.links[link] = struct{}{}
	k.mu.Unlock()
	link.seekLock()
	return link, nil
}

// seekLock has the sources polled for a lock that names the run, if the run may
// have spelt a watched state in its own way.
func (link *Link) seekLock() {
	if k := link.state.monitor; k.mayBeMisspelt(link.state.address) {
		k.spawn(func() { k.allPollers().PollSoon(k.life, pb.LockKind_LOCK_KIND_POSTGRES) })
	}
}

// caller returns the stream's person with their rights of now.
func (link *Link) caller() (auth.Caller, error) {
	caller, err := link.state.monitor.people.Reporter(link.token)
	if err != nil {
		return caller, err
	}
	return caller, caller.Need(auth.ReportRuns)
}

// current reports whether this is the run's newest stream. What an older one
// still delivers is out of date. The caller holds the state's mu.
func (link *Link) current() bool { return link.state.links[link.run.GetId()] == link }

func superseded() error {
	return fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT, "this stream no longer speaks for its run\n\nOpen a new one, with the run's latest status.")
}

// Report takes each later message.
func (link *Link) Report(message *pb.ReportRunRequest) error {
	caller, err := link.caller()
	if err != nil {
		return err
	}
	message = redact.Report(message)
	link.state.observe(func(l *lockstate.Tracker) {
		if !link.current() || !l.Report(link.run.GetId(), caller.TrustedOn(link.run.GetWho(), link.state.address), message, time.Now()) {
			err = superseded()
		}
	})
	if err != nil {
		return err
	}
	if message.GetLook() != nil {
		link.takeLook(caller, message.GetLook())
	}
	if message.GetStatus().GetHolding() && message.GetStatus().GetResources() == nil {
		link.seekLock()
	}
	if message.GetEcho() {
		link.echo.Store(true)
		link.deliverSoon()
	}
	return nil
}

func (link *Link) takeLook(caller auth.Caller, look *pb.Look) {
	link.state.monitor.hearMachine(look.GetMachine())
	by := link.state.looker(caller, look)
	by.RunID = link.run.GetId()
	link.state.observe(func(l *lockstate.Tracker) { l.Look(by, look, time.Now()) })
}

// Close ends the stream.
func (link *Link) Close() {
	defer link.done()
	k := link.state.monitor
	k.mu.Lock()
	delete(k.links, link)
	k.mu.Unlock()
	link.state.observe(func(l *lockstate.Tracker) {
		if link.current() {
			delete(link.state.links, link.run.GetId())
			l.Detach(link.run.GetId(), time.Now())
		}
	})
}
