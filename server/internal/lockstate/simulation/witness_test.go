package simulation

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// witness is the process that reports on a run.
type witness struct {
	dead          bool
	latest        *pb.RunStatus
	stream        *stream
	heardPromptly bool
	// lookAt has the locks for which the daemon has asked it to look.
	lookAt []string
}

// stream is one connection. Its messages arrive in order, but whenever they
// like, and may still arrive after the witness has opened another.
type stream struct {
	run      *run
	from     *machine
	inFlight []*pb.ReportRunRequest
	probes   []uint64
	closed   bool
}

// report lets the witness notice what has changed and send that, or a heartbeat.
func (w *world) report(r *run) {
	if !r.wrapped || r.step == unstarted || r.job != nil && (r.job.cutOff || r.job.destroyed) {
		return
	}
	changed := w.notice(r)
	// A dead witness's part is played by the sweep that reports its journal.
	swept := r.witness.dead && r.witness.latest.GetNothingLeft()
	switch s := r.witness.stream; {
	case r.witness.dead && !swept:
	case s == nil || s.closed || r.witness.dead && changed:
		r.witness.stream = w.open(r, r.machine, r.witness.latest)
	case len(r.witness.lookAt) > 0 && !changed:
		look := w.look(r.machine, r.place, r.witness.lookAt)
		if r.forger || w.flaw == rivalsIgnored {
			look.Processes = nil
		}
		s.inFlight, r.witness.lookAt = append(s.inFlight, &pb.ReportRunRequest{Look: look}), nil
	case len(s.probes) > 0 && w.confirms(r):
		s.inFlight = append(s.inFlight, &pb.ReportRunRequest{Status: r.witness.latest, ConfirmedProbe: s.probes[len(s.probes)-1]})
		s.probes = nil
	case changed:
		s.inFlight = append(s.inFlight, &pb.ReportRunRequest{Status: r.witness.latest})
	default:
		s.inFlight = append(s.inFlight, &pb.ReportRunRequest{})
	}
}

func (w *world) open(r *run, from *machine, status *pb.RunStatus) *stream {
	s := &stream{run: r, from: from, inFlight: []*pb.ReportRunRequest{{Info: w.info(r), Status: status, Machine: w.describe(from, r.place)}}}
	w.streams = append(w.streams, s)
	return s
}

func (w *world) notice(r *run) (changed bool) {
	before := r.witness.latest
	if before.GetNothingLeft() {
		return false
	}
	status := w.status(r)
	if r.witness.dead {
		// The next command on that machine reports from the journal, once nothing is left.
		if !status.GetNothingLeft() {
			return false
		}
		status.Holding, status.ExitSignal, status.ExitCode, status.EndInferred = false, 0, nil, r.powerCut
	}
	if status.Sequence = before.GetSequence(); proto.Equal(status, before) {
		return false
	}
	status.Sequence++
	r.witness.latest = status
	return true
}

func (w *world) confirms(r *run) bool {
	status := r.witness.latest
	return status.GetProcess() == pb.ProcessState_PROCESS_STATE_RUNNING && status.GetHolding() || w.flaw == notConfirmedAfterRead
}

// deliver hands the daemon the next message of a stream.
func (w *world) deliver(s *stream) {
	if len(s.inFlight) == 0 {
		return
	}
	message := s.inFlight[0]
	s.inFlight = s.inFlight[1:]
	if !w.daemon.receive(s, message) {
		w.cut(s)
	}
}

func (w *world) cut(s *stream) {
	s.closed = true
	w.streams = slices.DeleteFunc(w.streams, func(other *stream) bool { return other == s })
	w.daemon.hangUp(s)
}
