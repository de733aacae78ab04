package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
	"github.com/tfwho/tfwho/server/internal/policy/release"
	"github.com/tfwho/tfwho/server/internal/source/poll"
	"github.com/tfwho/tfwho/store"
)

const (
	network = memory.Prefix + "network"
	apply   = "OperationTypeApply"
)

// fixture is a real monitor and store, with a backend in memory and a fake clock.
type fixture struct {
	t       *testing.T
	monitor *Monitor
	store   *store.Store
	people  *auth.Directory
	backend *unreliable
	sources []poll.Source
	// ana and ben are members, raj and kim approvers.
	ana, ben, raj, kim, admin auth.Caller
	locksTaken                int
}

// unreliable lets a test come between the monitor and a release.
type unreliable struct {
	memory.Backend
	aroundRelease func(release func() error) error
}

func (u *unreliable) Release(ctx context.Context, seen backend.Lock) error {
	release := func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return u.Backend.Release(ctx, seen)
	}
	if u.aroundRelease != nil {
		return u.aroundRelease(release)
	}
	return release()
}

func play(t *testing.T, rules release.Rules, script func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		s := &fixture{t: t, backend: &unreliable{}}
		var err error
		s.store, err = store.Open(t.TempDir())
		rig.Must(t, err)
		s.people, err = auth.Open(s.store, nil)
		rig.Must(t, err)
		s.ana, s.ben = s.person("ana", pb.Role_ROLE_MEMBER), s.person("ben", pb.Role_ROLE_MEMBER)
		s.raj, s.kim = s.person("raj", pb.Role_ROLE_APPROVER), s.person("kim", pb.Role_ROLE_APPROVER)
		s.admin = s.person(auth.FirstAdmin, pb.Role_ROLE_ADMIN)
		s.sources = []poll.Source{{Name: "mem://", Backend: s.backend, Interval: 10 * time.Second, Rules: rules}}
		s.backend.Create(network)
		s.start()
		defer func() {
			s.monitor.Close()
			s.store.Close()
		}()
		script(s)
	})
}

func (s *fixture) person(name string, role pb.Role) auth.Caller {
	first, _ := s.people.Person(auth.FirstAdmin)
	token, _, err := s.people.CreateToken(auth.Caller{Person: first}, &pb.CreateTokenRequest{Person: name, Role: role})
	rig.Must(s.t, err)
	caller, err := s.people.Authenticate(token)
	rig.Must(s.t, err)
	return caller
}

func (s *fixture) start() {
	var err error
	s.monitor, err = Start(Parts{Store: s.store, People: s.people, Sources: s.sources, Log: slog.New(slog.DiscardHandler)})
	rig.Must(s.t, err)
	synctest.Wait()
}

func (s *fixture) restart() {
	s.monitor.Close()
	s.start()
}

func (s *fixture) wait(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// lock has an engine take the state's lock.
func (s *fixture) lock(who, operation string) backend.Info {
	s.wait(time.Millisecond)
	s.locksTaken++
	info := backend.Info{ID: fmt.Sprint("id", s.locksTaken), Who: who, Operation: operation, Created: time.Now()}
	s.backend.Put(network, info.Payload())
	return info
}

// seen returns the state's lock, read afresh, or nil.
func (s *fixture) seen() *pb.Lock {
	list := s.monitor.List(s.t.Context(), s.ana.Person, &pb.ListLocksRequest{Ref: network})
	if synctest.Wait(); len(list.GetLocks()) == 0 {
		return nil
	}
	return list.GetLocks()[0]
}

func (s *fixture) want(verdict pb.Verdict) *pb.Lock {
	s.t.Helper()
	lock := s.seen()
	if lock.GetVerdict() != verdict {
		s.t.Fatalf("want %v, got %v", verdict, lock)
	}
	return lock
}

func (s *fixture) wantFree() { s.t.Helper(); s.want(pb.Verdict_VERDICT_UNSPECIFIED) }

func (s *fixture) unlock(caller auth.Caller, lock *pb.Lock) (*pb.Lock, error) {
	return s.monitor.Unlock(s.t.Context(), caller, &pb.UnlockLockRequest{Name: lock.GetName(), Reason: "stuck"})
}

func (s *fixture) approve(caller auth.Caller, lock *pb.Lock) (*pb.Lock, error) {
	return s.monitor.Approve(s.t.Context(), caller, &pb.ApproveUnlockRequest{Name: lock.GetName()})
}

// releaseByTwo has the lock's owner ask, and a member agree.
func (s *fixture) releaseByTwo(lock *pb.Lock) {
	s.t.Helper()
	s.requested(s.unlock(s.ana, lock))
	s.released(s.approve(s.ben, lock))
}

func (s *fixture) released(lock *pb.Lock, err error) {
	s.t.Helper()
	if err != nil || !lock.GetEnd().GetReleased() {
		s.t.Fatalf("want a release, got %v, %v", lock, err)
	}
}

func (s *fixture) requested(lock *pb.Lock, err error) {
	s.t.Helper()
	if err != nil || lock.GetRequest() == nil || lock.GetEnd() != nil {
		s.t.Fatalf("want a request, got %v, %v", lock, err)
	}
}

func (s *fixture) refused(reason pb.ErrorReason) func(*pb.Lock, error) {
	return func(_ *pb.Lock, err error) {
		s.t.Helper()
		if fault.Reason(err) != reason {
			s.t.Fatalf("want %v, got %v", reason, err)
		}
	}
}

// wantHistory checks that these kinds of event are in the log, in this order.
func (s *fixture) wantHistory(kinds ...string) {
	s.t.Helper()
	var logged []string
	rig.Must(s.t, s.store.View(func(tx *store.Tx) (failure error) {
		for event, err := range tx.EventsBefore(math.MaxUint64) {
			logged, failure = append(logged, plain.Word(event.GetKind())), errors.Join(failure, err)
		}
		return failure
	}))
	slices.Reverse(logged)
	rest := logged
	for _, kind := range kinds {
		i := slices.Index(rest, kind)
		if i < 0 {
			s.t.Fatalf("want %q in order, got %q", kinds, logged)
		}
		rest = rest[i+1:]
	}
}

// inbox is a witness's end of one stream.
type inbox struct {
	mu     sync.Mutex
	unread []*pb.ReportRunResponse
	hungUp error
}

func (i *inbox) Send(message *pb.ReportRunResponse) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.unread = append(i.unread, message)
	return nil
}

func (i *inbox) HangUp(cause error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.hungUp = cause
}

func (i *inbox) take() (news []*pb.ReportRunResponse, hungUp error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	news, i.unread = i.unread, nil
	return news, i.hungUp
}

// witness plays one, by hand.
type witness struct {
	fixture *fixture
	caller  auth.Caller
	info    *pb.RunInfo
	status  *pb.RunStatus
	stream  *Stream
	inbox   *inbox
	outlook *pb.Outlook
	stop    *pb.Stop
	stored  uint32
	// machine is nil for a client of the first release, and engines is what a look there finds.
	machine *pb.Machine
	engines []*pb.EngineProcess
	looks   int
}

// laptop returns the caller's machine, which started an hour ago.
func laptop(caller auth.Caller) *pb.Machine {
	return &pb.Machine{
		Hosts: []string{caller.Name + "s-laptop"}, Install: caller.Name, Hardware: []string{caller.Name},
		Boot: caller.Name, PidNamespace: "host", Uptime: durationpb.New(time.Hour),
	}
}

func whoOf(caller auth.Caller) string { return caller.Name + "@" + laptop(caller).GetHosts()[0] }

func (s *fixture) witness(caller auth.Caller, operation string, process pb.ProcessState, edits ...func(*witness)) *witness {
	s.wait(time.Millisecond)
	w := &witness{
		fixture: s, caller: caller, machine: laptop(caller),
		info: &pb.RunInfo{
			Id: fmt.Sprint(caller.Name, time.Now().UnixNano()), State: network, Subcommand: "apply", Who: whoOf(caller),
			Operation: operation, LockKinds: []pb.LockKind{s.backend.Kind()}, Stores: []*pb.Store{{Kind: s.backend.Kind()}},
		},
		status: &pb.RunStatus{Sequence: 1, Process: process, StartTime: timestamppb.Now(), EngineVerified: true},
	}
	for _, edit := range edits {
		edit(w)
	}
	w.connect()
	return w
}

// holder starts a run that takes the lock and waits at its prompt.
func (s *fixture) holder(caller auth.Caller, operation string) *witness {
	w := s.witness(caller, operation, pb.ProcessState_PROCESS_STATE_RUNNING)
	s.lock(w.info.GetWho(), operation)
	w.showHolding()
	return w
}

func (w *witness) connect() {
	var err error
	w.inbox = &inbox{}
	w.stream, err = w.fixture.monitor.Attach(w.caller, &pb.ReportRunRequest{Info: w.info, Status: w.status, Machine: w.machine}, w.inbox)
	rig.Must(w.fixture.t, err)
	w.readMail()
}

func (w *witness) change(edit func(*pb.RunStatus)) {
	w.status = proto.CloneOf(w.status)
	w.status.Sequence++
	w.status.HeardPromptly = w.machine != nil && w.stored > 0
	edit(w.status)
	if w.stream != nil {
		w.send(&pb.ReportRunRequest{Status: w.status})
	}
}

func (w *witness) disconnect() {
	w.stream.Close()
	w.stream = nil
	synctest.Wait()
}

func (w *witness) send(message *pb.ReportRunRequest) {
	rig.Must(w.fixture.t, w.stream.Report(message))
	w.readMail()
}

func (w *witness) readMail() {
	synctest.Wait()
	news, err := w.inbox.take()
	rig.Must(w.fixture.t, err)
	for _, message := range news {
		w.stored = max(w.stored, message.GetStoredSequence())
		if message.GetOutlook() != nil {
			w.outlook = message.GetOutlook()
		}
		if message.GetStop() != nil {
			w.stop = message.GetStop()
		}
	}
	for _, message := range news {
		if message.GetProbe() != nil && w.status.GetHolding() && w.status.GetProcess() != pb.ProcessState_PROCESS_STATE_EXITED {
			w.send(&pb.ReportRunRequest{ConfirmedProbe: message.GetProbe().GetNonce()})
		}
	}
	if len(w.outlook.GetLookAt()) > 0 && !w.outlook.GetLooked() {
		w.look()
	}
}

func (w *witness) look() {
	w.looks++
	w.send(&pb.ReportRunRequest{Look: &pb.Look{
		Machine: w.machine, Account: w.caller.Name, Sight: pb.Sight_SIGHT_WHOLE, Locks: w.outlook.GetLookAt(), Processes: w.engines,
	}})
}

func (w *witness) showHolding() {
	w.change(func(status *pb.RunStatus) {
		status.Holding, status.Phase, status.FirstHoldingTime = true, pb.Phase_PHASE_PROMPT, timestamppb.Now()
	})
}

func (w *witness) die(nothingLeft bool) {
	w.change(func(status *pb.RunStatus) {
		status.Process, status.ExitSignal, status.NothingLeft = pb.ProcessState_PROCESS_STATE_EXITED, 9, nothingLeft
	})
}

func (w *witness) finish() {
	w.fixture.backend.Remove(network)
	w.change(func(status *pb.RunStatus) {
		status.Process, status.ExitCode, status.NothingLeft = pb.ProcessState_PROCESS_STATE_EXITED, proto.Int32(0), true
		status.Holding, status.Phase = false, pb.Phase_PHASE_FINISHING
	})
}
