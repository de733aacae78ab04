//go:build !race

package faults

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	mib = 1 << 20
	// memoryCap is on the daemon's writable memory. Go crashes when it is reached.
	memoryCap = 1024 * mib
)

// burst is one request, sent many times at once.
type burst struct {
	name  string
	count int
	// send returns the code of the answer, as HTTP or gRPC spells it.
	send func(context.Context) string
	want string
}

func (s *fixture) post(from stage.Person, method, path, body string) func(context.Context) string {
	// Waiting to be asked for the body keeps an early refusal from breaking the pipe.
	transport := &http.Transport{ExpectContinueTimeout: time.Minute, DisableKeepAlives: true}
	return func(ctx context.Context) string {
		request, _ := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+from.Token)
		request.Header.Set("Expect", "100-continue")
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return http.StatusText(response.StatusCode)
	}
}

// verbatim sends encoded bytes as they are, so that a burst shares one copy.
type verbatim struct{}

func (verbatim) Marshal(message any) ([]byte, error) { return message.([]byte), nil }
func (verbatim) Unmarshal([]byte, any) error         { return nil }
func (verbatim) Name() string                        { return "proto" }

func invoke(from stage.Person, method string, message []byte) func(context.Context) string {
	return func(ctx context.Context) string {
		return status.Code(from.Conn.Invoke(ctx, method, message, &emptypb.Empty{}, grpc.ForceCodec(verbatim{}))).String()
	}
}

func field(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func (s *fixture) grpcBursts() []burst {
	const diagnose, report = pb.RunbookService_Diagnose_FullMethodName, pb.RunService_ReportRun_FullMethodName
	const signIn, unlock = pb.SignInService_SignInJob_FullMethodName, pb.LockService_UnlockLock_FullMethodName
	const health, reflection = "/grpc.health.v1.Health/Check", "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
	stranger, huge := s.WithToken("stranger", "wrong"), field(1, bytes.Repeat([]byte("a"), 39*mib))
	groups := bytes.Repeat(protowire.AppendTag(nil, 99, protowire.StartGroupType), mib/3)
	// Two bytes each on the wire, and a struct or a complaint each in memory.
	leftovers, emptyPatterns := field(2, bytes.Repeat(field(11, nil), mib/3)), bytes.Repeat(field(3, nil), mib/3)
	invalid := codes.InvalidArgument.String()
	// gRPC refuses huge by its stated size. It lets large in, as it must for a log.
	exhausted, large := codes.ResourceExhausted.String(), field(1, bytes.Repeat([]byte("a"), 16*mib+1))
	// A request without a token is cut off, unless it arrives first. A connection that finishes none is closed.
	cutOff, closed := codes.Canceled.String()+" or ", codes.Unavailable.String()+" or "
	return []burst{
		{"39 MiB with no token", 100, invoke(stranger, diagnose, huge), codes.Unauthenticated.String()},
		{"39 MiB to sign in", 100, invoke(stranger, signIn, huge), cutOff + exhausted},
		{"39 MiB to the health check", 100, invoke(stranger, health, huge), cutOff + exhausted},
		{"39 MiB to reflection", 100, invoke(stranger, reflection, huge), cutOff + exhausted},
		{"39 MiB as a run's report", 100, invoke(s.member, report, huge), exhausted},
		{"39 MiB to unlock", 100, invoke(s.member, unlock, huge), exhausted},
		{"39 MiB to diagnose", 12, invoke(s.member, diagnose, huge), exhausted},
		{"16 MiB to sign in", 100, invoke(stranger, signIn, large), cutOff + invalid},
		{"16 MiB to the health check", 100, invoke(stranger, health, large), cutOff + invalid},
		{"16 MiB to reflection", 100, invoke(stranger, reflection, large), cutOff + invalid},
		{"16 MiB as a run's report", 100, invoke(s.WithToken("reporter", s.member.Token), report, large), closed + invalid},
		{"16 MiB to unlock", 100, invoke(s.WithToken("unlocker", s.member.Token), unlock, large), closed + invalid},
		{"16 MiB to diagnose", 24, invoke(s.member, diagnose, large), invalid},
		{"nested groups", 50, invoke(s.member, diagnose, groups), invalid},
		{"a long list of processes", 25, invoke(s.member, report, leftovers), invalid},
		{"a long list of bad patterns", 10, invoke(s.Admin, pb.PeopleService_CreateToken_FullMethodName, emptyPatterns), invalid},
	}
}

func (s *fixture) restBursts() []burst {
	const diagnose, hold = "/v1/runbook:diagnose", "/v1/locks:hold"
	nested := func(opening, closing string, depth int) string {
		return `{"text":` + strings.Repeat(opening, depth) + "0" + strings.Repeat(closing, depth) + "}"
	}
	text := func(size int) string { return `{"text":"` + strings.Repeat("a", size) + `"}` }
	huge, bad, tooLarge := text(39*mib), http.StatusText(http.StatusBadRequest), http.StatusText(http.StatusRequestEntityTooLarge)
	return []burst{
		{"39 MiB with no token", 100, s.post(stage.Person{}, http.MethodPost, diagnose, huge), http.StatusText(http.StatusUnauthorized)},
		{"over 1 MiB", 100, s.post(s.member, http.MethodPost, hold, huge), tooLarge},
		{"over 40 MiB", 100, s.post(s.member, http.MethodPost, diagnose, text(40*mib)), tooLarge},
		{"39 MiB to diagnose", 4, s.post(s.member, http.MethodPost, diagnose, huge), bad},
		{"nested arrays", 50, s.post(s.member, http.MethodPost, hold, nested("[", "]", 50_000)), bad},
		{"nested objects", 10, s.post(s.member, http.MethodPost, diagnose, nested(`{"a":`, "}", 20_000)), bad},
		{"nested objects for a field mask", 10, s.post(s.member, http.MethodPatch, "/v1/runbook/entries/x", nested(`{"a":`, "}", 9_000)), bad},
	}
}

func TestLargeAndNestedBodiesUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	rig.Must(t, unix.Prlimit(s.Daemon.PID, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	run, _ := s.liveRun(t, "app")
	requests := 0
	for _, b := range append(s.grpcBursts(), s.restBursts()...) {
		var senders sync.WaitGroup
		var complain sync.Once
		for range b.count {
			senders.Go(func() {
				if got := b.send(t.Context()); !slices.Contains(strings.Split(b.want, " or "), got) {
					complain.Do(func() { t.Errorf("%s: got %s, want %s", b.name, got, b.want) })
				}
			})
		}
		senders.Wait()
		if requests += b.count; t.Failed() {
			t.Fatalf("the daemon said:\n%.2000s", s.Daemon.Output())
		}
	}
	run.Die()
	s.release(t, "app", s.await(t, "app", "DEAD", isDead))
	t.Logf("%d requests were refused, and the daemon took at most %.0f MiB", requests, s.metrics(t)["go_memstats_sys_bytes"]/mib)
}
