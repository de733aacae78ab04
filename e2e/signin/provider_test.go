package signin

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

const audience = "tfwho"

type claims map[string]any

// mock is an issuer that signs whatever a test asks, as no real one would.
type mock struct {
	URL  string
	t    *testing.T
	key  *rsa.PrivateKey
	down atomic.Bool
	// answers holds the token endpoint's JSON for each device code.
	answers sync.Map
}

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	rig.Must(t, err)
	return key
}

func newMock(t *testing.T) *mock {
	m := &mock{t: t, key: newKey(t)}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *mock) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	answer := json.NewEncoder(w)
	switch {
	case m.down.Load():
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/.well-known/openid-configuration":
		_ = answer.Encode(claims{
			"issuer": m.URL, "jwks_uri": m.URL + "/keys", "token_endpoint": m.URL + "/token",
			"id_token_signing_alg_values_supported": []string{"RS256", "HS256", "none"},
		})
	case r.URL.Path == "/keys":
		_ = answer.Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &m.key.PublicKey}}})
	case r.URL.Path == "/token":
		idToken, _ := m.answers.Load(r.FormValue("device_code"))
		_ = answer.Encode(claims{"access_token": "unused", "id_token": idToken})
	case r.URL.Path == "/actions" && r.Header.Get("Authorization") == "Bearer request-token" && r.FormValue("api-version") == "2.0":
		_ = answer.Encode(claims{"value": m.idToken(claims{"aud": r.FormValue("audience")})})
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

// idToken returns a good job's token, with changes.
func (m *mock) idToken(changes claims) string { return m.signed(jose.RS256, m.key, changes) }

func (m *mock) signed(algorithm jose.SignatureAlgorithm, key any, changes claims) string {
	all := map[string]any{
		"iss": m.URL, "aud": audience, "sub": "repo:acme/infra:ref:refs/heads/main", "exp": time.Now().Add(time.Hour).Unix(),
		"repository": "acme/infra", "repository_id": 12345678901, "protected": true,
	}
	maps.Copy(all, changes)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	rig.Must(m.t, err)
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	rig.Must(m.t, err)
	return token
}

func (m *mock) jobRule(t *testing.T, lifetime string) string {
	return fmt.Sprintf(`oidc:
  jobs:
    - name: infra-ci
      issuer: %s
      audience: %s
      claims: {repository: "acme/*", repository_id: [1, 12345678901], protected: true}
      who: [%q]
      states: [%q]
      lifetime: %s
`, m.URL, audience, stage.Who(t), stage.State("ci/*"), lifetime)
}

// stranger has a home folder and the daemon's address, but no token.
func stranger(s *stage.Stage) stage.Person { return s.WithToken("stranger", "") }

func homeOf(person stage.Person) string {
	at := slices.IndexFunc(person.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=") })
	return strings.TrimPrefix(person.Env[at], "HOME=")
}

func savedPath(person stage.Person) string {
	return filepath.Join(homeOf(person), ".tfwho", "config.json")
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	rig.Must(t, err)
	return string(text)
}

func savedToken(t *testing.T, person stage.Person) string {
	t.Helper()
	var saved struct{ Token string }
	rig.Must(t, json.Unmarshal([]byte(read(t, savedPath(person))), &saved))
	return saved.Token
}

func paste(t *testing.T, person stage.Person, text string, args ...string) stage.Result {
	command := person.Command(append([]string{"login", "--with-token"}, args...)...)
	command.Stdin = strings.NewReader(text)
	return stage.Launch(t, command).Wait()
}
