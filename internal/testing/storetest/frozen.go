package storetest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/store"
)

const fileName = "tfwho.db"

// WantWhole checks that table's records, in each store of e2e/formats, lose
// nothing by being read and written again, and that there are some.
func WantWhole[T any](t *testing.T, table store.Table[T]) {
	t.Helper()
	checked := 0
	for _, frozen := range rig.Frozen(t) {
		dir := t.TempDir()
		rig.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(frozen, "data"))))
		db, err := store.Open(dir)
		rig.Must(t, err)
		rig.Must(t, db.Close())
		before := everyRecord(t, dir)
		checked += rewrite(t, dir, table)
		for at, after := range everyRecord(t, dir) {
			if !bytes.Equal(before[at], after) && json.Valid(after) && !covers(decode(after), decode(before[at])) {
				t.Errorf("%s: %v was\n%s\nand came back as\n%s", frozen, at, before[at], after)
			}
		}
	}
	if checked == 0 {
		t.Errorf("no frozen store has a record of %T", table)
	}
}

func rewrite[T any](t *testing.T, dir string, table store.Table[T]) (count int) {
	db, err := store.Open(dir)
	rig.Must(t, err)
	defer db.Close()
	rig.Must(t, db.Update(func(tx *store.Tx) error {
		records, err := table.All(tx)
		for key, record := range records {
			if message, ok := any(record).(proto.Message); ok && hasUnknownFields(message) {
				t.Errorf("%q has a field that %T lacks", key, record)
			}
			rig.Must(t, table.Put(tx, key, record))
		}
		count = len(records)
		return err
	}))
	return count
}

func hasUnknownFields(message proto.Message) bool {
	encoded, _ := proto.Marshal(message)
	known := message.ProtoReflect().New().Interface()
	return proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(encoded, known) != nil || !proto.Equal(known, message)
}

type place struct{ table, key string }

func everyRecord(t *testing.T, dir string) map[place][]byte {
	db, err := bolt.Open(filepath.Join(dir, fileName), 0o600, &bolt.Options{ReadOnly: true})
	rig.Must(t, err)
	defer db.Close()
	records := map[place][]byte{}
	rig.Must(t, db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(table []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(key, record []byte) error {
				records[place{string(table), string(key)}] = bytes.Clone(record)
				return nil
			})
		})
	}))
	return records
}

func decode(text []byte) (value any) {
	_ = json.Unmarshal(text, &value) // What is not JSON covers nothing.
	return value
}

// covers reports whether the JSON value now has everything that then had.
func covers(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if !covers(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := now.([]any)
		for i, value := range then {
			if i >= len(items) || !covers(items[i], value) {
				return false
			}
		}
		return true
	default:
		return now == then
	}
}
