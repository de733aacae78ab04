package api

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/transport/limit"
)

type hangUpKey struct{}

// allowHangUp gives a call a context that hangUp can end. Only one that is made
// here, in the transport, also ends a wait to receive or to send.
func allowHangUp(ctx context.Context, _ *tap.Info) (context.Context, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	return context.WithValue(ctx, hangUpKey{}, cancel), nil
}

// hangUp ends the context of a call, whose RecvMsg then returns cause.
func hangUp(ctx context.Context, cause error) {
	ctx.Value(hangUpKey{}).(context.CancelCauseFunc)(cause)
}

func (g *gate) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	admitted, err := g.admitStream(stream, info.FullMethod)
	if err != nil {
		return err
	}
	return admitted.end(handle(service, admitted))
}

// admittedStream is a stream that has passed the gate. It lasts no longer than its token.
type admittedStream struct {
	grpc.ServerStream
	ctx  context.Context
	call *limit.Call
	// end takes the handler's result, and returns the call's.
	end func(error) error
}

func (g *gate) admitStream(stream grpc.ServerStream, method string) (*admittedStream, error) {
	ctx, err := g.admit(stream.Context(), method)
	if err != nil {
		return nil, err
	}
	call, err := g.limits.Stream(ctx, method)
	if err != nil {
		return nil, err
	}
	admitted := &admittedStream{ServerStream: stream, ctx: ctx, call: call, end: func(err error) error { return err }}
	if token := auth.From(ctx).Token; token != "" {
		unfollow := g.people.OnEnd(token, func() { hangUp(ctx, nil) })
		admitted.end = func(err error) error {
			unfollow()
			// The handler saw only that it was cancelled.
			if _, ended := g.people.Reporter(token); ended != nil {
				return ended
			}
			return err
		}
	}
	return admitted, nil
}

func (s *admittedStream) Context() context.Context { return s.ctx }

func (s *admittedStream) RecvMsg(message any) error {
	leave, err := s.call.Receive(s.ctx, message.(proto.Message))
	if err != nil {
		return cmp.Or(context.Cause(s.ctx), err)
	}
	defer leave()
	return Validate(message.(proto.Message))
}
