package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/transport/port"
	"github.com/tfwho/tfwho/store"
)

const panicText = "a detail for the log"

type panickingLocks struct {
	pb.UnimplementedLockServiceServer
}

func (panickingLocks) ListLocks(context.Context, *pb.ListLocksRequest) (*pb.ListLocksResponse, error) {
	panic(panicText)
}

func (panickingLocks) WatchLocks(*pb.WatchLocksRequest, pb.LockService_WatchLocksServer) error {
	return onSpareStack(func() error { panic(panicText) })
}

// servePanics serves panickingLocks, and a route that panics, on loopback.
func servePanics(t *testing.T, log *slog.Logger) (conn *grpc.ClientConn, url, token string) {
	db, err := store.Open(t.TempDir())
	rig.Must(t, err)
	t.Cleanup(func() { db.Close() })
	people, err := auth.Open(db, nil)
	rig.Must(t, err)
	admin, _ := people.Person(auth.FirstAdmin)
	token, _, err = people.CreateToken(auth.Caller{Person: admin}, &pb.CreateTokenRequest{Person: "ana", Role: pb.Role_ROLE_MEMBER})
	rig.Must(t, err)
	services := []Service{{
		Register: func(server grpc.ServiceRegistrar) { pb.RegisterLockServiceServer(server, panickingLocks{}) },
		Routes:   pb.RegisterLockServiceHandler,
		Rights:   map[string]auth.Right{pb.LockService_ListLocks_FullMethodName: auth.ReadLocks, pb.LockService_WatchLocks_FullMethodName: auth.ReadLocks},
	}}

	listener, err := port.Listen(port.Settings{Address: "127.0.0.1:0", Log: log})
	rig.Must(t, err)
	conn, err = listener.Dial()
	rig.Must(t, err)
	routes := http.NewServeMux()
	routes.HandleFunc("/page", func(http.ResponseWriter, *http.Request) { panic(panicText) })
	rig.Must(t, AddREST(t.Context(), routes, people, conn, services))
	stopped := make(chan error)
	go func() {
		stopped <- listener.Serve(t.Context(), NewGRPC(people, services, log), Recover(log, routes), log)
	}()
	t.Cleanup(func() {
		conn.Close()
		rig.Must(t, <-stopped)
	})
	return conn, listener.URL, token
}

func TestAPanicFailsOnlyItsOwnCall(t *testing.T) {
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	rig.Must(t, err)
	t.Cleanup(func() { logFile.Close() })
	conn, url, token := servePanics(t, slog.New(slog.NewTextHandler(logFile, nil)))
	ctx, locks := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token), pb.NewLockServiceClient(conn)

	if _, err := locks.ListLocks(ctx, &pb.ListLocksRequest{}); status.Code(err) != codes.Internal || strings.Contains(err.Error(), panicText) {
		t.Errorf("a unary call got %v", err)
	}
	watch, err := locks.WatchLocks(ctx, &pb.WatchLocksRequest{})
	rig.Must(t, err)
	if _, err := watch.Recv(); status.Code(err) != codes.Internal {
		t.Errorf("a stream got %v", err)
	}
	for _, path := range []string{"/v1/locks", "/v1/locks:watch", "/page"} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url+path, nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != http.StatusInternalServerError || !strings.Contains(string(body), "This is a bug") {
			t.Errorf("%s got %d: %s", path, response.StatusCode, body)
		}
	}
	logged, err := os.ReadFile(logFile.Name())
	rig.Must(t, err)
	if strings.Count(string(logged), panicText) != 5 || !strings.Contains(string(logged), "panickingLocks.WatchLocks") {
		t.Errorf("the log lacks a panic or its stack:\n%s", logged)
	}
}

func TestAPanicPartWayThroughAnAnswerIsNoCleanEnd(t *testing.T) {
	server := httptest.NewServer(Recover(slog.New(slog.DiscardHandler), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "the first half")
		_ = http.NewResponseController(w).Flush()
		panic(panicText)
	})))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	rig.Must(t, err)
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("it ended cleanly, with %q", body)
	}
}
