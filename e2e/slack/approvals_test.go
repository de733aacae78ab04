package slack_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestOnlyTheRightPersonCanApprove(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *team) {
		id := w.lock("prod/db", "ana@mbp")
		request := w.request(kim, id, hostile)
		if !slices.Equal(request.Mentions, []string{ana}) {
			t.Errorf("the request mentions %v", request.Mentions)
		}
		for user, why := range map[string]string{
			kim: "your own request", lee: "owner or an approver", val: "has the role viewer",
			newcomer: "does not know your Slack account", guest: "have no rights", external: "have no rights",
		} {
			w.press(user, request, "approve", why)
		}
		w.wantLocked("prod/db", true)

		w.press(ana, w.WaitMessage(ana, "kim asks"), "snooze", "Noted")
		w.WaitMessage(channel, "ana says: Still working", "[ Approve ]")

		w.Click(boss, request, "approve")
		for _, place := range []string{channel, ana} {
			if ended := w.WaitMessage(place, "Released by boss at the request of kim"); len(ended.Buttons) > 0 || len(w.Messages(place)) != 1 {
				t.Errorf("%s has: %q", place, w.Messages(place))
			}
		}
		w.wantLocked("prod/db", false)
		w.WaitMessage(kim, "free now")
		w.Admin.Run("history").Want(0, "boss (Slack)", "lee (Slack)", "refused")
	})
}

func TestManyClicksReleaseOnlyTheLockTheyName(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *team) {
		request := w.request(kim, w.lock("dev/app", "root@box"), "left over")
		approvers := []string{raj, raj, lee, boss}
		var clicks sync.WaitGroup
		for _, user := range approvers {
			clicks.Go(func() { w.Click(user, request, "approve") })
		}
		clicks.Wait()
		rig.Eventually(t, "all but one are told that it has gone", func() bool {
			return len(slices.Concat(w.Replies(raj), w.Replies(lee), w.Replies(boss))) == len(approvers)-1
		})
		if history := w.Admin.Run("history").Want(0).Stdout; strings.Count(history, "release started") != 1 {
			t.Errorf("the history has:\n%s", history)
		}

		w.request(kim, w.lock("dev/app", "root@box"), "again")
		w.press(boss, request, "approve", "has already gone")
		w.wantLocked("dev/app", true)
	})
}

func TestADeniedRequestsButtonDoesNotApproveTheNext(t *testing.T) {
	w := start(t, slacktest.HTTP, setup{})
	id := w.lock("prod/db", "root@box")
	first := w.request(kim, id, "first")
	w.press(raj, first, "deny", "stays locked")
	w.WaitMessage(kim, "was denied", "raj denied kim's request")
	w.request(ana, id, "second")
	w.press(raj, first, "approve", "that request is closed")
	w.wantLocked("prod/db", true)
}

func TestTheRequestFormNeverReleasesAndEveryAskerIsAnswered(t *testing.T) {
	w := start(t, slacktest.HTTP, setup{})
	id := w.lock("prod/db", "root@box")
	w.Click(raj, w.say(raj, "unlock "+id, "[ Request unlock ]"), "request")
	form := w.WaitForm(raj)
	w.request(kim, id, "first")
	w.answered(raj, "kim's request was open already", func() { w.Submit(form, "second") })
	w.wantLocked("prod/db", true)
	w.WaitMessage(channel, "kim asks to release it: “first”", "raj also asks: “second”")

	w.press(kim, w.say(kim, "locks "+id, "[ Withdraw ]"), "withdraw", "Your request is withdrawn")
	w.WaitMessage(channel, "raj asks to release it: “second”", "Waiting: raj\n")
	w.Admin.Run("unlock", id, "--reason", "third", "--yes").Want(3)
	w.Admin.Run("deny", id).Want(0, "Withdrew")
	w.Admin.Run("deny", id, "--reason", "it still runs").Want(0, "Denied")
	w.WaitMessage(raj, "was denied", "admin denied raj's request", "it still runs")
	w.press(raj, w.say(raj, "locks "+id, "[ Stop waiting ]"), "stop_waiting", "not listed as waiting")
	if waiters := w.Admin.Lock(stage.State("prod/db")).GetWaiters(); len(waiters) > 0 {
		t.Errorf("still waiting: %v", waiters)
	}
}

func TestRightsAreThoseOfTheClick(t *testing.T) {
	w := start(t, slacktest.Socket, setup{})
	w.Admin.Run("people", "set", "noor", "--role", "approver", "--slack", newcomer).Want(0)
	request := w.request(kim, w.lock("prod/db", "root@box"), "left over")
	w.Admin.Run("people", "set", "noor", "--role", "member").Want(0)
	w.press(newcomer, request, "approve", "owner or an approver")
	w.PutUser(slacktest.User{ID: boss, Guest: true})
	w.press(boss, request, "approve", "have no rights")
	w.wantLocked("prod/db", true)
}

func TestAUserGroupMakesApproversOfKnownPeople(t *testing.T) {
	w := start(t, slacktest.Socket, setup{slack: `approvers: [{group: S0ONCALL, states: ["*/dev/*"]}]`})
	w.PutGroup("S0ONCALL", ana, kim, newcomer, guest)
	w.press(ana, w.request(kim, w.lock("prod/db", "root@box"), "left over"), "approve", "owner or an approver")
	request := w.request(kim, w.lock("dev/app", "root@box"), "left over")
	w.press(kim, request, "approve", "your own request")
	w.press(newcomer, request, "approve", "does not know your Slack account")
	w.press(guest, request, "approve", "have no rights")
	w.Click(ana, request, "approve")
	w.WaitMessage(channel, "Released by ana")
	w.wantLocked("prod/db", true)
}

func TestASourcesRulesApply(t *testing.T) {
	t.Run("strict", func(t *testing.T) {
		w := start(t, slacktest.HTTP, setup{source: "approvals: strict"})
		w.press(kim, w.request(ana, w.lock("prod/db", "ana@mbp"), "mine"), "approve", "not an approver")
		w.wantLocked("prod/db", true)
	})
	t.Run("solo", func(t *testing.T) {
		w := start(t, slacktest.HTTP, setup{source: "approvals: solo"})
		w.Click(raj, w.request(raj, w.lock("prod/db", "root@box"), "left over"), "approve")
		w.WaitMessage(channel, "Released by raj")
	})
	t.Run("made read_only after the message", func(t *testing.T) {
		w := start(t, slacktest.HTTP, setup{source: "approvals: solo"})
		w.Admin.Run("ping", w.lock("prod/db", "ana@mbp")).Want(0)
		message := w.WaitMessage(ana, "[ Unlock ]")
		w.StopDaemon()
		w.reconfigure("interval: 200ms", "interval: 200ms\n    read_only: true")
		w.StartDaemon()
		w.press(ana, message, "unlock", "read_only")
		rig.Eventually(t, "the button goes", func() bool { return !slices.Contains(w.Messages(ana)[0].ActionIDs(), "unlock") })
		w.wantLocked("prod/db", true)
	})
}
