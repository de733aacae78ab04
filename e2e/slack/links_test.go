package slack_test

import (
	"testing"

	"github.com/tfwho/tfwho/internal/testing/slacktest"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestMessagesLinkToALocksTimeline(t *testing.T) {
	w := start(t, slacktest.Socket, setup{sections: "url: https://tfwho.example.com/\npings: {unknown: 0s}"})
	w.lock("prod/db", "ana@mbp")
	link := "Timeline (https://tfwho.example.com/#/" + w.Admin.Lock(stage.State("prod/db")).GetName() + ")"
	w.WaitMessage(ana, "Verdict: UNKNOWN", link)
	w.lock("prod/net", "kim@x1")
	w.say(val, "locks", link)
	w.S3.Delete(t, "prod/db.tflock")
	w.WaitMessage(ana, "Lock gone", link)
}
