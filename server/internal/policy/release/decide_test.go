package release

import (
	"testing"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestWhatACommandLeadsTo(t *testing.T) {
	const unreachable = pb.ErrorReason_ERROR_REASON_RUN_UNREACHABLE
	for name, test := range map[string]struct {
		verdict, person string
		disconnected    bool
		command         Command
		step            Step
		refusal         pb.ErrorReason
	}{
		"a dead lock is released":           {verdict: "DEAD", person: "owner", command: Command{Verb: Unlock}, step: Release},
		"also after its leftovers' end":     {verdict: "DEAD", person: "owner", command: Command{Verb: Unlock, LeftoversKilled: true}, step: Release},
		"unlocking kills leftovers first":   {verdict: "LINGERING", person: "owner", command: Command{Verb: Unlock}, step: KillLeftovers},
		"approving kills leftovers first":   {verdict: "LINGERING", person: "approver", command: Command{Verb: Approve}, step: KillLeftovers},
		"the daemon kills leftovers first":  {verdict: "LINGERING", command: Command{Verb: AutoRelease}, step: KillLeftovers},
		"asking kills nothing":              {verdict: "LINGERING", person: "member", command: Command{Verb: Unlock}, step: Ask},
		"a refused approval kills nothing":  {verdict: "LINGERING", person: "member", command: Command{Verb: Approve}, refusal: pb.ErrorReason_ERROR_REASON_OWN_REQUEST},
		"leftovers that outlast the kill":   {verdict: "LINGERING", person: "owner", command: Command{Verb: Unlock, LeftoversKilled: true}, refusal: unreachable},
		"leftovers that nobody can kill":    {verdict: "LINGERING", person: "owner", disconnected: true, command: Command{Verb: Unlock}, refusal: unreachable},
		"a stop needs a witness":            {verdict: "ALIVE", person: "owner", disconnected: true, command: Command{Verb: Stop}, refusal: unreachable},
		"leftovers cannot be interrupted":   {verdict: "LINGERING", person: "owner", command: Command{Verb: Stop}, refusal: pb.ErrorReason_ERROR_REASON_CONFLICT},
		"leftovers can be killed":           {verdict: "LINGERING", person: "owner", command: Command{Verb: Stop, Kill: true}, step: Allow},
		"the daemon frees a dead plan":      {verdict: "DEAD", command: Command{Verb: AutoRelease}, step: Release},
		"the daemon leaves a silent plan":   {verdict: "SILENT", command: Command{Verb: AutoRelease}},
		"a command with no verb is ignored": {verdict: "DEAD", person: "admin"},
	} {
		c := caseOf(test.verdict, "standard", "member")
		c.WitnessConnected, c.Rules.AutoRelease, c.Lock.Operation = !test.disconnected, true, "OperationTypePlan"
		got := c.Decide(personNamed(test.person), test.command)
		if got.Step != test.step || fault.Reason(got.Refusal) != test.refusal {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
