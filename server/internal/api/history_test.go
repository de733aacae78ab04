package api

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/storetest"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

func TestASearchForAStateFindsNoOtherState(t *testing.T) {
	db := storetest.Open(t)
	for _, event := range []*pb.Event{
		{State: "s3://b/app", Reason: "crashed"},
		{State: "s3://b/app2", Reason: "blocks s3://b/app too"},
		{State: "s3://b/app/blue", Reason: "see https://ci.example.com/jobs/7"},
		{State: "s3://b/App", LockId: "s3://b/app2"},
	} {
		event.Kind, event.Time = pb.EventKind_EVENT_KIND_RELEASED, timestamppb.Now()
		rig.Must(t, db.Update(func(tx *store.Tx) error { return tx.Append(event) }))
	}
	for query, want := range map[string]string{
		"s3://b/app":                    "app",
		"CRASHED s3://b/app":            "app",
		"s3://b/app blocks":             "",
		"s3://b/app2":                   "app2",
		"s3://b/ap":                     "",
		"s3://b/app/":                   "app/blue",
		"s3://b":                        "App app/blue app2 app",
		"app":                           "App app/blue app2 app",
		"https://ci.example.com/jobs/7": "app/blue",
	} {
		page, err := historyService{store: db}.ListEvents(t.Context(), &pb.ListEventsRequest{Query: query})
		rig.Must(t, err)
		var states []string
		for _, event := range page.GetEvents() {
			states = append(states, strings.TrimPrefix(event.GetState(), "s3://b/"))
		}
		if got := strings.Join(states, " "); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
}
