package api

import (
	"context"

	"google.golang.org/grpc"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/api/paging"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/monitor"
)

// Locks returns the lock service.
func Locks(monitor *monitor.Monitor, people *auth.Directory) Service {
	service := lockService{monitor: monitor, watches: &watches{locks: monitor, people: people, open: map[string]int{}}}
	return Service{
		Register: func(server grpc.ServiceRegistrar) { pb.RegisterLockServiceServer(server, service) },
		Routes:   pb.RegisterLockServiceHandler,
		// The monitor refuses the actions itself, so that each refusal is audited.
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
	monitor *monitor.Monitor
	watches *watches
}

func (s lockService) ListLocks(ctx context.Context, request *pb.ListLocksRequest) (*pb.ListLocksResponse, error) {
	page, err := paging.Of(request)
	if err != nil {
		return nil, err
	}
	var listing monitor.Listing
	if viewer := auth.From(ctx).Person; page.After == "" {
		listing = s.monitor.Search(ctx, viewer, request)
	} else {
		// The first page has read the backends.
		listing = s.monitor.SearchKnown(viewer, request)
	}
	held, next := paging.Take(page, listing.Held, (*monitor.HeldLock).Key)
	response := listing.Show(held)
	response.NextPageToken = next
	return response, nil
}

func (s lockService) WatchLocks(request *pb.WatchLocksRequest, stream pb.LockService_WatchLocksServer) error {
	return s.watches.serve(stream.Context(), auth.From(stream.Context()), request, stream.Send)
}

func (s lockService) GetLock(ctx context.Context, request *pb.GetLockRequest) (*pb.Lock, error) {
	return s.monitor.Get(auth.From(ctx).Person, request.GetName())
}

func (s lockService) UnlockLock(ctx context.Context, request *pb.UnlockLockRequest) (*pb.Lock, error) {
	return s.monitor.Unlock(ctx, auth.From(ctx), request)
}

func (s lockService) ApproveUnlock(ctx context.Context, request *pb.ApproveUnlockRequest) (*pb.Lock, error) {
	return s.monitor.Approve(ctx, auth.From(ctx), request)
}

func (s lockService) DenyUnlock(ctx context.Context, request *pb.DenyUnlockRequest) (*pb.Lock, error) {
	return s.monitor.Deny(ctx, auth.From(ctx), request)
}

func (s lockService) WithdrawUnlock(ctx context.Context, request *pb.WithdrawUnlockRequest) (*pb.Lock, error) {
	return s.monitor.Withdraw(ctx, auth.From(ctx), request)
}

func (s lockService) StopWaiting(ctx context.Context, request *pb.StopWaitingRequest) (*pb.Lock, error) {
	return s.monitor.StopWaiting(ctx, auth.From(ctx), request)
}

func (s lockService) StopLock(ctx context.Context, request *pb.StopLockRequest) (*pb.Lock, error) {
	return s.monitor.Stop(ctx, auth.From(ctx), request)
}

func (s lockService) PingLock(ctx context.Context, request *pb.PingLockRequest) (*pb.Lock, error) {
	return s.monitor.Ping(ctx, auth.From(ctx), request)
}

func (s lockService) SnoozeLock(ctx context.Context, request *pb.SnoozeLockRequest) (*pb.Lock, error) {
	return s.monitor.Snooze(ctx, auth.From(ctx), request)
}

func (s lockService) HoldState(ctx context.Context, request *pb.HoldStateRequest) (*pb.Lock, error) {
	return s.monitor.Hold(ctx, auth.From(ctx), request)
}

func (s lockService) ReportLook(ctx context.Context, request *pb.ReportLookRequest) (*pb.ReportLookResponse, error) {
	return &pb.ReportLookResponse{Locks: s.monitor.ReportLook(ctx, auth.From(ctx), request.GetLook())}, nil
}

func (s lockService) ReportForceUnlock(ctx context.Context, request *pb.ReportForceUnlockRequest) (*pb.ReportForceUnlockResponse, error) {
	return s.monitor.ReportForceUnlock(ctx, auth.From(ctx), request)
}
