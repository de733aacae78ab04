package kubernetes

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

// corner is a namespace of its own, which the backend may use as the manual says.
type corner struct {
	backendtest.Rig
	// patch changes a state's Lease as an admin.
	patch func(state, mergePatch string)
	// ahead, if set, is called before each of the backend's requests.
	ahead func(*http.Request)
}

func newCorner(t *testing.T, cluster *rig.Kubernetes, name string, verbs ...string) *corner {
	cluster.Namespace(t, name, verbs...)
	c, wire := &corner{}, backendtest.NewHTTPWire(t, cluster.URL, cluster.Transport)
	watched, err := New(&rest.Config{Host: wire.URL, BearerToken: rig.KubernetesDaemon, Transport: backendtest.Ahead(func(r *http.Request) {
		if c.ahead != nil {
			c.ahead(r)
		}
	})}, "api.example.com", name)
	rig.Must(t, err)
	admin, err := New(&rest.Config{Host: cluster.URL, BearerToken: rig.KubernetesAdmin, Transport: cluster.Transport}, "api.example.com", name)
	rig.Must(t, err)
	c.patch = func(state, patch string) {
		rig.Must(t, admin.leases(admin.client.Patch(types.MergePatchType)).Name(admin.leaseName(state)).Body([]byte(patch)).Do(t.Context()).Error())
	}
	hold := func(state, holder, annotation string) {
		c.patch(state, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}},"spec":{"holderIdentity":%s}}`, infoAnnotation, annotation, holder))
	}
	freeLease := func(secret string) {
		cluster.Create(t, "/apis/coordination.k8s.io/v1/namespaces/"+name+"/leases", `{"metadata":{"name":"lock-`+secret+`","labels":{"tfstate":"true"}}}`)
	}
	c.Rig = backendtest.Rig{
		Backend: watched, Wire: wire, Outside: stateaddr.Kubernetes("api.example.com", name+"0", "tfstate-default-app"),
		State: func(suffix, workspace string) string {
			secret := "tfstate-" + workspace + "-" + suffix
			freeLease(secret)
			cluster.Create(t, "/api/v1/namespaces/"+name+"/secrets",
				`{"metadata":{"name":"`+secret+`","annotations":{"canary":"`+backendtest.Contents+`"}}}`)
			return stateaddr.Kubernetes("api.example.com", name, secret)
		},
		Lock:   func(state string, info backend.Info) { hold(state, `"`+info.ID+`"`, fmt.Sprintf("%q", info.Payload())) },
		Unlock: func(state string) { hold(state, "null", "null") },
		Garble: func(state string) { hold(state, `"someone"`, `"<html>"`) },
		Crowd: func() {
			for i := range 501 {
				freeLease(fmt.Sprint("tfstate-default-m", i))
			}
		},
	}
	return c
}

func TestOnARealAPIServer(t *testing.T) {
	cluster, corners := rig.StartKubernetes(t), 0
	with := func(t *testing.T, verbs ...string) *corner {
		corners++
		return newCorner(t, cluster, fmt.Sprint("team", corners), verbs...)
	}
	usual := func(t *testing.T) *corner { return with(t, "list", "watch", "patch", "create") }

	backendtest.Run(t, func(t *testing.T) backendtest.Rig { return usual(t).Rig })
	t.Run("a watch tells of a lock", func(t *testing.T) { backendtest.WantNotice(t, usual(t).Rig) })
	t.Run("the patch spares a holder who came after the last look", func(t *testing.T) { lateSuccessor(t, usual(t)) })
	t.Run("a hold spares a holder who came after the last look", func(t *testing.T) { lateRival(t, usual(t)) })
	t.Run("a holder that its info does not describe", func(t *testing.T) { oddHolders(t, usual(t)) })
	t.Run("missing verbs are named", func(t *testing.T) {
		backendtest.WantDenied(t, usual(t).Backend.(*Namespace))
		backendtest.WantDenied(t, with(t, "list").Backend.(*Namespace), "watch leases", "patch leases", "create leases")
		none := with(t)
		backendtest.WantFailure(t, none.Backend, none.State("app", "default"))
	})
	// This comes last, since it gives the daemon a right in every namespace.
	t.Run("a namespace that does not exist is not empty", func(t *testing.T) { misspelt(t, cluster) })
}

func misspelt(t *testing.T, cluster *rig.Kubernetes) {
	list := func(user, namespace string) error {
		watched, err := New(&rest.Config{Host: cluster.URL, BearerToken: user, Transport: cluster.Transport}, "api", namespace)
		rig.Must(t, err)
		_, err = watched.List(t.Context())
		return err
	}
	cluster.Namespace(t, "empty", "list")
	rig.Must(t, errors.Join(list(rig.KubernetesAdmin, "empty"), list(rig.KubernetesDaemon, "empty")))
	if err := list(rig.KubernetesAdmin, "empti"); err == nil || !strings.Contains(err.Error(), "no namespace empti") {
		t.Errorf("an admin got %v", err)
	}
	const rbac = "/apis/rbac.authorization.k8s.io/v1/"
	cluster.Create(t, rbac+"clusterroles", `{"metadata":{"name":"leases"},"rules":[{"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["list"]}]}`)
	cluster.Create(t, rbac+"clusterrolebindings", `{"metadata":{"name":"leases"},"roleRef":{"kind":"ClusterRole","name":"leases"},
		"subjects":[{"kind":"User","name":"`+rig.KubernetesDaemon+`"}]}`)
	rig.Eventually(t, "whoever may list leases everywhere is in doubt", func() bool {
		err := list(rig.KubernetesDaemon, "empti")
		return err != nil && strings.Contains(err.Error(), "cannot tell whether that namespace exists")
	})
}

func lateSuccessor(t *testing.T, c *corner) {
	state := c.State("app", "default")
	c.Lock(state, backendtest.Info(1))
	seen := c.Read(t, state)
	c.ahead = func(r *http.Request) {
		if r.Method == http.MethodPatch {
			c.Lock(state, backendtest.Info(2))
		}
	}
	backendtest.WantRelease(t, c.Backend, seen, backend.ErrChanged)
	seen = c.Read(t, state)
	c.ahead = func(r *http.Request) {
		if r.Method == http.MethodPatch {
			c.Unlock(state)
		}
	}
	backendtest.WantRelease(t, c.Backend, seen, backend.ErrGone)
}

func lateRival(t *testing.T, c *corner) {
	state := c.State("app", "default")
	c.ahead = func(r *http.Request) {
		if r.Method == http.MethodPatch {
			c.Lock(state, backendtest.Info(1))
		}
	}
	_, err := c.Backend.(backend.Holder).Take(t.Context(), state, backendtest.Info(2))
	if lock := c.Read(t, state); !errors.Is(err, backend.ErrLocked) || lock.Info.ID != backendtest.Info(1).ID {
		t.Errorf("got %v, and the lock is %+v", err, lock)
	}
}

func oddHolders(t *testing.T, c *corner) {
	state := c.State("app", "default")
	for _, patch := range []string{
		`{"spec":{"holderIdentity":""}}`,
		`{"spec":{"holderIdentity":"another"}}`,
		`{"metadata":{"annotations":null}}`,
	} {
		c.Lock(state, backendtest.Info(1))
		c.patch(state, patch)
		c.WantLocked(t, state)
		lock := c.Read(t, state)
		if lock.Unreadable == "" || lock.Info.Who != "" {
			t.Errorf("after %s the lock is %+v", patch, lock)
		}
		backendtest.WantRelease(t, c.Backend, lock, nil)
		c.WantLocked(t)
	}
}

func TestAProxysNotFoundIsNotAFreeState(t *testing.T) {
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	watched, err := New(&rest.Config{Host: proxy.URL}, "api", "team")
	rig.Must(t, err)
	backendtest.WantFailure(t, watched, "kubernetes://api/team/tfstate-default-app")
	for _, state := range []string{"tfstate-../../secrets", "tfstate-a,spec.x=y", "kube-scheduler"} {
		if watched.Covers("kubernetes://api/team/" + state) {
			t.Errorf("it covers %s", state)
		}
	}
}
