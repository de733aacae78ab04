package limit

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

// limited is a connection to a real gRPC server with the limits, which takes any token.
type limited struct {
	t     *testing.T
	calls *Calls
	conn  *grpc.ClientConn
	// sent counts the bytes that have left the client.
	sent atomic.Int64
}

type countingConn struct {
	net.Conn
	sent *atomic.Int64
}

func (c countingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.sent.Add(int64(n))
	return n, err
}

func withLimited(t *testing.T, script func(*testing.T, *limited)) {
	synctest.Test(t, func(t *testing.T) {
		l, listener := &limited{t: t, calls: NewCalls()}, bufconn.Listen(16<<10)
		server := grpc.NewServer(append(ServerOptions(), grpc.InTapHandle(l.tap), grpc.UnaryInterceptor(decodeOnly))...)
		pb.RegisterRunbookServiceServer(server, pb.UnimplementedRunbookServiceServer{})
		pb.RegisterLockServiceServer(server, pb.UnimplementedLockServiceServer{})
		go func() { _ = server.Serve(listener) }() // It ends with Stop.
		defer server.Stop()
		var err error
		l.conn, err = grpc.NewClient("passthrough:///daemon", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				conn, err := listener.DialContext(ctx)
				return countingConn{conn, &l.sent}, err
			}))
		rig.Must(t, err)
		defer l.conn.Close()
		script(t, l)
	})
}

func (l *limited) tap(ctx context.Context, info *tap.Info) (context.Context, error) {
	return l.calls.Unary(auth.With(ctx, auth.Caller{Token: auth.TokenHash(info.Header.Get("token")[0])}), info.FullMethodName)
}

func decodeOnly(ctx context.Context, request any, _ *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
	leave, err := Decode(ctx, request.(proto.Message))
	if err != nil {
		return nil, err
	}
	leave()
	return &emptypb.Empty{}, nil
}

// text returns a request that is a few bytes over size.
func text(size int) proto.Message { return wrapperspb.String(strings.Repeat("x", size)) }

func (l *limited) send(token, method string, request proto.Message, options ...grpc.CallOption) error {
	return l.conn.Invoke(metadata.AppendToOutgoingContext(l.t.Context(), "token", token), method, request, &emptypb.Empty{}, options...)
}

// stall opens a call, and does not send its request.
func (l *limited) stall(token, method string) grpc.ClientStream {
	stream, err := l.conn.NewStream(metadata.AppendToOutgoingContext(l.t.Context(), "token", token), &grpc.StreamDesc{ClientStreams: true}, method)
	rig.Must(l.t, err)
	synctest.Wait()
	return stream
}

func TestARequestIsHeldToTheLimitOfItsMethodAndCaller(t *testing.T) {
	withLimited(t, func(t *testing.T, l *limited) {
		for _, c := range []struct {
			name, token, method string
			request             proto.Message
			want                pb.ErrorReason
		}{
			{"a log", "t", diagnose, text(16 << 20), 0},
			{"a large reason", "t", unlock, text(usualSize), badInput},
			{"a middling one", "t", unlock, text(smallSize), 0},
			{"a small one without a token", "", diagnose, text(smallSize - 10), 0},
			{"a middling one without a token", "", diagnose, text(smallSize), badInput},
			{"not UTF-8", "t", diagnose, wrapperspb.Bytes([]byte(strings.Repeat("\xff", 2*usualSize))), badInput},
		} {
			if err := l.send(c.token, c.method, c.request); fault.Reason(err) != c.want || (err == nil) != (c.want == 0) {
				t.Errorf("%s: got %v", c.name, err)
			}
		}
		// gRPC would give its own error if it inflated this one.
		if err := l.send("", diagnose, text(bulkMessageSize), grpc.UseCompressor(gzip.Name)); fault.Reason(err) != badInput {
			t.Errorf("compressed: got %v", err)
		}
		if !l.calls.room.bulk.TryAcquire(bulkSize) || !l.calls.room.usual.TryAcquire(4*usualSize) || !l.calls.queue.TryAcquire(queueSize) {
			t.Error("room was not given back")
		}
	})
}

func TestARequestIsRefusedBeforeMuchOfItHasArrived(t *testing.T) {
	withLimited(t, func(t *testing.T, l *limited) {
		if err := l.send("t", diagnose, text(bulkMessageSize)); status.Code(err) != codes.ResourceExhausted || l.sent.Swap(0) > 2*smallSize {
			t.Errorf("too long a log: got %v", err)
		}
		// How much is sent before the refusal gets back depends on scheduling.
		if err := l.send("", diagnose, text(16<<20)); status.Code(err) != codes.Canceled || l.sent.Load() > 8<<20 {
			t.Errorf("without a token: got %v after %d bytes", err, l.sent.Load())
		}
		rig.Must(t, l.send("", diagnose, text(0)))
	})
}

func TestCallsWithoutATokenCanShareABusyConnection(t *testing.T) {
	withLimited(t, func(t *testing.T, l *limited) {
		var waiting []grpc.ClientStream
		for range 50 {
			waiting = append(waiting, l.stall("", unlock))
		}
		for _, stream := range waiting {
			rig.Must(t, l.send("t", unlock, text(smallSize/2)))
			rig.Must(t, stream.SendMsg(text(smallSize/2)))
			rig.Must(t, stream.CloseSend())
			rig.Must(t, stream.RecvMsg(&emptypb.Empty{}))
		}
	})
}

func TestStalledLogsDelayOnlyOtherLogsAndNotForGood(t *testing.T) {
	withLimited(t, func(t *testing.T, l *limited) {
		start, stalled := time.Now(), l.stall("t", diagnose)
		for range bulkAtOnce - 2 {
			l.stall("t", diagnose)
		}
		want := func(method string, wait time.Duration) {
			if err := l.send("t", method, text(usualSize/2)); err != nil || time.Since(start) != wait {
				t.Errorf("%s: got %v after %v, want a wait of %v", method, err, time.Since(start), wait)
			}
		}
		want(diagnose, 0)
		l.stall("t", diagnose)
		want(unlock, 0)
		want(diagnose, patience)
		if err := stalled.RecvMsg(&emptypb.Empty{}); status.Code(err) != codes.Canceled {
			t.Errorf("the stalled sender got %v", err)
		}
	})
}

func TestOnlySoManyRequestsWaitForRoom(t *testing.T) {
	withLimited(t, func(t *testing.T, l *limited) {
		l.calls.room.usual.TryAcquire(4 * usualSize)
		l.calls.queue.TryAcquire(queueSize - usualSize)
		var waiting sync.WaitGroup
		defer waiting.Wait()
		waiting.Go(func() {
			if err := l.send("t", unlock, text(usualSize/2)); err != nil {
				t.Errorf("the one that waited got %v", err)
			}
		})
		synctest.Wait()
		if err := l.send("t", unlock, text(usualSize/2)); fault.Reason(err) != tooMany {
			t.Errorf("one more got %v", err)
		}
		l.calls.room.usual.Release(4 * usualSize)
	})
}

func TestAConnectionIsClosedOnlyIfItFinishesNoRequest(t *testing.T) {
	withLimited(t, func(t *testing.T, l *limited) {
		request := text(16 << 20)
		for range unfinishedSize/(16<<20) + 1 {
			if err := l.send("t", unlock, request); fault.Reason(err) != badInput {
				t.Fatalf("one after another: got %v", err)
			}
		}
	})
	client, server := net.Pipe()
	defer client.Close()
	go func() { _, _ = client.Write([]byte("xx")) }() // The read below shows its effect.
	metered := &meter{Conn: server, unfinished: unfinishedSize - 1}
	if _, err := metered.Read(make([]byte, 2)); err == nil {
		t.Error("it was read past the limit")
	}
}
