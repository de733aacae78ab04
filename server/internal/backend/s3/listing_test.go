package s3

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

const (
	appLock  = "team/app.tfstate.tflock"
	appState = "s3://" + rig.Bucket + "/team/app.tfstate"
)

func watching(endpoint string) *Bucket {
	return New(settingsFor(endpoint), Location{Bucket: rig.Bucket, Prefix: "team"})
}

func refuse(w http.ResponseWriter, status int, code string) {
	http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
}

func TestWhatAPrefixFindsAndCosts(t *testing.T) {
	server := rig.MemoryS3(t)
	keys := []string{"env:/prod/other/app", "env:/prod/team/app", "spaces/prod/team/app", "team/app", "team/spaces/prod/team/app", "team2/app"}
	for _, key := range append(keys, "team/.tfwho-probe-LEFT") {
		server.Put(t, key+lockSuffix, backendtest.Info(1).Payload())
	}
	for _, test := range []struct {
		prefix, workspaces string
		calls              int
		want               []int
	}{
		{"", "", 1, []int{0, 1, 2, 3, 4, 5}},
		{"team", "", 2, []int{1, 3, 4}},
		{"team/app", "", 2, []int{1, 3}},
		{"team", "spaces/", 2, []int{2, 3, 4}},
		{"team", "team/spaces", 1, []int{3, 4}},
		{"env:/prod", "", 1, []int{0, 1}},
	} {
		wire := backendtest.NewHTTPWire(t, server.URL, nil)
		listed, err := New(settingsFor(wire.URL), Location{Bucket: rig.Bucket, Prefix: test.prefix, WorkspacePrefix: test.workspaces}).List(t.Context())
		var want []string
		for _, i := range test.want {
			want = append(want, stateaddr.S3(rig.Bucket, keys[i]))
		}
		if got, calls := slices.Sorted(maps.Keys(listed)), wire.TakeRequests(); err != nil || !slices.Equal(got, want) || len(calls) != test.calls {
			t.Errorf("%+v: listed %v, %v with %v", test, got, err, calls)
		}
	}
}

func TestAnEmptyPageIsNotTheLast(t *testing.T) {
	server := rig.MemoryS3(t)
	server.Put(t, appLock, backendtest.Info(1).Payload())
	bucket := watching(backendtest.Meddle(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch query := r.URL.Query(); {
		case !query.Has("list-type"):
			refuse(w, http.StatusForbidden, "AccessDenied")
		case !query.Has("continuation-token"):
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>more</NextContinuationToken></ListBucketResult>")
		default:
			query.Del("continuation-token")
			r.URL.RawQuery = query.Encode()
			next.ServeHTTP(w, r)
		}
	}))
	listed, err := bucket.List(t.Context())
	if lock := backendtest.MustRead(t, bucket, appState); err != nil || listed[appState] != lock.Version || !strings.Contains(lock.Unreadable, "AccessDenied") {
		t.Errorf("listed %v, %v; read %+v", listed, err, lock)
	}
}

func TestABucketInAnotherRegionIsFollowed(t *testing.T) {
	server := rig.MemoryS3(t)
	server.Put(t, appLock, backendtest.Info(1).Payload())
	for status, code := range map[int]string{http.StatusMovedPermanently: "PermanentRedirect", http.StatusBadRequest: "AuthorizationHeaderMalformed"} {
		var misses atomic.Int32
		endpoint := backendtest.Meddle(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
				next.ServeHTTP(w, r)
				return
			}
			misses.Add(1)
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			refuse(w, status, code)
		})
		bucket := watching(endpoint)
		if listed, err := bucket.List(t.Context()); err != nil || len(listed) != 1 || misses.Load() != 1 {
			t.Errorf("%s: listed %v, %v after %d misses", code, listed, err, misses.Load())
		}
		if lock := backendtest.MustRead(t, watching(endpoint), appState); lock.Info.ID != backendtest.Info(1).ID {
			t.Errorf("%s: a read before any listing gave %+v", code, lock)
		}
	}
}

// This happens with kms:GenerateDataKey and no kms:Decrypt. The hold must still expire.
func TestAHoldThatCannotBeReadBackIsStillReleased(t *testing.T) {
	bucket := watching(backendtest.Meddle(t, rig.MemoryS3(t).URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && !r.URL.Query().Has("list-type") {
			refuse(w, http.StatusForbidden, "AccessDenied")
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	held, err := bucket.Take(t.Context(), appState, backendtest.Info(1))
	rig.Must(t, err)
	rig.Must(t, bucket.Release(t.Context(), held))
	backendtest.Rig{Backend: bucket}.WantLocked(t)
}

func TestAMissingBucketIsNotAFreeState(t *testing.T) {
	backendtest.WantFailure(t, New(settingsFor(rig.MemoryS3(t).URL), Location{Bucket: "absent"}), "s3://absent/app.tfstate")
}

func TestEachMissingPermissionIsNamed(t *testing.T) {
	server := rig.MemoryS3(t)
	server.Put(t, appLock, backendtest.Info(1).Payload())
	for method, want := range map[string][]string{
		"none":            nil,
		http.MethodGet:    {"s3:GetObject"},
		http.MethodPut:    {"s3:PutObject", "conditional requests"},
		http.MethodDelete: {"s3:DeleteObject", "conditional requests"},
	} {
		bucket := watching(backendtest.Meddle(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == method && !r.URL.Query().Has("list-type") {
				refuse(w, http.StatusForbidden, "AccessDenied")
			} else {
				next.ServeHTTP(w, r)
			}
		}))
		backendtest.WantDenied(t, bucket, want...)
	}
	backendtest.MustRead(t, watching(server.URL), appState)
}
