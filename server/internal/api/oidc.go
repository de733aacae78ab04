package api

import (
	"context"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth/oidc"
)

// OIDC returns the sign-in service. Its routes go on mux directly, past the
// check for a token that all others have.
func OIDC(logins *oidc.Logins, jobs *oidc.Jobs, mux *http.ServeMux) Service {
	return Service{
		Register: func(server grpc.ServiceRegistrar) {
			pb.RegisterSignInServiceServer(server, signInService{logins: logins, jobs: jobs})
		},
		Routes: func(ctx context.Context, gateway *runtime.ServeMux, conn *grpc.ClientConn) error {
			mux.HandleFunc("POST /v1/sign-in/", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Cache-Control", "no-store")
				w.Header().Set("X-Content-Type-Options", "nosniff")
				gateway.ServeHTTP(w, r)
			})
			return pb.RegisterSignInServiceHandler(ctx, gateway, conn)
		},
		Public: []string{
			pb.SignInService_StartLogin_FullMethodName, pb.SignInService_PollLogin_FullMethodName, pb.SignInService_SignInJob_FullMethodName,
		},
	}
}

type signInService struct {
	pb.UnimplementedSignInServiceServer
	logins *oidc.Logins
	jobs   *oidc.Jobs
}

func (s signInService) StartLogin(ctx context.Context, _ *pb.StartLoginRequest) (*pb.StartLoginResponse, error) {
	return s.logins.Start(ctx)
}

func (s signInService) PollLogin(ctx context.Context, request *pb.PollLoginRequest) (*pb.PollLoginResponse, error) {
	return s.logins.Poll(ctx, request)
}

func (s signInService) SignInJob(ctx context.Context, request *pb.SignInJobRequest) (*pb.SignIn, error) {
	return s.jobs.SignIn(ctx, request)
}
