package source

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/config"
)

// recorder is a server that keeps what it is sent, and refuses it.
type recorder struct {
	address string
	mu      sync.Mutex
	heard   []string
}

func (r *recorder) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, text)
}

func (r *recorder) all() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.heard, "\n")
}

func webRecorder(t *testing.T) *recorder {
	r := &recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		user, password, _ := request.BasicAuth()
		r.note(fmt.Sprint(request.URL, request.Header, user, password))
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	r.address = server.Listener.Addr().String()
	return r
}

func databaseRecorder(t *testing.T) *recorder {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	r := &recorder{address: listener.Addr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			server := pgproto3.NewBackend(conn, conn)
			_, _ = server.ReceiveStartupMessage()
			server.Send(&pgproto3.AuthenticationCleartextPassword{})
			_ = server.Flush()
			message, _ := server.Receive()
			r.note(fmt.Sprint("password ", message))
			conn.Close()
		}
	}()
	return r
}

func TestAServerThatOnlyAFolderNamesGetsNoCredential(t *testing.T) {
	for _, c := range []struct {
		name, backend, settings string
		listen                  func(*testing.T) *recorder
		// own is the daemon's own setting that leads to the same server.
		own, ownValue string
	}{
		{"consul", "consul", `"address": "%s", "path": "app"`, webRecorder, "CONSUL_HTTP_ADDR", "%s"},
		{"s3", "s3", `"bucket": "acme", "key": "k", "use_lockfile": true, "endpoints": {"s3": "http://%s"}`, webRecorder, "AWS_ENDPOINT_URL", "http://%s"},
		{"role", "s3", `"bucket": "acme", "key": "k", "use_lockfile": true, "endpoints": {"s3": "http://%s"},
			"assume_role": {"role_arn": "arn:aws:iam::1:role/r"}`, webRecorder, "AWS_ENDPOINT_URL", "http://%s"},
		{"dynamodb", "s3", `"bucket": "acme", "key": "k", "dynamodb_table": "locks", "endpoints": {"dynamodb": "http://%s"}`, webRecorder, "AWS_ENDPOINT_URL", "http://%s"},
		{"pg", "pg", `"conn_str": "postgres://tf@%s/db?sslmode=disable"`, databaseRecorder, "PG_CONN_STR", "postgres://%s/other"},
	} {
		for _, how := range []string{"found", "named", "own"} {
			t.Run(c.name+" "+how, func(t *testing.T) {
				top, server := newTop(t), c.listen(t)
				for _, name := range []string{"CONSUL_HTTP_TOKEN", "CONSUL_HTTP_AUTH", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PGPASSWORD"} {
					t.Setenv(name, canary)
				}
				if how == "own" {
					t.Setenv(c.own, fmt.Sprintf(c.ownValue, server.address))
				}
				initialise(t, top, c.backend, fmt.Sprintf(c.settings, server.address))
				set := reopen(t, Set{}, config.Source{URL: top, Unnamed: how != "named"})
				if _, err := set.Sources[0].Backend.List(t.Context()); err == nil || server.all() == "" {
					t.Fatalf("the server was not asked: %v", err)
				}
				sent, remarked := strings.Contains(server.all(), canary), strings.Contains(fmt.Sprint(set.Remarks), "--watch")
				if sent != (how != "found") || remarked == sent {
					t.Errorf("it heard %s; remarks: %q", server.all(), set.Remarks)
				}
			})
		}
	}
}

func TestAFoldersOwnPasswordIsUsedAndThePasswordFileIsNot(t *testing.T) {
	for user, want := range map[string]string{"tf:its-own": "password &{its-own}", "tf": "password &{}"} {
		top, server := newTop(t), databaseRecorder(t)
		passwords := filepath.Join(top, "pgpass")
		rig.WriteFile(t, passwords, "*:*:*:*:"+canary)
		t.Setenv("PGPASSFILE", passwords)
		initialise(t, top, "pg", `"conn_str": "postgres://`+user+`@`+server.address+`/db?sslmode=disable"`)
		_, err := reopen(t, Set{}, config.Source{URL: top, Unnamed: true}).Sources[0].Backend.List(t.Context())
		if got := server.all(); got != want {
			t.Errorf("%s: it heard %q, and the error is %v", user, got, err)
		}
	}
}

// Opening connects to nothing, so none of these hosts is called.
func TestWhichServersAreTheDaemonsOwn(t *testing.T) {
	const bucket, blob = `"bucket": "acme", "key": "k", "use_lockfile": true, `, `"container_name": "states", "key": "k", `
	for _, c := range []struct {
		backend, settings string
		own               bool
	}{
		{"s3", bucket + `"region": "eu-west-1"`, true},
		{"s3", `"bucket": "acme", "key": "k", "dynamodb_table": "locks", "region": "eu-west-1"`, true},
		{"s3", bucket + `"region": "eu-west-1", "endpoint": "https://s3.eu-west-1.amazonaws.com"`, true},
		{"s3", bucket + `"region": "eu-west-1", "endpoint": "http://s3.eu-west-1.amazonaws.com"`, false},
		{"s3", bucket + `"region": "cn-north-1"`, false},
		{"gcs", `"bucket": "acme"`, true},
		{"gcs", `"bucket": "acme", "storage_custom_endpoint": "https://127.0.0.1:1/storage/v1/"`, false},
		{"azurerm", blob + `"storage_account_name": "acme"`, true},
		{"azurerm", blob + `"storage_account_name": "acme", "environment": "china"`, false},
		{"consul", `"address": "agent.test:8501", "path": "app", "scheme": "https"`, true},
		{"consul", `"address": "agent.test:8501", "path": "app", "scheme": "http"`, false},
		{"pg", `"conn_str": "host=db.test dbname=one"`, true},
		{"pg", `"conn_str": "host=db.test,other.test dbname=one"`, false},
	} {
		top := newTop(t)
		t.Setenv("CONSUL_HTTP_ADDR", "https://agent.test:8501")
		t.Setenv("PGHOST", "db.test")
		initialise(t, top, c.backend, c.settings)
		set, err := Open(t.Context(), []config.Source{{URL: top, Unnamed: true}})
		if err != nil || len(set.Sources) != 1 || set.Sources[0].identity.spec.anonymous == c.own {
			t.Errorf("%s: got %v, remarks %q", c.settings, err, set.Remarks)
		}
		set.Close()
	}
}
