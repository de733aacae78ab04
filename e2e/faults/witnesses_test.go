package faults

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/scripted"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// deafStream locks key for a run whose witness reads nothing. Its window is
// fixed, so the daemon can send it only so much.
func (s *fixture) deafStream(t *testing.T, key string) (pb.RunService_ReportRunClient, *pb.RunStatus) {
	const window = 64 << 10
	conn, err := grpc.NewClient(strings.TrimPrefix(s.URL, "http://"),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(window))
	rig.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	stream, err := pb.NewRunServiceClient(conn).ReportRun(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+s.Admin.Token))
	rig.Must(t, err)
	lock := scripted.NewLock()
	s.bucket.Lock(t, key, lock)
	first := scripted.Holding(s.S3, key, lock)
	rig.Must(t, stream.Send(first))
	return stream, proto.CloneOf(first.GetStatus())
}

func (s *fixture) awaitSequence(t *testing.T, key string, sequence uint32) {
	t.Helper()
	s.await(t, key, "up to date", func(lock *pb.Lock) bool { return lock.GetRun().GetStatus().GetSequence() >= sequence })
}

// wantOthersServed takes a second run on the busy state to its end, and a run
// on another state through its death and release.
func (s *fixture) wantOthersServed(t *testing.T, busyKey string) {
	t.Helper()
	first := scripted.Holding(s.S3, busyKey, scripted.NewLock())
	first.Status.Holding, first.Status.FirstHoldingTime, first.Status.Blocked = false, nil, true
	waiter := scripted.StartWitness(t.Context(), s.Admin.Conn, first)
	rig.Eventually(t, "the waiter is acknowledged", waiter.Acknowledged)
	waiter.Finish()
	waiter.QuitOnceStored(t)
	s.release(t, "other", s.deadRun(t, "other"))
}

func TestAWitnessThatNeverReadsHoldsUpNobody(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	stream, status := s.deafStream(t, "deaf")
	// Each of these comes back in an outlook that is larger than the window.
	status.Resources = &pb.Resources{Finished: slices.Repeat([]string{strings.Repeat("a", 1000)}, 100), FinishedCount: 100}
	for range 10 {
		status = proto.CloneOf(status)
		status.Sequence++
		rig.Must(t, stream.Send(&pb.ReportRunRequest{Status: status}))
		s.awaitSequence(t, "deaf", status.GetSequence())
	}
	s.wantOthersServed(t, "deaf")
}

func TestAWitnessThatFloodsHoldsUpNobody(t *testing.T) {
	t.Parallel()
	const burst = 1000
	s := newFixture(t)
	stream, status := s.deafStream(t, "flood")
	ended := make(chan error, 1)
	go func() {
		for sequence := uint32(2); ; sequence++ {
			// Most are heartbeats, so that a slow disk does not keep the flood within its burst.
			message := &pb.ReportRunRequest{}
			if sequence%10 == 0 {
				message.Status = proto.CloneOf(status)
				message.Status.Sequence = sequence
			}
			if err := stream.Send(message); err != nil {
				ended <- err
				return
			}
		}
	}()
	s.awaitSequence(t, "flood", burst+50)
	s.wantOthersServed(t, "flood")
	select {
	case err := <-ended:
		t.Fatalf("the flood was cut off rather than slowed: %v", err)
	default:
	}
}
