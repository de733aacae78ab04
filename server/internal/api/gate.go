package api

import (
	"context"
	"errors"
	"slices"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/transport/limit"
	"github.com/tfwho/tfwho/server/internal/transport/port"
)

// gate stands before every call.
type gate struct {
	*grpc.Server
	limits *limit.Calls
	people *auth.Directory
	rights map[string]auth.Right
	public []string
}

// admit returns ctx with the caller in it, if they may call method.
func (g *gate) admit(ctx context.Context, method string) (context.Context, error) {
	// These say no more than /healthz and /openapi.json do.
	if strings.HasPrefix(method, "/grpc.health.") || strings.HasPrefix(method, "/grpc.reflection.") {
		return admitAnonymous(ctx), nil
	}
	if slices.Contains(g.public, method) {
		return admitAnonymous(ctx), nil
	}
	var header string
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		header = values[0]
	}
	authenticate := g.people.Authenticate
	if method == pb.RunService_ReportRun_FullMethodName {
		authenticate = g.people.AuthenticateReporter
	}
	caller, err := authenticate(bearerToken(header))
	if err != nil {
		return nil, err
	}
	port.Trust(ctx)
	return auth.With(ctx, caller), caller.Need(g.rights[method])
}

func bearerToken(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// RegisterService puts the gate before each unary method. An interceptor would
// run only once the request had been read.
func (g *gate) RegisterService(service *grpc.ServiceDesc, implementation any) {
	gated := *service
	gated.Methods = slices.Clone(service.Methods)
	for i, method := range service.Methods {
		gated.Methods[i].Handler = g.unary("/"+service.ServiceName+"/"+method.MethodName, method.Handler)
	}
	g.Server.RegisterService(&gated, implementation)
}

func (g *gate) unary(method string, handle grpc.MethodHandler) grpc.MethodHandler {
	return func(service any, ctx context.Context, _ func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		ctx, err := g.admit(ctx, method)
		if err != nil {
			return nil, err
		}
		call, err := g.limits.Unary(ctx, method)
		if err != nil {
			return nil, err
		}
		answered := func() {}
		defer func() { answered() }()
		return handle(service, ctx, func(request any) error {
			leave, err := call.Receive(ctx, request.(proto.Message))
			if err != nil {
				return err
			}
			answered = leave
			return Validate(request.(proto.Message))
		}, nil)
	}
}

// Validate checks a request against the limits in its .proto file. A way in
// that does not pass through gRPC calls it itself.
func Validate(request proto.Message) error {
	if report, ok := request.(*pb.ReportRunRequest); ok && report.GetInfo() == nil && report.GetStatus() == nil && report.GetLook() == nil && report.GetMachine() == nil {
		// A heartbeat has nothing to check, and is most of what the daemon receives.
		return nil
	}
	// A list of bad items would take far more memory to describe than to send.
	err := protovalidate.Validate(request, protovalidate.WithFailFast())
	invalid, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok {
		return err
	}
	first := invalid.Violations[0].Proto
	return fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "the request's %s is not valid: %s\n\nNothing was done. Correct it and send it again.",
		protovalidate.FieldPathString(first.GetField()), first.GetMessage())
}
