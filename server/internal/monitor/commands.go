package monitor

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/policy/release"
)

const defaultSnooze = time.Hour

// Unlock releases a lock if the caller may do so alone, else makes a request.
func (m *Monitor) Unlock(ctx context.Context, caller auth.Caller, request *pb.UnlockLockRequest) (*pb.Lock, error) {
	reason := strings.TrimSpace(request.GetReason())
	if reason == "" {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "lock not released: no reason was given\n\nSay why, for the history and for whoever approves.")
	}
	return m.act(ctx, action{caller: caller, verb: "unlock", lock: request.GetName(), reason: reason, mayRelease: true,
		decide: func(d decision) (bool, error) {
			wish := d.Unlock
			if request.GetAskOnly() {
				wish = d.Request
			}
			step, err := wish(d.person, request.GetOverride(), request.GetSeenVerdict())
			if step == release.Ask || step == release.AskOverride {
				err = d.tracker.Ask(request.GetName(), d.by, reason, step == release.AskOverride, d.now)
			}
			return step == release.Release, err
		}})
}

// Approve answers a lock's open request with yes, which releases the lock.
func (m *Monitor) Approve(ctx context.Context, caller auth.Caller, request *pb.ApproveUnlockRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "approve", lock: request.GetName(), mayRelease: true,
		decide: func(d decision) (bool, error) { return true, d.Approve(d.person, request.GetRequestId()) }})
}

// Deny closes a lock's open request.
func (m *Monitor) Deny(ctx context.Context, caller auth.Caller, request *pb.DenyUnlockRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "deny", lock: request.GetName(), reason: request.GetReason(),
		decide: func(d decision) (bool, error) {
			err := d.Deny(d.person, request.GetRequestId())
			if err == nil {
				d.tracker.Deny(request.GetName(), d.by, request.GetReason(), d.now)
			}
			return false, err
		}})
}

// Withdraw closes the caller's own request.
func (m *Monitor) Withdraw(ctx context.Context, caller auth.Caller, request *pb.WithdrawUnlockRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "withdraw", lock: request.GetName(), reason: request.GetReason(),
		decide: func(d decision) (bool, error) {
			err := d.Withdraw(d.person)
			if err == nil {
				d.tracker.Withdraw(request.GetName(), d.by, request.GetReason(), d.now)
			}
			return false, err
		}})
}

// Stop interrupts or kills the run behind a lock.
func (m *Monitor) Stop(ctx context.Context, caller auth.Caller, request *pb.StopLockRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "stop", lock: request.GetName(), reason: request.GetReason(),
		decide: func(d decision) (bool, error) {
			if err := cmp.Or(d.Stop(d.person), d.reachable()); err != nil {
				return false, err
			}
			if d.Lock.GetVerdict() == pb.Verdict_VERDICT_LINGERING && !request.GetKill() {
				return false, fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT,
					"nothing was stopped: the engine is gone, so there is nothing to interrupt\n\nTo end what it left running: tfwho stop %s --kill", plain.LockRef(d.Lock))
			}
			d.tracker.Stop(request.GetName(), d.by, request.GetKill(), request.GetReason(), d.now)
			return false, nil
		}})
}

// Ping counts the caller as blocked by a lock.
func (m *Monitor) Ping(ctx context.Context, caller auth.Caller, request *pb.PingLockRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "ping", lock: request.GetName(),
		decide: func(d decision) (bool, error) { return false, d.tracker.Ping(request.GetName(), d.by, d.now) }})
}

// StopWaiting stops counting the caller as blocked by a lock.
func (m *Monitor) StopWaiting(ctx context.Context, caller auth.Caller, request *pb.StopWaitingRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "stop waiting", lock: request.GetName(),
		decide: func(d decision) (bool, error) {
			if err := d.StopWaiting(d.person); err != nil {
				return false, err
			}
			return false, d.tracker.StopWaiting(request.GetName(), d.by, d.now)
		}})
}

// Snooze records the owner's word that they are still working.
func (m *Monitor) Snooze(ctx context.Context, caller auth.Caller, request *pb.SnoozeLockRequest) (*pb.Lock, error) {
	return m.act(ctx, action{caller: caller, verb: "snooze", lock: request.GetName(),
		decide: func(d decision) (bool, error) {
			err := d.Snooze(d.person)
			if err == nil {
				d.tracker.Snooze(request.GetName(), d.by, cmp.Or(request.GetDuration().AsDuration(), defaultSnooze), d.now)
			}
			return false, err
		}})
}
