package limit

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/test/bufconn"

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

func begin(ctx context.Context, calls *Calls, token auth.TokenHash) error {
	_, err := calls.Unary(peer.NewContext(auth.With(ctx, auth.Caller{Token: token}), &peer.Peer{Addr: &net.TCPAddr{}}), unlock)
	return err
}

func TestAFloodStopsOnlyItsOwnTokenAndOnlyForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := NewCalls()
		calls.unary = newBuckets(1, 2)
		call := func(token auth.TokenHash) pb.ErrorReason {
			err := begin(t.Context(), calls, token)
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
			_, err := calls.Unary(ctx, pb.SignInService_StartLogin_FullMethodName)
			if (err != nil) != c.refused {
				t.Errorf("from %s for %s: got %v", c.from, c.forwarded, err)
			}
		}
	})
}

func TestAnAddressHasOnlySoManyCallsOpenWithoutAToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := NewCalls()
		open, end := context.WithCancel(t.Context())
		for range anonymousAtOnce {
			err := begin(open, calls, "")
			rig.Must(t, err)
		}
		if err := begin(open, calls, ""); fault.Reason(err) != tooMany {
			t.Errorf("one more got %v", err)
		}
		err := begin(open, calls, "t")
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
		if _, err := calls.Unary(ctx, unlock); (err != nil) != (i == anonymousInAll) {
			t.Fatalf("call %d got %v", i+1, err)
		}
	}
	rig.Must(t, begin(t.Context(), calls, "t"))
}
