// Package provider runs a real OpenID provider in a test's own process.
package provider

import (
	"net/http/httptest"
	"time"

	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// Start serves ZITADEL's OpenID provider, with its example's users.
func Start(t rig.T) (issuer string, accounts *storage.Storage) {
	server := httptest.NewUnstartedServer(nil)
	issuer = "http://" + server.Listener.Addr().String()
	accounts = storage.NewStorageWithClients(storage.NewUserStore(issuer), map[string]*storage.Client{"tfwho": storage.DeviceClient("tfwho", "s3cret")})
	config := &op.Config{DeviceAuthorization: op.DeviceAuthorizationConfig{
		Lifetime: 5 * time.Minute, PollInterval: time.Second, UserFormPath: "/device", UserCode: op.UserCodeBase20,
	}}
	handler, err := op.NewProvider(config, accounts, op.StaticIssuer(issuer), op.WithAllowInsecure())
	rig.Must(t, err)
	server.Config.Handler = handler
	server.Start()
	t.Cleanup(server.Close)
	return issuer, accounts
}
