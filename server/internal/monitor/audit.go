package monitor

import (
	"time"

	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/release"
)

// audit notes a decision in the tracker, which writes its audit record. It
// returns the refusal, which is the policy's or the tracker's own, and is audited too.
func audit(t *lockstate.Tracker, name string, by lockstate.Actor, command release.Command, decision release.Decision, now time.Time) (refusal error) {
	switch decision.Step {
	case release.Nothing:
		refusal = decision.Refusal
	case release.Allow:
		refusal = noteAllowed(t, name, by, command, now)
	case release.Ask, release.AskOverride:
		refusal = t.Ask(name, by, command.Reason, decision.Step == release.AskOverride, now)
	case release.KillLeftovers:
		t.Stop(name, by, true, "to release its lock", now)
	case release.Release:
		t.BeginRelease(name, by, decision.Reason, now)
	}
	if refusal != nil {
		t.Refused(name, by, command.Reason, "Tried to "+string(command.Verb)+"; "+headline(refusal)+".", now)
	}
	return refusal
}

// noteAllowed carries out a command that needs nothing of the backend.
func noteAllowed(t *lockstate.Tracker, name string, by lockstate.Actor, command release.Command, now time.Time) error {
	switch command.Verb {
	case release.Deny:
		t.Deny(name, by, command.Reason, now)
	case release.Withdraw:
		t.Withdraw(name, by, command.Reason, now)
	case release.Stop:
		t.Stop(name, by, command.Kill, command.Reason, now)
	case release.Snooze:
		t.Snooze(name, by, command.Duration, now)
	case release.Ping:
		return t.Ping(name, by, now)
	case release.StopWaiting:
		return t.StopWaiting(name, by, now)
	case release.Unlock, release.Approve, release.AutoRelease:
		// These lead to steps of their own.
	}
	return nil
}

func actorOf(caller auth.Caller) lockstate.Actor {
	return lockstate.Actor{Person: caller.Name, Via: caller.Via}
}
