package messages

import (
	"maps"
	"slices"

	"github.com/tfwho/tfwho/server/internal/policy/ping"
	"github.com/tfwho/tfwho/store"
)

var messageTable = store.JSONTable[ping.Message]("slack-messages")

// outbox is the record of the messages that were sent and may still change.
// Memory is updated even when the store fails, so that a full disk does not
// make every round send them again.
type outbox struct {
	store *store.Store
	// messages come longest unchanged first, which is the order that edits take.
	messages []ping.Message
}

func keyOf(message ping.Message) string { return message.Timestamp + " " + message.Channel }

func openOutbox(db *store.Store) (*outbox, error) {
	o := &outbox{store: db}
	return o, db.View(func(tx *store.Tx) error {
		stored, err := messageTable.All(tx)
		for _, key := range slices.Sorted(maps.Keys(stored)) {
			o.messages = append(o.messages, stored[key])
		}
		return err
	})
}

func (o *outbox) record(message ping.Message) error {
	o.drop(message)
	o.messages = append(o.messages, message)
	return o.store.Update(func(tx *store.Tx) error { return messageTable.Put(tx, keyOf(message), message) })
}

func (o *outbox) forget(messages []ping.Message) error {
	if len(messages) == 0 {
		return nil
	}
	for _, message := range messages {
		o.drop(message)
	}
	return o.store.Update(func(tx *store.Tx) error {
		for _, message := range messages {
			if err := messageTable.Delete(tx, keyOf(message)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *outbox) drop(message ping.Message) {
	o.messages = slices.DeleteFunc(o.messages, func(old ping.Message) bool {
		return old.Timestamp == message.Timestamp && old.Channel == message.Channel
	})
}
