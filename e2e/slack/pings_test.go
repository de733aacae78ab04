package slack_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// atPrompt leaves a wrapped apply of ana's waiting for a yes.
func (w *team) atPrompt(key string) *stage.Process {
	w.t.Helper()
	engine := rig.Program(w.t, "terraform")
	dir := w.Project(engine, key, `resource "terraform_data" "a" {}`)
	run := w.Person("ana", "member").In(dir).Start("terraform", "apply")
	run.Await("Enter a value")
	w.Admin.AwaitBound(stage.State(key))
	return run
}

func TestADeadRunsOwnerFreesItsLockInOneClick(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *team) {
		run := w.atPrompt("prod/db")
		if early := w.Messages(ana); len(early) > 0 {
			t.Errorf("a healthy lock was announced: %q", early)
		}
		run.SignalGroup(syscall.SIGKILL)
		message := w.WaitMessage(ana, "Your run is dead", "Verdict: DEAD", "[ Unlock ]")
		w.Click(ana, message, "unlock")
		w.WaitMessage(ana, "Released by ana")
		w.wantLocked("prod/db", false)
		if all := slices.Concat(w.Messages(ana), w.Messages(channel)); len(all) != 1 || len(all[0].Buttons) > 0 {
			t.Errorf("Slack has: %q", all)
		}
	})
}

func TestABlockingPromptIsStoppedFromSlack(t *testing.T) {
	w := start(t, slacktest.Socket, setup{sections: "pings: {idle_blocked: 0s}"})
	run := w.atPrompt("prod/db")
	w.Person("kim", "member").Run("ping", stage.State("prod/db")).Want(0, "count as blocked")
	message := w.WaitMessage(ana, "waits at a prompt", "Waiting: kim", "[ Stop my run ]")
	if slices.Contains(message.ActionIDs(), "unlock") {
		t.Errorf("a live lock has the buttons %v", message.ActionIDs())
	}
	w.Click(ana, message, "stop")
	run.Wait().Want(1)
	w.WaitMessage(ana, "Lock gone")
	w.WaitMessage(kim, "free now")
}

func TestMessagesOutliveAnOutageAndACrash(t *testing.T) {
	w := start(t, slacktest.Socket, setup{slack: `routes: [{states: ["*/prod/*"], channel: C0PROD}]`, source: "channel: C0REST"})
	w.PutChannel("C0PROD", true)
	w.PutChannel("C0REST", true)
	w.Admin.Run("ping", w.lock("prod/db", "root@box")).Want(0)
	before := w.WaitMessage("C0PROD", "root@box")
	// A later message shows that the first was recorded.
	w.Admin.Run("ping", w.lock("dev/app", "root@box")).Want(0)
	w.WaitMessage("C0REST", "dev/app")

	w.SetDown(true)
	w.Admin.Run("ping", w.lock("dev/web", "ana@mbp")).Want(0)
	w.Person("kim", "member").Run("unlock", stage.State("prod/db"), "--reason", "stuck", "--yes").Want(3)
	w.Admin.Run("approve", stage.State("prod/db"), "--yes").Want(0)
	w.KillDaemon()
	w.SetDown(false)
	w.StartDaemon()

	w.WaitMessage(ana, "dev/web")
	w.WaitMessage(kim, "free now")
	if after := w.WaitMessage("C0PROD", "Released by admin"); after.Timestamp != before.Timestamp || len(w.Messages("C0PROD")) != 1 {
		t.Errorf("the channel has: %q", w.Messages("C0PROD"))
	}
}

func TestAFirstStartMakesOneDigest(t *testing.T) {
	w := start(t, slacktest.HTTP, setup{sections: "pings: {unknown: 0s}"})
	w.StopDaemon()
	for i := range 100 {
		w.S3.Put(t, fmt.Sprintf("old/%d.tflock", i), fmt.Appendf(nil, `{"ID": "old-%d", "Who": "ana@mbp"}`, i))
	}
	w.reconfigure("url: s3://tfstate", "url: s3://tfstate/old")
	w.StartDaemon()
	w.WaitMessage(channel, "found 100 locks")
	if all := slices.Concat(w.Messages(ana), w.Messages(channel)); len(all) != 1 {
		t.Errorf("Slack has: %q", all)
	}
}

func TestThatsMeGivesNothingUntilAnAdminConfirms(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *team) {
		w.Admin.Run("ping", w.lock("prod/db", "ubuntu@jump")).Want(0)
		message := w.WaitMessage(channel, "ubuntu@jump", "[ That's me ]")
		w.press(guest, message, "claim", "have no rights")
		w.press(newcomer, message, "claim", "once an admin confirms")
		w.say(newcomer, "locks", "does not know your Slack account")
		w.Admin.Run("people").Want(0, "NOBODY OWNS", "ubuntu@jump", newcomer)

		claimed := w.WaitMessage(channel, "@"+newcomer+" says", "[ Confirm ]")
		w.press(raj, claimed, "confirm_claim", "has the role approver")
		w.press(boss, claimed, "confirm_claim", "Confirmed")
		// As its owner she can now be the second person for a member's request.
		w.Person("kim", "member").Run("unlock", stage.State("prod/db"), "--reason", "stuck", "--yes").Want(3)
		w.Click(newcomer, w.WaitMessage(newcomer, "ubuntu@jump", "[ Approve ]"), "approve")
		w.WaitMessage(channel, "Released by noor")
		if listed := w.Admin.Run("people").Want(0, "noor").Stdout; strings.Contains(listed, "NOBODY") || strings.Contains(listed, "noor@*") {
			t.Errorf("tfwho people shows:\n%s", listed)
		}
	})
}

func TestALikelyHolderIsPingedAndGainsNoRights(t *testing.T) {
	w := start(t, slacktest.HTTP, setup{})
	w.Admin.Run("ping", w.lock("prod/db", `CORP\NAziz@PC-17`)).Want(0)
	message := w.WaitMessage(newcomer, "Do you still need this lock?")
	if got := message.ActionIDs(); !slices.Equal(got, []string{"request", "claim"}) {
		t.Errorf("it has the buttons %v", got)
	}
	w.press(newcomer, message, "request", "tfwho people set YOUR-NAME --slack "+newcomer)
}
