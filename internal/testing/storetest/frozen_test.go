package storetest

import (
	"testing"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

func TestFrozenEventsAreReadWhole(t *testing.T) {
	auditLog := store.ProtoTable[pb.Event]("events")
	WantWhole(t, auditLog)
}

func TestALostFieldIsNoticedAndAnAddedOneIsNot(t *testing.T) {
	then := decode([]byte(`{"locks": [{"name": "a"}]}`))
	for now, want := range map[string]bool{`{"locks": [{"name": "a", "more": 1}]}`: true, `{"locks": [{"title": "a"}]}`: false, `{"locks": []}`: false} {
		if covers(decode([]byte(now)), then) != want {
			t.Errorf("%s: want %v", now, want)
		}
	}
}
