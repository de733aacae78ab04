package consul

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/consul/api"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

const server = "consul.example.com:8500"

// corner is a prefix of its own, with a token that has the given rules.
type corner struct {
	backendtest.Rig
	tree  *Tree
	admin *api.Client
	// ahead, if set, is called before each of the backend's requests.
	ahead func(*http.Request)
}

const wholePrefix = `key_prefix "%[1]s" { policy = "write" } session_prefix "" { policy = "write" }`

func newCorner(t *testing.T, agent rig.Consul, prefix, rules string) *corner {
	c, wire := &corner{}, backendtest.NewHTTPWire(t, "http://"+agent.Address, nil)
	var err error
	c.admin, err = api.NewClient(&api.Config{Address: agent.Address, Token: rig.ConsulToken})
	rig.Must(t, err)
	policy, _, err := c.admin.ACL().PolicyCreate(&api.ACLPolicy{Name: prefix, Rules: fmt.Sprintf(rules, prefix)}, nil)
	rig.Must(t, err)
	token, _, err := c.admin.ACL().TokenCreate(&api.ACLToken{Policies: []*api.ACLLink{{ID: policy.ID}}}, nil)
	rig.Must(t, err)
	client, err := api.NewClient(&api.Config{Address: wire.URL, Token: token.SecretID, HttpClient: &http.Client{
		Transport: backendtest.Ahead(func(r *http.Request) {
			if c.ahead != nil {
				c.ahead(r)
			}
		}),
	}})
	rig.Must(t, err)
	c.tree = New(client, server, prefix)
	c.Rig = backendtest.Rig{
		Backend: c.tree, Wire: wire, OwnID: true, Outside: stateaddr.Consul(server, prefix+"0/app"),
		State: func(name, workspace string) string {
			key := prefix + "/" + name + " é?"
			if workspace != "default" {
				key += workspaceMark + workspace
			}
			c.put(t, key, []byte(backendtest.Contents))
			return stateaddr.Consul(server, key)
		},
		Lock: func(state string, info backend.Info) {
			info.ID = c.acquire(t, state)
			c.put(t, c.tree.key(state)+infoSuffix, info.Payload())
		},
		Unlock: func(state string) {
			_, err := c.admin.KV().DeleteTree(c.tree.key(state)+lockSuffix, nil)
			rig.Must(t, err)
		},
		Garble: func(state string) {
			c.acquire(t, state)
			c.put(t, c.tree.key(state)+infoSuffix, []byte("<html>"))
		},
	}
	return c
}

func (c *corner) put(t *testing.T, key string, value []byte) {
	_, err := c.admin.KV().Put(&api.KVPair{Key: key, Value: value}, nil)
	rig.Must(t, err)
}

// acquire does the first half of an engine's locking, and returns the session.
func (c *corner) acquire(t *testing.T, state string) string {
	session, _, err := c.admin.Session().Create(&api.SessionEntry{LockDelay: 1}, nil)
	rig.Must(t, err)
	rig.Eventually(t, "the lock is taken", func() bool {
		taken, _, err := c.admin.KV().Acquire(&api.KVPair{Key: c.tree.key(state) + lockSuffix, Session: session, Flags: api.LockFlagValue}, nil)
		rig.Must(t, err)
		return taken
	})
	return session
}

func TestOnARealAgent(t *testing.T) {
	agent, corners := rig.StartConsul(t), 0
	with := func(t *testing.T, rules string) *corner {
		corners++
		return newCorner(t, agent, fmt.Sprintf("team%03d", corners), rules)
	}
	usual := func(t *testing.T) *corner { return with(t, wholePrefix) }

	backendtest.Run(t, func(t *testing.T) backendtest.Rig {
		c := usual(t)
		// Values cross the wire in base64, where the suite cannot see its canary.
		c.ahead = func(r *http.Request) {
			if query := r.URL.Query(); strings.HasPrefix(r.URL.Path, "/v1/kv/") && !query.Has("keys") &&
				(query.Has("recurse") || !strings.HasPrefix(path.Base(r.URL.Path), ".lock")) {
				t.Errorf("it asked for %s", r.URL)
			}
		}
		return c.Rig
	})
	t.Run("a blocking query tells of a lock", func(t *testing.T) { backendtest.WantNotice(t, usual(t).Rig) })
	t.Run("keys that outlive their session", func(t *testing.T) { expiredSession(t, usual(t)) })
	t.Run("the transaction spares a holder who came after the last look", func(t *testing.T) { lateSuccessor(t, usual(t)) })
	t.Run("a hold's session lasts until its release", func(t *testing.T) { holdSession(t, usual(t)) })
	t.Run("the lock keys alone are enough", func(t *testing.T) {
		c := with(t, `key "%[1]s/.lock" { policy = "write" } key "%[1]s/app é?/.lock" { policy = "write" } key "%[1]s/app é?/.lockinfo" { policy = "write" }`)
		state := c.State("app", "default")
		c.Lock(state, backendtest.Info(1))
		c.WantLocked(t, state)
		backendtest.WantDenied(t, c.tree, "session write")
		backendtest.WantRelease(t, c.tree, c.Read(t, state), nil)
		c.WantLocked(t)
	})
	t.Run("a token that sees nothing is not told that nothing is locked", func(t *testing.T) {
		c := with(t, `key_prefix "elsewhere/%s" { policy = "read" }`)
		state := c.State("app", "default")
		c.Lock(state, backendtest.Info(1))
		backendtest.WantFailure(t, c.tree, state)
		backendtest.WantDenied(t, c.tree, "key read", "key write", "session write")
		backendtest.WantDenied(t, usual(t).tree)
	})
}

func expiredSession(t *testing.T, c *corner) {
	state := c.State("app", "default")
	c.Lock(state, backendtest.Info(1))
	dead := c.Read(t, state)
	_, err := c.admin.Session().Destroy(dead.Info.ID, nil)
	rig.Must(t, err)
	c.WantLocked(t)

	// The next holder is not to be taken for the dead one, whose info is still there.
	info := backendtest.Info(2)
	info.ID = c.acquire(t, state)
	between := c.Read(t, state)
	if between.Unreadable == "" || between.Info != (backend.Info{}) {
		t.Errorf("before its info is written the lock is %+v", between)
	}
	backendtest.WantRelease(t, c.tree, dead, backend.ErrChanged)
	c.put(t, c.tree.key(state)+infoSuffix, info.Payload())
	if after := c.Read(t, state); after.Info.Who != info.Who || after.Version == between.Version {
		t.Errorf("with its info the lock is %+v", after)
	}
}

func lateSuccessor(t *testing.T, c *corner) {
	state := c.State("app", "default")
	c.Lock(state, backendtest.Info(1))
	seen := c.Read(t, state)
	c.ahead = func(r *http.Request) {
		if r.URL.Path == "/v1/txn" {
			c.Unlock(state)
			c.Lock(state, backendtest.Info(2))
		}
	}
	backendtest.WantRelease(t, c.tree, seen, backend.ErrChanged)
	if lock := c.Read(t, state); lock.Info.Who != backendtest.Info(2).Who {
		t.Errorf("the successor's lock is %+v", lock)
	}
}

func holdSession(t *testing.T, c *corner) {
	state := c.State("app", "default")
	held, err := c.tree.Take(t.Context(), state, backendtest.Info(1))
	rig.Must(t, err)
	if _, err := c.tree.Take(t.Context(), state, backendtest.Info(2)); !errors.Is(err, backend.ErrLocked) {
		t.Errorf("a second hold: got %v", err)
	}
	holdSessions := func() []*api.SessionEntry {
		sessions, _, err := c.admin.Session().List(nil)
		rig.Must(t, err)
		return slices.DeleteFunc(sessions, func(s *api.SessionEntry) bool { return s.Name != holdSessionName })
	}
	if sessions := holdSessions(); len(sessions) != 1 || sessions[0].TTL != "" || len(sessions[0].Checks)+len(sessions[0].NodeChecks) > 0 {
		t.Errorf("the sessions are %+v", sessions)
	}
	backendtest.WantRelease(t, c.tree, held, nil)
	if sessions := holdSessions(); len(sessions) > 0 {
		t.Errorf("%+v is left", sessions[0])
	}
}

func TestAProxysNotFoundIsNotAFreeState(t *testing.T) {
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	client, err := api.NewClient(&api.Config{Address: proxy.URL})
	rig.Must(t, err)
	tree := New(client, server, "tf")
	backendtest.WantFailure(t, tree, stateaddr.Consul(server, "tf/app"))
	for key, want := range map[string]bool{"tf": true, "tf-env:staging": true, "tf/../vault": false, "tf//app": false, "tfx": false} {
		if tree.Covers(stateaddr.Consul(server, key)) != want {
			t.Errorf("covering %s: want %t", key, want)
		}
	}
}
