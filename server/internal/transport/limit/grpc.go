package limit

import (
	"context"
	"net"
	"strings"
	"sync"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

const (
	// streamsPerConnection is shared by every REST call, which all use one connection.
	streamsPerConnection = 4096
	// gatewayNetwork is that connection's, which stays inside the process.
	gatewayNetwork = "bufconn"
	// anonymousAtOnce bounds the calls without a token that one address has open, and
	// anonymousInAll those of all addresses, since each can hold smallSize.
	anonymousAtOnce, anonymousInAll = 1000, 4000
)

var bulkMethods = map[string]bool{
	pb.RunbookService_Diagnose_FullMethodName:      true,
	pb.RunbookService_ImportEntries_FullMethodName: true,
}

// loginMethods need no token, and each has the daemon call the identity provider.
var loginMethods = map[string]bool{
	pb.SignInService_StartLogin_FullMethodName: true,
	pb.SignInService_PollLogin_FullMethodName:  true,
}

// ServerOptions bound what a connection can make gRPC hold before a call is let in.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.MaxConcurrentStreams(streamsPerConnection), grpc.MaxHeaderListSize(64 << 10),
		// This much of a message can arrive unasked. Reading it opens the window to its size.
		grpc.StaticStreamWindowSize(smallSize), grpc.StaticConnWindowSize(usualSize),
	}
}

// Calls limits a gRPC server's calls. It counts by the caller in the context,
// so it comes after authentication.
type Calls struct {
	unary, logins, streams buckets
	room                   room

	mu sync.Mutex
	// anonymous counts the open calls without a token, by address.
	anonymous    map[string]int
	allAnonymous int
}

// NewCalls returns limits of which nothing is used.
func NewCalls() *Calls {
	// One token can stand for every CI job, and they all reconnect at once.
	return &Calls{
		unary: newBuckets(500, 5000), streams: newBuckets(2000, 20_000), logins: newBuckets(10, 100),
		room: newRoom(), anonymous: map[string]int{},
	}
}

// Call is a call that was let in. Its messages must be read through it.
type Call struct {
	reader
	// pace slows a flood down instead of cutting it off, since a run's last
	// message may be the one that matters.
	pace *rate.Limiter
}

// Unary lets in a call with one request.
func (c *Calls) Unary(ctx context.Context, method string) (*Call, error) {
	if loginMethods[method] {
		return c.begin(ctx, method, c.logins)
	}
	return c.begin(ctx, method, c.unary)
}

// Stream lets in a call with a stream either way.
func (c *Calls) Stream(ctx context.Context, method string) (*Call, error) {
	return c.begin(ctx, method, c.streams)
}

func (c *Calls) begin(ctx context.Context, method string, allowance buckets) (*Call, error) {
	call := &Call{
		reader: reader{wire: grpc.ServerTransportStreamFromContext(ctx).(wire), room: c.room, largest: usualSize},
		pace:   rate.NewLimiter(100, 1000),
	}
	if token := auth.From(ctx).Token; token != "" {
		if bulkMethods[method] {
			call.largest = bulkSize
		}
		return call, allowance.take(string(token))
	}
	address := addressOf(ctx)
	call.largest = smallSize
	context.AfterFunc(ctx, func() { c.countAnonymous(address, -1) })
	switch own, all := c.countAnonymous(address, +1); {
	case all > anonymousInAll:
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"too many calls: %d are open without a token\n\nWait a moment, then try again.", anonymousInAll)
	case own > anonymousAtOnce:
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"too many calls: this address has %d open without a token\n\nWait a moment, then try again.", anonymousAtOnce)
	}
	return call, allowance.take(address)
}

func (c *Calls) countAnonymous(address string, change int) (own, all int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.anonymous[address] += change; c.anonymous[address] == 0 {
		delete(c.anonymous, address)
	}
	c.allAnonymous += change
	return c.anonymous[address], c.allAnonymous
}

// Receive reads the next message, or returns io.EOF. Unless it fails, the
// message counts against the daemon's memory until leave is called.
func (c *Call) Receive(ctx context.Context, message proto.Message) (leave func(), err error) {
	if !c.pace.Allow() {
		if err := c.pace.Wait(ctx); err != nil {
			return nil, err
		}
	}
	return c.read(ctx, message)
}

func addressOf(ctx context.Context) string {
	if from, _ := peer.FromContext(ctx); from.Addr.Network() != gatewayNetwork {
		return hostOf(from.Addr.String())
	}
	// The gateway puts its own caller last, after whatever that caller claims.
	forwarded := strings.Join(metadata.ValueFromIncomingContext(ctx, "x-forwarded-for"), ",")
	return strings.TrimSpace(forwarded[strings.LastIndexByte(forwarded, ',')+1:])
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
