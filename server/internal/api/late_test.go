package api

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/test/bufconn"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/store"
)

func asAdminKim(t *testing.T, f func(*testing.T, context.Context, *grpc.ClientConn, *auth.Directory, auth.Caller)) {
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(t.TempDir())
		rig.Must(t, err)
		defer db.Close()
		people, err := auth.Open(db, nil)
		rig.Must(t, err)
		admin, _ := people.Person(auth.FirstAdmin)
		secret, _, err := people.CreateToken(auth.Caller{Person: admin}, &pb.CreateTokenRequest{Person: "kim", Role: pb.Role_ROLE_ADMIN})
		rig.Must(t, err)
		server, listener := NewGRPC(people, []Service{People(people, nil), Backups(db)}, slog.New(slog.DiscardHandler)), bufconn.Listen(1<<20)
		go func() { _ = server.Serve(listener) }()
		defer server.Stop()
		conn, err := grpc.NewClient("passthrough:///daemon", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
		rig.Must(t, err)
		defer conn.Close()
		f(t, metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+secret), conn, people, auth.Caller{Person: admin})
	})
}

func TestARequestThatComesAfterItsCallerWasRemovedIsRefused(t *testing.T) {
	asAdminKim(t, func(t *testing.T, ctx context.Context, conn *grpc.ClientConn, people *auth.Directory, admin auth.Caller) {
		call, err := conn.NewStream(ctx, &grpc.StreamDesc{}, pb.PeopleService_CreateToken_FullMethodName)
		rig.Must(t, err)
		synctest.Wait()
		rig.Must(t, people.Remove(admin, "kim"))
		time.Sleep(100 * time.Second)
		_ = call.SendMsg(&pb.CreateTokenRequest{Person: "kim", Role: pb.Role_ROLE_ADMIN})
		var answer pb.CreateTokenResponse
		if err := call.RecvMsg(&answer); err == nil {
			c, err := people.Authenticate(answer.GetToken())
			t.Errorf("removed admin made a token: %v %v %v", c.Name, c.Role, err)
		}
	})
}

func TestAStreamsRequestThatComesAfterADemotionIsRefused(t *testing.T) {
	asAdminKim(t, func(t *testing.T, ctx context.Context, conn *grpc.ClientConn, people *auth.Directory, admin auth.Caller) {
		call, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, pb.BackupService_StreamBackup_FullMethodName)
		rig.Must(t, err)
		synctest.Wait()
		_, err = people.Update(admin, "kim", auth.Edit{Role: new(pb.Role_ROLE_VIEWER)})
		rig.Must(t, err)
		time.Sleep(24 * time.Hour)
		_ = call.SendMsg(&pb.StreamBackupRequest{})
		var answer pb.StreamBackupResponse
		if err := call.RecvMsg(&answer); err == nil {
			t.Errorf("a viewer got %d bytes of backup", len(answer.GetData()))
		}
	})
}
