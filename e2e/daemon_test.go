package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestRESTAnswersBadInputClearly(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)})
	s.S3.Put(t, "app.tflock", []byte(`{"ID": "one", "Who": "ana@mbp"}`))
	unlock := "/v1/" + s.Admin.Lock(stage.State("app")).GetName() + ":unlock"
	nobody, stranger := s.WithToken("", ""), s.WithToken("", "tfwho_wrong")
	viewer, member := s.Person("vic", "viewer"), s.Person("ben", "member")

	for _, c := range []struct {
		who                stage.Person
		method, path, body string
		code               int
		answer             string
	}{
		{nobody, "GET", "/healthz", "", 200, "ok"},
		{nobody, "GET", "/readyz", "", 200, "ok"},
		{nobody, "GET", "/openapi.json", "", 200, "/v1/locks"},
		{nobody, "GET", "/v1/locks", "", 401, "no token was sent"},
		{stranger, "GET", "/v1/locks", "", 401, "BAD_TOKEN"},
		{viewer, "GET", "/v1/locks", "", 200, "VERDICT_UNKNOWN"},
		{viewer, "POST", unlock, `{"reason": "x"}`, 403, "ROLE_TOO_LOW"},
		{viewer, "GET", "/v1/history", "", 200, "Tried to unlock"},
		{member, "POST", "/v1/tokens", `{"person": "ben", "role": "ROLE_ADMIN"}`, 403, "ROLE_TOO_LOW"},
		{member, "POST", unlock, `{}`, 400, "reason"},
		{member, "POST", unlock, `{"reason": "` + strings.Repeat("x", 1001) + `"}`, 400, "1000 characters"},
		{member, "POST", unlock, `{"reson": "x"}`, 400, "reson"},
		{member, "POST", unlock, `{`, 400, "BAD_INPUT"},
		{member, "POST", "/v1/locks/none:unlock", `{"reason": "x"}`, 404, "NOT_FOUND"},
		{member, "GET", "/v1/locks?pageToken=%21", "", 400, "page token"},
	} {
		if code, answer := c.who.REST(c.method, c.path, c.body); code != c.code || !strings.Contains(answer, c.answer) {
			t.Errorf("%s %s as %q: got %d %.300s, want %d %s", c.method, c.path, c.who.Name, code, answer, c.code, c.answer)
		}
	}
	health, err := grpc_health_v1.NewHealthClient(nobody.Conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	if health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("health on the same port: %v, %v", health, err)
	}
	stranger.Run("locks").Want(1, "does not know the token")
	viewer.Run("unlock", "one", "--reason", "x", "--yes").Want(4, "role viewer")
}

func TestLocksArePagedAndOddOnesAreShownAsText(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)})
	s.Admin.Run("locks", "--json").Want(0, `"locks": []`)
	s.S3.Put(t, "a.tflock", []byte("not JSON"))
	s.S3.Put(t, "b.tflock", []byte(`{"ID": "twin", "Who": "\u001b[2Jx\nDEAD"}`))
	s.S3.Put(t, "c.tflock", []byte(`{"ID": "twin"}`))
	rig.Eventually(t, "a poll finds all three", func() bool { return strings.Count(s.Admin.Run("locks").Stdout, "UNKNOWN") == 3 })

	if shown := s.Admin.Run("locks").Want(0, "Its fields are unknown").Stdout; strings.Contains(shown, "\x1b") || strings.Contains(shown, "\nDEAD") {
		t.Errorf("a lock's Who acted on the terminal: %q", shown)
	}
	var states []string
	for token, more := "", true; more; more = token != "" {
		var page struct {
			Locks         []struct{ State string }
			NextPageToken string
		}
		_, answer := s.Admin.REST(http.MethodGet, "/v1/locks?pageSize=2&pageToken="+token, "")
		rig.Must(t, json.Unmarshal([]byte(answer), &page))
		for _, lock := range page.Locks {
			states = append(states, lock.State)
		}
		token = page.NextPageToken
	}
	if got := strings.Join(states, " "); got != "s3://tfstate/a s3://tfstate/b s3://tfstate/c" {
		t.Errorf("the pages held %s", got)
	}
	s.Admin.Run("unlock", "twin", "--reason", "x", "--yes").Want(4, "2 locks match")
	s.Admin.Run("unlock", "", "--reason", "x", "--yes").Want(1, "is empty")
	s.Admin.Run("unlock", stage.State("a"), "--reason", "x").Want(1, "Add --yes")
	s.Admin.Run("unlock", "s3://other/key", "--reason", "x", "--yes").Want(1, "does not watch")
}

func TestATeamOfOneAnswersItsOwnRequestUntilItGrows(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)})
	state := stage.State("app")
	s.S3.Put(t, "app.tflock", []byte(`{"ID": "one", "Who": "x@y"}`))
	s.Admin.Run("unlock", state, "--reason", "crashed", "--yes").Want(3, "You can give it")
	s.Admin.Run("approve", state, "--yes").Want(0, "Released")
	s.Admin.Run("history").Want(0, "Solo")

	raj := s.Person("raj", "approver")
	s.S3.Put(t, "app.tflock", []byte(`{"ID": "two", "Who": "x@y"}`))
	s.Admin.Run("unlock", state, "--reason", "crashed", "--yes").Want(3)
	s.Admin.Run("approve", state, "--yes").Want(4, "your own request")
	// The request, the people and their tokens all outlive a crash.
	s.KillDaemon()
	s.StartDaemon()
	raj.Run("deny", "two").Want(0, "stays")
	raj.Run("approve", "two", "--yes").Want(4, "no open request")
	s.Admin.AwaitVerdict(state, pb.Verdict_VERDICT_UNKNOWN)

	s.StopDaemon()
	stored, err := os.ReadFile(filepath.Join(s.DataDir, "tfwho.db"))
	rig.Must(t, err)
	if strings.Contains(string(stored)+s.Daemon.Output(), raj.Token) {
		t.Error("a token is stored or logged in clear")
	}
	raj.Run("locks").Want(1, "no answer from the daemon")
}

func TestAnUnreadableSourceIsStaleAndNotUnlocked(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t), Config: "sources: [{url: 's3://no-such-bucket'}]"})
	s.Daemon.Await("cannot read a source")
	s.Admin.Run("locks").Want(0, "not every source could be read", "Stale: s3://no-such-bucket", "NoSuchBucket")
}

func TestAClientOnTheSameAccountFindsTheAdminsToken(t *testing.T) {
	t.Parallel()
	other := stage.Start(t, stage.Options{})
	me := other.Admin
	me.Env = rig.Env(t)
	daemon := stage.Launch(t, me.Bare(stage.Binary(t, "tfwhod"), "--listen", "127.0.0.1:0"))
	daemon.Await("Add a teammate")

	me.Run("locks").Want(0, "watches nothing yet")
	me.With("TFWHO_SERVER="+other.URL).Run("locks").Want(1, "no token was sent")
	if token, err := os.Stat(filepath.Join(other.DataDir, "admin.token")); err != nil || token.Mode().Perm() != 0o600 {
		t.Errorf("admin.token: %v, %v", token, err)
	}
	daemon.Signal(syscall.SIGINT)
	daemon.Wait().Want(0)
}

func TestTheDaemonNamesWhatKeepsItFromStarting(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{})
	busy := strings.TrimPrefix(s.URL, "http://")
	config := filepath.Join(t.TempDir(), "bad.yaml")
	rig.WriteFile(t, config, "sources:\n  - url: s3://b\n    reed_only: true\n")
	for want, args := range map[string][]string{
		config + `: line 3: unknown key "reed_only"`: {"--config", config},
		config + ".missing":                          {"--config", config + ".missing"},
		"cannot listen on " + busy:                   {"--listen", busy},
		s.DataDir + " is in use":                     {"--data", s.DataDir},
		"not a loopback address":                     {"--listen", "0.0.0.0:0"},
		"give both":                                  {"--tls-cert", config},
		"names no bucket":                            {"--watch", "s3://"},
	} {
		args = append([]string{"--listen", "127.0.0.1:0"}, args...)
		stage.Launch(t, s.Admin.Bare(stage.Binary(t, "tfwhod"), args...)).Wait().Want(1, want)
	}
}
