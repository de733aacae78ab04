package api

import (
	"context"

	"google.golang.org/grpc"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/custody"
)

// Locks returns the lock service.
func Locks(keeper *custody.Keeper, people *auth.Directory) Service {
	service := lockService{keeper: keeper, watches: &watches{locks: keeper, people: people, open: map[string]int{}}}
	return Service{
		Register: func(server grpc.ServiceRegistrar) { pb.RegisterLockServiceServer(server, service) },
		Routes:   pb.RegisterLockServiceHandler,
		// The keeper refuses the actions itself, so that each refusal is audited.
		Rights: map[string]auth.Right{
			pb.LockService_ListLocks_FullMethodName:         auth.ReadLocks,
			pb.LockService_WatchLocks_FullMethodName:        auth.ReadLocks,
			pb.LockService_HoldState_FullMethodName:         auth.ActOnLocks,
			pb.LockService_GetLock_FullMethodName:           auth.ReadLocks,
			pb.LockService_UnlockLock_FullMethodName:        auth.ReadLocks,
			pb.LockService_ApproveUnlock_FullMethodName:     auth.ReadLocks,
			pb.LockService_DenyUnlock_FullMethodName:        auth.ReadLocks,
			pb.LockService_WithdrawUnlock_FullMethodName:    auth.ReadLocks,
			pb.LockService_StopWaiting_FullMethodName:       auth.ReadLocks,
			pb.LockService_StopLock_FullMethodName:          auth.ReadLocks,
			pb.LockService_PingLock_FullMethodName:          auth.ReadLocks,
			pb.LockService_ReportLook_FullMethodName:        auth.ReadLocks,
			pb.LockService_ReportForceUnlock_FullMethodName: auth.ReadLocks,
			pb.LockService_SnoozeLock_FullMethodName:        auth.ReadLocks,
		},
	}
}

type lockService struct {
	pb.UnimplementedLockServiceServer
	keeper  *custody.Keeper
	watches *watches
}

func (s lockService) ListLocks(ctx context.Context, request *pb.ListLocksRequest) (*pb.ListLocksResponse, error) {
	return s.keeper.List(ctx, auth.From(ctx).Person, request)
}

func (s lockService) WatchLocks(request *pb.WatchLocksRequest, stream pb.LockService_WatchLocksServer) error {
	return s.watches.serve(stream.Context(), auth.From(stream.Context()), request, stream.Send)
}

func (s lockService) GetLock(ctx context.Context, request *pb.GetLockRequest) (*pb.Lock, error) {
	return s.keeper.Get(auth.From(ctx).Person, request.GetName())
}

func (s lockService) UnlockLock(ctx context.Context, request *pb.UnlockLockRequest) (*pb.Lock, error) {
	return s.keeper.Unlock(ctx, auth.From(ctx), request)
}

func (s lockService) ApproveUnlock(ctx context.Context, request *pb.ApproveUnlockRequest) (*pb.Lock, error) {
	return s.keeper.Approve(ctx, auth.From(ctx), request)
}

func (s lockService) DenyUnlock(ctx context.Context, request *pb.DenyUnlockRequest) (*pb.Lock, error) {
	return s.keeper.Deny(ctx, auth.From(ctx), request)
}

func (s lockService) WithdrawUnlock(ctx context.Context, request *pb.WithdrawUnlockRequest) (*pb.Lock, error) {
	return s.keeper.Withdraw(ctx, auth.From(ctx), request)
}

func (s lockService) StopWaiting(ctx context.Context, request *pb.StopWaitingRequest) (*pb.Lock, error) {
	return s.keeper.StopWaiting(ctx, auth.From(ctx), request)
}

func (s lockService) StopLock(ctx context.Context, request *pb.StopLockRequest) (*pb.Lock, error) {
	return s.keeper.Stop(ctx, auth.From(ctx), request)
}

func (s lockService) PingLock(ctx context.Context, request *pb.PingLockRequest) (*pb.Lock, error) {
	return s.keeper.Ping(ctx, auth.From(ctx), request)
}

func (s lockService) SnoozeLock(ctx context.Context, request *pb.SnoozeLockRequest) (*pb.Lock, error) {
	return s.keeper.Snooze(ctx, auth.From(ctx), request)
}

func (s lockService) HoldState(ctx context.Context, request *pb.HoldStateRequest) (*pb.Lock, error) {
	return s.keeper.Hold(ctx, auth.From(ctx), request)
}

func (s lockService) ReportLook(ctx context.Context, request *pb.ReportLookRequest) (*pb.ReportLookResponse, error) {
	return &pb.ReportLookResponse{Locks: s.keeper.Look(ctx, auth.From(ctx), request.GetLook())}, nil
}

func (s lockService) ReportForceUnlock(ctx context.Context, request *pb.ReportForceUnlockRequest) (*pb.ReportForceUnlockResponse, error) {
	return s.keeper.Force(ctx, auth.From(ctx), request)
}
