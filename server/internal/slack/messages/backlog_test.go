package messages

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/policy/ping"
	"github.com/tfwho/tfwho/store"
)

func requested(lock *pb.Lock) { lock.Request = &pb.UnlockRequest{Id: "r1", Person: "ana"} }

func TestEditsThatRemoveAButtonGoFirst(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		// A request has a message of its own. Those that are withdrawn from a live lock leave no button.
		var bare, asked []string
		for range 20 {
			bare, asked = append(bare, w.take("root@*", alive, requested)), append(asked, w.take("root@*", unknown, requested))
		}
		revived := w.take("ana@mbp", dead)
		pass(time.Minute)
		for _, lock := range bare {
			w.change(lock, func(lock *pb.Lock) { lock.Request = nil })
		}
		pass(2 * time.Minute)

		w.stop()
		for _, lock := range append(asked, bare...) {
			pass(time.Millisecond)
			w.free(lock)
		}
		w.change(revived, becomes(alive))
		before := w.Calls("chat.update")
		w.restart()
		if got := w.expect(ana, 1)[0]; strings.Contains(got.String(), "[ Unlock ]") {
			t.Errorf("a lock that is still held waits behind those that have gone: %s", got)
		}
		for w.Calls("chat.update") < before+1+len(asked) {
			pass(100 * time.Millisecond)
		}
		for _, message := range w.Messages(channel) {
			if len(message.Buttons) > 0 {
				t.Fatalf("other edits went before this one: %s", message)
			}
		}
		if pass(time.Minute); w.Calls("chat.update") != before+1+len(asked)+len(bare) {
			t.Errorf("there were %d edits", w.Calls("chat.update")-before)
		}
	})
}

func TestEditsDoNotPileUpAndTheLatestIsNotLost(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		latest := w.take("ana@mbp", dead)
		pass(time.Second)
		w.stop()
		sent, err := openOutbox(w.db)
		rig.Must(t, err)
		for i := range maxLastEdits + 100 {
			lock := w.take("root@box", dead)
			w.change(lock, func(lock *pb.Lock) { lock.End = &pb.LockEnd{} })
			message := sent.messages[0]
			message.Timestamp, message.Items = fmt.Sprint("1.", i), []ping.Item{{Lock: lock}}
			sent.messages = append(sent.messages, message)
		}
		rig.Must(t, w.db.Update(func(tx *store.Tx) error {
			for _, message := range sent.messages {
				rig.Must(t, messageTable.Put(tx, keyOf(message), message))
			}
			return nil
		}))
		w.free(latest)
		w.restart()
		if got := w.expect(ana, 1)[0]; len(got.Buttons) > 0 {
			t.Errorf("the latest lock to go keeps its button: %s", got)
		}
		if left, _ := openOutbox(w.db); len(left.messages) > maxLastEdits {
			t.Errorf("%d messages wait for an edit", len(left.messages))
		}
	})
}

func TestARestrictedChannelDelaysNoPing(t *testing.T) {
	// Whatever Slack's word for it, only that place waits.
	for code, mostTries := range map[string]int{
		"restricted_action_read_only_channel": 1, "ekm_access_denied": 1, "app_access_restricted": 1, "a_code_of_next_year": 15,
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.Restrict(channel, code)
			w.take("root@box", dead)
			pass(4 * time.Minute)
			if tries := w.Calls("chat.postMessage"); tries > mostTries {
				t.Errorf("%s: it tried %d times", code, tries)
			}
			w.take("ana@mbp", dead)
			pass(2 * time.Second)
			w.expect(ana, 1)
			w.Restrict(channel, "")
			pass(2 * time.Minute)
			w.expect(channel, 1)
		})
	}
}

func TestAnOwnerWhoseRoleHasLapsedIsOfferedTheButtonThatSaysSo(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.PutUser(slacktest.User{ID: "U0KIM", Email: "kim@example.com"})
		admin, _ := w.people.Person(auth.FirstAdmin)
		_, err := w.people.Update(auth.Caller{Person: admin}, "kim", auth.Edit{Role: new(pb.Role_ROLE_VIEWER), Email: new("kim@example.com")})
		rig.Must(t, err)
		_, err = w.people.Login(auth.Account{Issuer: "id", Subject: "1", Email: "kim@example.com", Role: pb.Role_ROLE_MEMBER}, auth.Terms{Lifetime: time.Second})
		rig.Must(t, err)
		w.restart()
		pass(time.Second)
		w.take("kim@x1", dead)
		w.WaitMessage("U0KIM", "[ Unlock ]")
	})
}
