package messages

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/testing/slacktest"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	alive   = pb.Verdict_VERDICT_ALIVE
	dead    = pb.Verdict_VERDICT_DEAD
	unknown = pb.Verdict_VERDICT_UNKNOWN
)

func TestOneLockFromPromptToFree(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		lock := w.take("ana@mbp", alive, blocking, func(lock *pb.Lock) {
			lock.IdleTime, lock.Run = timestamppb.Now(), &pb.Run{Person: "ana"}
		})
		pass(119 * time.Second)
		w.expect(ana, 0)
		pass(2 * time.Second)
		w.WaitMessage(ana, "waits at a prompt", "Waiting: raj", "[ Stop my run ]", "[ Still working ]")

		pass(9 * time.Minute)
		w.expect(channel, 0)
		pass(time.Minute + 2*time.Second)
		if got := w.expect(channel, 1)[0]; !slices.Equal(got.Mentions, []string{ana}) || got.Edits > 0 {
			t.Errorf("the channel's message mentions %v and has had %d edits", got.Mentions, got.Edits)
		}

		w.change(lock, becomes(dead))
		pass(2 * time.Second)
		if got := w.expect(ana, 2); got[1].Thread != got[0].Timestamp || !slices.Equal(got[0].ActionIDs(), []string{"unlock"}) {
			t.Errorf("a death should rewrite the message and remind in its thread: %q", got)
		}
		w.restart()
		pass(3 * time.Hour)
		w.expect(ana, 2)

		w.free(lock)
		pass(3 * time.Second)
		for _, place := range []string{ana, channel} {
			if got := w.WaitMessage(place, "Lock gone"); len(got.Buttons) > 0 {
				t.Errorf("%s still has %v", place, got.ActionIDs())
			}
		}
		w.WaitMessage(raj, "free now")
		w.restart()
		pass(2 * time.Hour)
		w.expect(raj, 1)
		if left, _ := openOutbox(w.db); len(left.messages) > 0 {
			t.Errorf("still recorded: %+v", left.messages)
		}
	})
}

func TestAMessageFollowsItsLockBackToWorkAndToItsEnd(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		lock := w.take("ana@mbp", pb.Verdict_VERDICT_SILENT, blocking)
		w.WaitMessage(ana, "gone silent")
		w.change(lock, func(lock *pb.Lock) { becomes(alive)(lock); lock.Run = &pb.Run{} })
		w.WaitMessage(ana, "is at work")
		pass(time.Minute)
		w.free(lock)
		w.WaitMessage(ana, "Lock gone")
		w.expect(ana, 1)
	})
}

func TestALockInTransitionIsLeftAlone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		lock := w.take("ana@mbp", dead)
		pass(0)
		w.change(lock, becomes(unknown), func(lock *pb.Lock) { lock.AwaitingRead = true })
		w.take("raj@x1", unknown, blocking, func(lock *pb.Lock) { lock.AwaitingRead = true })
		pass(time.Minute)
		if got := w.expect(ana, 1)[0]; got.Edits > 0 {
			t.Errorf("it was rewritten to: %s", got)
		}
		w.expect(raj, 0)
	})
}

func TestAnOutageAndARestartLoseNothingButTheObsolete(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.SetDown(true)
		gone := w.take("ana@mbp", dead, blocking)
		w.take("root@box", dead)
		pass(5 * time.Minute)
		w.free(gone)
		w.restart()
		pass(5 * time.Minute)
		if calls := w.Calls("chat.postMessage"); calls > 40 {
			t.Errorf("it tried %d times in ten minutes", calls)
		}
		w.SetDown(false)
		pass(40 * time.Second)
		w.expect(ana, 0)
		w.expect(raj, 1)
		w.expect(channel, 1)
		w.WaitMessage(channel, "root@box", "[ Unlock ]", "[ That's me ]")
	})
}

func TestASecondPostToOnePlaceWaitsOnlyForSlacksLimit(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		lock := w.take("ana@mbp", dead)
		pass(700 * time.Millisecond)
		w.free(lock)
		w.take("ana@mbp", dead)
		w.take("raj@x1", dead)
		pass(postGap - 701*time.Millisecond)
		w.expect(raj, 1)
		w.expect(ana, 1)
		pass(251 * time.Millisecond)
		w.expect(ana, 2)
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.FailNext("chat.postMessage", slacktest.Failure{RetryAfter: 90 * time.Second})
		w.take("ana@mbp", dead)
		w.take("raj@x1", dead)
		pass(89 * time.Second)
		w.expect(ana, 0)
		pass(6 * time.Second)
		w.expect(ana, 1)
		w.expect(raj, 1)
	})
}

func TestAPlaceThatRefusesHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.PutUser(slacktest.User{ID: ana, Deleted: true})
		w.PutChannel(channel, false)
		w.take("ana@mbp", dead)
		w.take("raj@x1", dead)
		pass(3 * time.Second)
		w.expect(raj, 1)
		w.PutChannel(channel, true)
		pass(6 * time.Minute)
		w.expect(channel, 1)
		w.WaitMessage(channel, "ana@mbp")
	})
}

func TestADeletedMessageIsNotPostedAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		lock := w.take("ana@mbp", dead)
		pass(0)
		w.FailNext("chat.update", slacktest.Failure{Code: "message_not_found"})
		w.change(lock, blocking)
		pass(2 * time.Hour)
		w.expect(ana, 1)
		if calls := w.Calls("chat.update"); calls != 1 {
			t.Errorf("it tried %d edits", calls)
		}
	})
}

func TestOldLocksMakeOneDigest(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		for _, who := range []string{"ana@mbp", "raj@x1", "root@box"} {
			w.take(who, unknown, func(lock *pb.Lock) {
				lock.Preexisting, lock.TakeTime = true, timestamppb.New(time.Now().AddDate(0, -1, 0))
			})
			pass(time.Minute)
		}
		pass(2 * time.Hour)
		w.expect(channel, 1)
		w.expect(ana, 0)
		w.WaitMessage(channel, "found 3 locks", "[ Request unlock ]")
	})
}

func TestALostLockIsAnAlertAndNotGoodNews(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		lock := w.take("ana@mbp", alive, blocking)
		w.free(lock)
		pass(2 * time.Second)
		w.end(lock, pb.EventKind_EVENT_KIND_LOCK_LOST, &pb.LockEnd{Lost: true})
		pass(time.Minute)
		w.WaitMessage(ana, "vanished under a live run")
		w.expect(channel, 1)
		w.expect(raj, 0)
	})
}

func TestAStateThatWasLockedAgainIsNotCalledFreeLater(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		lock := w.take("ana@mbp", alive, blocking)
		w.free(lock)
		pass(time.Second)
		w.log(pb.EventKind_EVENT_KIND_LOCK_TAKEN, lock)
		pass(time.Minute)
		w.restart()
		pass(time.Minute)
		w.expect(raj, 0)
	})
}

// In the next two, the stand-in fails the test for any call past Slack's limits.

func TestFiveHundredLocksOfOnePersonMakeOneMessage(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		for range 500 {
			w.take("ana@mbp", dead)
			pass(20 * time.Millisecond)
		}
		pass(time.Minute)
		w.WaitMessage(ana, "500 still held")
		for _, lock := range w.Held() {
			w.free(lock.GetName())
			pass(50 * time.Millisecond)
		}
		w.WaitMessage(ana, "All 500 locks are gone")
		w.expect(ana, 1)
	})
}

func TestFiveHundredPeopleAreToldWithinSlacksLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws 500 messages in each of about a thousand rounds, which takes the race detector minutes")
	}
	inWorld(t, func(_ *testing.T, w *world) {
		for i := range 500 {
			w.PutUser(slacktest.User{ID: fmt.Sprint("U", i), Handle: fmt.Sprint("kim", i)})
		}
		w.restart()
		for i := range 500 {
			w.take(fmt.Sprintf("kim%d@x1", i), dead)
		}
		pass(130 * time.Second)
		const freed = 120
		for i, lock := range w.Held() {
			w.expect(fmt.Sprint("U", i), 1)
			if i < freed {
				w.free(lock.GetName())
			}
		}
		pass(3 * time.Minute)
		for i := range freed {
			if got := w.expect(fmt.Sprint("U", i), 1)[0]; len(got.Buttons) > 0 {
				w.t.Fatalf("not rewritten: %s", got)
			}
		}
	})
}
