package s3

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/awscall"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

func TestADirectoryBucketIsWatchedUnderAnyPrefix(t *testing.T) {
	server := rig.MemoryS3(t)
	endpoint := server.AsDirectoryBucket(t, rig.ReadWriteSession)
	keys := []string{"team/app", "env:/prod/team/app"}
	for _, prefix := range []string{"", "team", "team/app"} {
		var states []string
		for _, key := range keys {
			server.Put(t, key+lockSuffix, backendtest.Info(1).Payload())
			states = append(states, stateaddr.S3(rig.DirectoryBucket, key))
		}
		bucket := New(settingsFor(endpoint), Location{Bucket: rig.DirectoryBucket, Prefix: prefix})
		backendtest.Rig{Backend: bucket}.WantLocked(t, states...)
		if _, err := bucket.readFromListing(t.Context(), states[0]); err != nil {
			t.Errorf("a lock that cannot be fetched is not found: %v", err)
		}
		rig.Must(t, bucket.Release(t.Context(), backendtest.MustRead(t, bucket, states[0])))
		if _, err := bucket.Read(t.Context(), states[0]); !errors.Is(err, backend.ErrGone) {
			t.Errorf("after the release: %v", err)
		}
	}
}

func TestADirectoryBucketNeedsASession(t *testing.T) {
	const write = createSession + " in ReadWrite mode"
	var bucket *Bucket
	for session, want := range map[rig.Session][]string{rig.ReadWriteSession: nil, rig.ReadOnlySession: {write}, rig.NoSession: {createSession, write}} {
		bucket = New(settingsFor(rig.MemoryS3(t).AsDirectoryBucket(t, session)), Location{Bucket: rig.DirectoryBucket})
		backendtest.WantDenied(t, bucket, want...)
	}
	policy, err := json.Marshal(awscall.PolicyFor(bucket.Grants()).Statement)
	const allow = `{"Effect":"Allow","Action":["s3express:CreateSession"],"Resource":["arn:aws:s3express:us-east-1:*:bucket/` + rig.DirectoryBucket + `"]`
	want := strings.Join([]string{"[", allow, `,"Condition":{"StringEquals":{"s3express:SessionMode":"ReadOnly"}}},`, allow, "}]"}, "")
	if err != nil || string(policy) != want {
		t.Errorf("got %s, %v", policy, err)
	}
}
