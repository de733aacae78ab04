package azure

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

func customerKey(t *testing.T, c corner) {
	keyOf := func(letter string) string {
		return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
	}
	state, free, url := c.state("app"), c.state("ap"), c.server.Encrypted(t, keyOf("a"))
	c.lock(state, backendtest.Info(1))

	without, wrong, right := c.watching(url), c.watching(url), c.watching(url)
	rig.Must(t, errors.Join(wrong.UseKey(keyOf("b")), right.UseKey(keyOf("a"))))
	for _, watched := range []*Container{without, wrong} {
		backendtest.Rig{Backend: watched}.WantLocked(t, state)
		if lock := backendtest.MustRead(t, watched, state); !strings.Contains(lock.Unreleasable, "ARM_CUSTOMER_PROVIDED_KEY") {
			t.Errorf("read %+v", lock)
		}
		if _, err := watched.Read(t.Context(), free); !errors.Is(err, backend.ErrGone) {
			t.Errorf("a free state gave %v", err)
		}
	}

	lock := backendtest.MustRead(t, right, state)
	if lock.Info.ID != backendtest.Info(1).ID {
		t.Errorf("with the key: %+v", lock)
	}
	rig.Must(t, right.Release(t.Context(), lock))
	held, err := right.Take(t.Context(), state, backendtest.Info(2))
	if err != nil || backendtest.MustRead(t, right, state).Version != held.Version {
		t.Errorf("holding: %v", err)
	}
}

func TestTheEndpointChoosesWhereToSignIn(t *testing.T) {
	for _, c := range []struct{ endpoint, variable, want string }{
		{"", "", ""},
		{"https://acme.blob.core.usgovcloudapi.net", "", "https://login.microsoftonline.us/"},
		{"https://acme.privatelink.blob.core.chinacloudapi.cn/", "", "https://login.chinacloudapi.cn/"},
		{"https://acme.blob.core.usgovcloudapi.net", "https://login.test/", ""},
	} {
		t.Setenv("AZURE_AUTHORITY_HOST", c.variable)
		if got := (Location{Account: "acme", Endpoint: c.endpoint}).cloud().ActiveDirectoryAuthorityHost; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
