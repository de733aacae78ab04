package gitlab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

// fixture is a mock with the group acme, where ana runs the engine.
type fixture struct {
	backendtest.Rig
	mock  *rig.GitLab
	wire  *backendtest.HTTPWire
	group *Group
}

func groupAt(t *testing.T, server, token string) *Group {
	address, err := url.Parse(server)
	rig.Must(t, err)
	group, err := New(address, token, "acme")
	rig.Must(t, err)
	return group
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	mock := rig.StartGitLab(t)
	wire := backendtest.NewHTTPWire(t, mock.URL, mock.Client().Transport)
	project, ids := mock.Project("acme/platform/infra"), map[string]string{}
	call := func(method, state, body string) {
		if code, answer := mock.Call("ana", method, strings.TrimPrefix(state, wire.URL), body); code != http.StatusOK {
			t.Errorf("%s %s: %d %s", method, state, code, answer)
		}
	}
	t.Cleanup(func() {
		if mock.BlindUnlocks() > 0 {
			t.Error("an unlock had no ID")
		}
	})
	s := fixture{mock: mock, wire: wire, group: groupAt(t, wire.URL, "tfwhod")}
	s.Rig = backendtest.Rig{
		Backend: s.group, Wire: wire, NoInfo: true, NoWorkspaces: true, Outside: "https://elsewhere.example.com" + mock.StatePath(project, "app"),
		State: func(name, _ string) string {
			state := wire.URL + mock.StatePath(project, name+" é.v2")
			call(http.MethodPost, state, backendtest.Contents)
			return state
		},
		Lock: func(state string, info backend.Info) {
			ids[state] = info.ID
			call(http.MethodPost, state+"/lock", string(info.Payload()))
		},
		Unlock: func(state string) { call(http.MethodDelete, state+"/lock?ID="+ids[state], "") },
		// The last lock is on the second page of states of a project on the second page.
		Crowd: func() {
			for i := range 51 {
				project = mock.Project(fmt.Sprint("acme/m", i))
			}
			for i := range 101 {
				call(http.MethodPost, mock.StatePath(project, fmt.Sprint("m", i)), backendtest.Contents)
			}
		},
	}
	return s
}

func TestConformanceOnTheMock(t *testing.T) {
	t.Parallel()
	backendtest.Run(t, func(t *testing.T) backendtest.Rig { return newFixture(t).Rig })
}

// locked returns a state that ana has locked, and its lock.
func (s fixture) locked(t *testing.T) (string, backend.Lock) {
	state := s.State("app", "default")
	s.Lock(state, backendtest.Info(1))
	return state, s.Read(t, state)
}

// ahead has change happen just before the next call with this method on a lock.
func (s fixture) ahead(method string, change func()) {
	s.mock.Before(func(r *http.Request) {
		if r.Method == method && strings.HasSuffix(r.URL.Path, "/lock") {
			s.mock.Before(nil)
			change()
		}
	})
}

func TestWatchingNeverTriesALock(t *testing.T) {
	s := newFixture(t)
	state, lock := s.locked(t)
	s.WantLocked(t, state)
	requests := slices.DeleteFunc(s.wire.TakeRequests(), func(request string) bool { return strings.HasSuffix(request, "/state_protection_rules") })
	if requests = slices.Compact(requests); lock.Info.Who != "ana" || !slices.Equal(requests, []string{"POST /api/graphql"}) {
		t.Errorf("read %+v with %q", lock, requests)
	}
}

func TestAProbeThatTakesTheLockGivesItBack(t *testing.T) {
	s := newFixture(t)
	state, seen := s.locked(t)
	s.ahead(http.MethodPost, func() { s.Unlock(state) })
	backendtest.WantRelease(t, s.group, seen, backend.ErrGone)
	s.WantLocked(t)
}

func TestAProbeWhoseAnswerIsLostIsUndoneToo(t *testing.T) {
	s := newFixture(t)
	state, seen := s.locked(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	s.mock.Before(func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/lock") {
			s.mock.Before(nil)
			s.Unlock(state)
			probe, _ := io.ReadAll(r.Body)
			s.mock.Call("tfwhod", http.MethodPost, r.URL.EscapedPath(), string(probe))
			hangUp()
			<-r.Context().Done()
		}
	})
	if err := s.group.Release(ctx, seen); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s.WantLocked(t)
}

func TestASuccessorIsSparedAtEveryStep(t *testing.T) {
	for _, step := range []string{http.MethodPost, http.MethodDelete} {
		t.Run(step, func(t *testing.T) {
			s := newFixture(t)
			state, seen := s.locked(t)
			s.ahead(step, func() {
				s.Unlock(state)
				s.Lock(state, backendtest.Info(2))
			})
			backendtest.WantRelease(t, s.group, seen, backend.ErrChanged)
			s.Unlock(state)
		})
	}
}

func TestASuccessorInTheSameSecondIsSpared(t *testing.T) {
	s := newFixture(t)
	state := s.State("app", "default")
	// At the start of a second, both locks would fit in it but for the read's wait.
	time.Sleep(time.Until(time.Now().Truncate(tick).Add(tick)))
	s.Lock(state, backendtest.Info(1))
	seen := s.Read(t, state)
	s.Unlock(state)
	s.Lock(state, backendtest.Info(2))
	backendtest.WantRelease(t, s.group, seen, backend.ErrChanged)
}

func TestAWeakTokenIsNotToldThatNothingIsLocked(t *testing.T) {
	s := newFixture(t)
	state, seen := s.locked(t)
	for _, token := range []string{"reporter", "expired"} {
		backendtest.WantFailure(t, groupAt(t, s.wire.URL, token), state)
	}
	backendtest.WantDenied(t, s.group)
	watcher := groupAt(t, s.wire.URL, "developer")
	backendtest.WantDenied(t, watcher, "the Maintainer role")
	if err := watcher.Release(t.Context(), seen); err == nil || !strings.Contains(err.Error(), "403") || strings.Contains(err.Error(), "may be left") {
		t.Errorf("releasing as a Developer: got %v", err)
	}
}

func TestAnErrorWithStatus200IsAnError(t *testing.T) {
	for _, answer := range []string{
		`{"data":{"currentUser":{},"group":{"projects":{"nodes":[]}}},"errors":[{"message":"Timeout"}]}`, "<html>Sign in</html>",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		backendtest.WantFailure(t, groupAt(t, server.URL, "tfwhod"), server.URL+"/api/v4/projects/1/terraform/state/app")
		server.Close()
	}
}

func TestAProjectOutsideTheGroupIsLeftAlone(t *testing.T) {
	s := newFixture(t)
	project := s.mock.Project("acme-rival/infra")
	locked, free := s.wire.URL+s.mock.StatePath(project, "locked"), s.wire.URL+s.mock.StatePath(project, "free")
	s.Lock(locked, backendtest.Info(1))
	backendtest.WantRelease(t, s.group, backend.Lock{State: locked, Version: versionAt(time.Now())}, backend.ErrGone)
	if _, err := s.group.Take(t.Context(), free, backendtest.Info(2)); !errors.Is(err, errOutside) {
		t.Errorf("holding: got %v", err)
	}
	s.WantLocked(t)
	if s.group.Covers(locked) || s.group.Covers(s.wire.URL+"/api/v4/projects/acme%2Fplatform%2Finfra/terraform/state/app") {
		t.Error("it covers a state that it would never list")
	}
	s.Unlock(locked)
}

func TestTheTokenFollowsNoRedirect(t *testing.T) {
	s := newFixture(t)
	server := httptest.NewServer(http.RedirectHandler(s.wire.URL+"/api/graphql", http.StatusTemporaryRedirect))
	defer server.Close()
	backendtest.WantFailure(t, groupAt(t, server.URL, "tfwhod"), server.URL+"/api/v4/projects/1/terraform/state/app")
	if requests := s.wire.TakeRequests(); len(requests) > 0 {
		t.Errorf("the other host got %q", requests)
	}
}
