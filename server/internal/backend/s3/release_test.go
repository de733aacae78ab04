package s3

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

func writesLock(r *http.Request) bool {
	return r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, appLock)
}

func release(t *testing.T, server rig.S3, meddle func(http.ResponseWriter, *http.Request, http.Handler)) error {
	t.Helper()
	server.Put(t, appLock, backendtest.Info(1).Payload())
	bucket := watching(backendtest.Meddle(t, server.URL, meddle))
	return bucket.Release(t.Context(), backendtest.MustRead(t, bucket, appState))
}

func wantHolder(t *testing.T, server rig.S3, n int) {
	t.Helper()
	if stored, _ := server.Get(t, appLock); !slices.Equal(stored, backendtest.Info(n).Payload()) {
		t.Errorf("the lock is now %s, want that of run %d", stored, n)
	}
}

func TestARunThatLocksAtTheLastInstantIsSpared(t *testing.T) {
	for name, start := range map[string]func(rig.T) rig.S3{"conditional delete": rig.MemoryS3, "swap": rig.LaxS3, "moto": rig.Moto} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			var once sync.Once
			err := release(t, server, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if writesLock(r) {
					once.Do(func() { server.Put(t, appLock, backendtest.Info(2).Payload()) })
				}
				next.ServeHTTP(w, r)
			})
			if !errors.Is(err, backend.ErrChanged) {
				t.Errorf("got %v, want ErrChanged", err)
			}
			wantHolder(t, server, 2)
			if listing, _ := server.Get(t, ""); strings.Contains(string(listing), "probe") {
				t.Errorf("a scratch object is left: %s", listing)
			}
		})
	}
}

func TestAStoreWithNoConditionsReleasesNothing(t *testing.T) {
	server := rig.LaxS3(t)
	err := release(t, server, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Del("If-Match")
		next.ServeHTTP(w, r)
	})
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, want ErrUnsupported", err)
	}
	wantHolder(t, server, 1)
}

func TestAStoreThatRefusesIfMatchOnDeleteIsSwapped(t *testing.T) {
	server := rig.LaxS3(t)
	err := release(t, server, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete && r.Header.Get("If-Match") != "" {
			refuse(w, http.StatusNotImplemented, "NotImplemented")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	if _, found := server.Get(t, appLock); err != nil || found {
		t.Errorf("got %v; still locked: %t", err, found)
	}
}

func TestLostAnswersDuringASwap(t *testing.T) {
	server := rig.LaxS3(t)
	lost := map[string]*sync.Once{http.MethodPut: {}, http.MethodDelete: {}}
	err := release(t, server, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answered := false
		if writesLock(r) {
			lost[r.Method].Do(func() {
				next.ServeHTTP(httptest.NewRecorder(), r)
				if answered = true; r.Method == http.MethodDelete {
					server.Put(t, appLock, backendtest.Info(2).Payload())
				}
				refuse(w, http.StatusServiceUnavailable, "SlowDown")
			})
		}
		if !answered {
			next.ServeHTTP(w, r)
		}
	})
	if err == nil || errors.Is(err, backend.ErrChanged) {
		t.Errorf("got %v, want the store's failure", err)
	}
	wantHolder(t, server, 2)
}

// SeaweedFS answers 412, not 404, when the object is gone.
func TestAPreconditionFailureOnAMissingLockIsGone(t *testing.T) {
	server := rig.MemoryS3(t)
	err := release(t, server, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if writesLock(r) {
			server.Delete(t, appLock)
			refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	if !errors.Is(err, backend.ErrGone) {
		t.Errorf("got %v, want ErrGone", err)
	}
}

func TestOnAWSAReleaseWritesNothing(t *testing.T) {
	server := rig.MemoryS3(t)
	server.Put(t, appLock, backendtest.Info(1).Payload())
	wire := backendtest.NewHTTPWire(t, server.URL, nil)
	bucket := watching(wire.URL)
	bucket.onAWS = true
	rig.Must(t, bucket.Release(t.Context(), backendtest.MustRead(t, bucket, appState)))
	if calls := wire.TakeRequests(); len(calls) != 3 || !strings.HasPrefix(calls[2], "DELETE /tfstate/"+appLock) {
		t.Errorf("calls: %v", calls)
	}
}
