package limit

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

const (
	diagnose = pb.RunbookService_Diagnose_FullMethodName
	unlock   = pb.LockService_UnlockLock_FullMethodName

	badInput = pb.ErrorReason_ERROR_REASON_BAD_INPUT
	tooMany  = pb.ErrorReason_ERROR_REASON_TOO_MANY
)

// sender is a caller's end of a stream, with one message to send.
type sender struct {
	grpc.ServerTransportStream
	compressed byte
	body       []byte
	// stall, if set, holds the body back until it is closed.
	stall <-chan struct{}
	asked bool
}

func (s *sender) ReadMessageHeader(header []byte) error {
	header[0] = s.compressed
	binary.BigEndian.PutUint32(header[1:], uint32(len(s.body)))
	return nil
}

func (s *sender) Read(int) (mem.BufferSlice, error) {
	if s.asked = true; s.stall != nil {
		<-s.stall
		return nil, io.EOF
	}
	return mem.BufferSlice{mem.SliceBuffer(s.body)}, nil
}

// sending returns a sender of a message that is a few bytes over size.
func sending(size int) *sender {
	body, _ := proto.Marshal(&pb.DiagnoseRequest{Text: strings.Repeat("x", size)})
	return &sender{body: body}
}

func receive(ctx context.Context, calls *Calls, token auth.TokenHash, method string, from *sender) error {
	ctx = peer.NewContext(auth.With(ctx, auth.Caller{Token: token}), &peer.Peer{Addr: &net.TCPAddr{}})
	call, err := calls.Unary(grpc.NewContextWithServerTransportStream(ctx, from), method)
	if err != nil {
		return err
	}
	_, err = call.Receive(ctx, &pb.DiagnoseRequest{})
	return err
}

func TestAFloodStopsOnlyItsOwnTokenAndOnlyForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := NewCalls()
		calls.unary = newBuckets(1, 2)
		call := func(token auth.TokenHash) pb.ErrorReason {
			err := receive(t.Context(), calls, token, unlock, sending(0))
			return fault.Reason(err)
		}
		call("flood")
		call("flood")
		if flood, other := call("flood"), call("other"); flood != tooMany || other != 0 {
			t.Errorf("the flood got %v, another token %v", flood, other)
		}
		time.Sleep(time.Second)
		if later := call("flood"); later != 0 {
			t.Errorf("a second later: %v", later)
		}
	})
}

func TestAFloodOfSignInsStopsOnlyItsOwnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := NewCalls()
		calls.logins = newBuckets(1, 1)
		gateway, direct := bufconn.Listen(1).Addr(), &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}
		for _, c := range []struct {
			from      net.Addr
			forwarded string
			refused   bool
		}{
			{gateway, "192.0.2.1", false},
			{gateway, "192.0.2.2, 192.0.2.1", true},
			{direct, "192.0.2.2", true},
			{gateway, "192.0.2.2", false},
		} {
			ctx := metadata.NewIncomingContext(peer.NewContext(t.Context(), &peer.Peer{Addr: c.from}), metadata.Pairs("x-forwarded-for", c.forwarded))
			_, err := calls.Unary(grpc.NewContextWithServerTransportStream(ctx, sending(0)), pb.SignInService_StartLogin_FullMethodName)
			if (err != nil) != c.refused {
				t.Errorf("from %s for %s: got %v", c.from, c.forwarded, err)
			}
		}
	})
}

func TestAMessageIsRefusedBeforeItIsRead(t *testing.T) {
	for _, c := range []struct {
		name, method string
		token        auth.TokenHash
		from         *sender
		want         pb.ErrorReason
	}{
		{"a log", diagnose, "t", sending(usualSize), 0},
		{"too long a log", diagnose, "t", sending(bulkSize), badInput},
		{"a large reason", unlock, "t", sending(usualSize), badInput},
		{"a middling one", unlock, "t", sending(smallSize), 0},
		{"without a token", diagnose, "", sending(smallSize), badInput},
		{"compressed", diagnose, "t", &sender{compressed: 1}, badInput},
	} {
		err := receive(t.Context(), NewCalls(), c.token, c.method, c.from)
		if fault.Reason(err) != c.want || c.from.asked != (err == nil) {
			t.Errorf("%s: got %v, and its body was asked for: %v", c.name, err, c.from.asked)
		}
	}
}

func TestAStalledLogDelaysOnlyOtherLogsAndNotForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, start, stalled := NewCalls(), time.Now(), sending(bulkSize-usualSize)
		stalled.stall = t.Context().Done()
		go func() {
			if err := receive(t.Context(), calls, "t", diagnose, stalled); status.Code(err) != codes.DeadlineExceeded {
				t.Errorf("the stalled sender got %v", err)
			}
		}()
		synctest.Wait()
		for _, c := range []struct {
			size int
			wait time.Duration
		}{{0, 0}, {usualSize / 2, 0}, {2 * usualSize, patience}} {
			err := receive(t.Context(), calls, "t", diagnose, sending(c.size))
			if err != nil || time.Since(start) != c.wait {
				t.Errorf("%d bytes: got %v after %v, want a wait of %v", c.size, err, time.Since(start), c.wait)
			}
		}
	})
}

func TestAMessageThatIsCutShortIsNoCleanEndAndKeepsNoRoom(t *testing.T) {
	calls, cut, gone := NewCalls(), sending(2*usualSize), make(chan struct{})
	close(gone)
	cut.stall = gone
	if err := receive(t.Context(), calls, "t", diagnose, cut); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	if !calls.room.bulk.TryAcquire(bulkSize) {
		t.Error("its room was not given back")
	}
}

func TestAnAddressHasOnlySoManyCallsOpenWithoutAToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := NewCalls()
		open, end := context.WithCancel(t.Context())
		for range anonymousAtOnce {
			err := receive(open, calls, "", unlock, sending(0))
			rig.Must(t, err)
		}
		if err := receive(open, calls, "", unlock, sending(0)); fault.Reason(err) != tooMany {
			t.Errorf("one more got %v", err)
		}
		err := receive(open, calls, "t", unlock, sending(0))
		rig.Must(t, err)
		end()
		synctest.Wait()
		if len(calls.anonymous) > 0 {
			t.Errorf("ended calls are still counted: %v", calls.anonymous)
		}
	})
}

func TestAllAddressesTogetherHaveOnlySoManyCallsOpenWithoutAToken(t *testing.T) {
	calls := NewCalls()
	for i := range anonymousInAll + 1 {
		ctx := peer.NewContext(t.Context(), &peer.Peer{Addr: &net.TCPAddr{IP: net.IPv4(10, 0, 0, byte(i))}})
		if _, err := calls.Unary(grpc.NewContextWithServerTransportStream(ctx, sending(0)), unlock); (err != nil) != (i == anonymousInAll) {
			t.Fatalf("call %d got %v", i+1, err)
		}
	}
	rig.Must(t, receive(t.Context(), calls, "t", unlock, sending(0)))
}
