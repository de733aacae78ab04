package backends_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// gate stands in front of a server, and notes each call.
type gate struct {
	URL   string
	mu    sync.Mutex
	calls []*http.Request
}

// newGate denies the calls that deny picks, as AWS would.
func newGate(t *testing.T, server rig.S3, deny func(*http.Request) bool) *gate {
	target, err := url.Parse(server.URL)
	rig.Must(t, err)
	g, proxy := &gate{}, rig.Proxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		g.calls = append(g.calls, r.Clone(r.Context()))
		g.mu.Unlock()
		switch {
		case deny == nil || !deny(r):
			proxy.ServeHTTP(w, r)
		case r.Method == http.MethodPost:
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
		default:
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		}
	}))
	t.Cleanup(front.Close)
	g.URL = front.URL
	return g
}

func (g *gate) seen() []*http.Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.calls)
}

// tfwhod runs one of the daemon's commands on a list of sources.
func tfwhod(t *testing.T, sources string, args ...string) stage.Result {
	t.Helper()
	config := filepath.Join(t.TempDir(), "tfwho.yaml")
	rig.WriteFile(t, config, "sources:\n"+sources)
	command := exec.Command(stage.Binary(t, "tfwhod"), append(args, "--config", config)...)
	command.Env = rig.Env(t)
	return stage.Launch(t, command).Wait()
}

const someLock = `{"ID":"1","Operation":"OperationTypeApply","Who":"raj@x1"}`

func TestAnUnchangedBucketCostsOneListCallPerThousandKeys(t *testing.T) {
	t.Parallel()
	server := rig.MemoryS3(t)
	for i := range 1500 {
		server.Put(t, fmt.Sprintf("app%04d.tfstate", i), []byte("{}"))
	}
	server.Put(t, "app1499.tfstate.tflock", []byte(someLock))
	wire := newGate(t, server, nil)
	s := stage.Start(t, stage.Options{Config: "sources:\n" + watch("s3://"+rig.Bucket, "endpoint: "+wire.URL)})
	s.Daemon.Await("watching a source")

	before := len(wire.seen())
	rig.Eventually(t, "it has polled four more times", func() bool { return len(wire.seen()) >= before+8 })
	calls := wire.seen()[before:]
	for i, call := range calls[1:] {
		query := call.URL.Query()
		if query.Get("list-type") != "2" || query.Has("continuation-token") == calls[i].URL.Query().Has("continuation-token") {
			t.Errorf("after %s came %s %s; want only first and second pages in turn", calls[i].URL, call.Method, call.URL)
		}
	}
	s.Admin.AwaitVerdict(stage.State("app1499.tfstate"), pb.Verdict_VERDICT_UNKNOWN)
}

func TestFailingSourcesAreStaleAndSlowNoOther(t *testing.T) {
	t.Parallel()
	server := rig.MemoryS3(t)
	denied := newGate(t, server, func(*http.Request) bool { return true })
	hanging := newGate(t, server, func(r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	s := stage.Start(t, stage.Options{
		Config: "sources:\n" + watch("s3://tfstate", "endpoint: "+server.URL) + watch("dynamodb://locks", "endpoint: "+denied.URL) +
			watch("gs://tfstate", "endpoint: "+hanging.URL) + watch("azurerm://acct/states", "endpoint: "+denied.URL),
		Env: []string{"ARM_ACCESS_KEY=ZHVtbXk="},
	})
	server.Put(t, "app.tfstate.tflock", []byte(someLock))
	s.Admin.AwaitVerdict(stage.State("app.tfstate"), pb.Verdict_VERDICT_UNKNOWN)

	list, err := pb.NewLockServiceClient(s.Admin.Conn).ListLocks(t.Context(), &pb.ListLocksRequest{})
	rig.Must(t, err)
	failing := slices.DeleteFunc(list.GetSources(), func(source *pb.Source) bool { return source.GetName() == "s3://tfstate" })
	if len(failing) != 3 || slices.ContainsFunc(failing, func(source *pb.Source) bool { return !source.GetStale() || source.GetError() == "" }) {
		t.Errorf("the failing sources are %v", failing)
	}
}

func TestASourceHasItsOwnEndpointRegionAndRole(t *testing.T) {
	t.Parallel()
	server := rig.Moto(t)
	plain, assumed := newGate(t, server, nil), newGate(t, server, nil)
	tfwhod(t, watch("s3://tfstate/a", "endpoint: "+plain.URL)+
		watch("s3://tfstate/b", "endpoint: "+assumed.URL, "region: eu-west-1", "role_arn: arn:aws:iam::123456789012:role/locks"),
		"sources", "check").Want(0)

	signer := func(call *http.Request) string { return call.Header.Get("Authorization") }
	if first := signer(plain.seen()[0]); !strings.Contains(first, "Credential=test/") || !strings.Contains(first, "/us-east-1/s3/") {
		t.Errorf("the plain source signed with %s", first)
	}
	calls := assumed.seen()
	if !strings.Contains(signer(calls[0]), "/sts/") {
		t.Errorf("the first call was signed with %s, want one to STS", signer(calls[0]))
	}
	for _, call := range calls[1:] {
		if !strings.Contains(signer(call), "/eu-west-1/s3/") || strings.Contains(signer(call), "Credential=test/") {
			t.Errorf("%s was signed with %s, want the role's key in its own region", call.URL, signer(call))
		}
	}
}

func TestSourcesCheck(t *testing.T) {
	t.Parallel()
	server := rig.MemoryS3(t)
	server.Put(t, "app.tfstate.tflock", []byte(someLock))
	noDelete := newGate(t, server, func(r *http.Request) bool { return r.Method == http.MethodDelete })
	noRole := newGate(t, server, func(r *http.Request) bool { return r.Method == http.MethodPost })

	tfwhod(t, watch("s3://tfstate", "endpoint: "+noDelete.URL, "read_only: true"), "sources", "check").Want(0, "ok      s3:GetObject")
	if slices.ContainsFunc(noDelete.seen(), func(r *http.Request) bool { return r.Method != http.MethodGet }) {
		t.Error("a read_only source was written to")
	}
	result := tfwhod(t, watch("s3://tfstate", "endpoint: "+noDelete.URL)+watch("s3://tfstate/idle", "endpoint: "+server.URL)+
		watch("s3://absent", "endpoint: "+server.URL)+watch("s3://tfstate/far", "endpoint: "+noRole.URL, "role_arn: arn:aws:iam::123456789012:role/locks"),
		"sources", "check").Want(1, "MISSING s3:DeleteObject (to release)", "untried s3:GetObject", "NoSuchBucket", "sts:AssumeRole", "3 of 4 sources failed")
	if strings.Count(result.Stdout, "No state has been found") != 1 || !strings.Contains(result.Stdout, "No state has been found in s3://tfstate/idle") {
		t.Errorf("only the idle prefix is known to have no state:\n%s", result.Stdout)
	}
	if strings.Contains(result.Stdout, "MISSING s3:ListBucket") {
		t.Errorf("a role that cannot be assumed was taken for a permission on the bucket:\n%s", result.Stdout)
	}
	if stored, _ := server.Get(t, "app.tfstate.tflock"); string(stored) != someLock {
		t.Errorf("the lock is now %s", stored)
	}
}

func TestIAMPolicy(t *testing.T) {
	t.Parallel()
	const role = "arn:aws-cn:iam::123456789012:role/locks"
	sources := watch("s3://state") + watch("s3://audit/team", "read_only: true") + watch("dynamodb://locks", "region: eu-west-1", "read_only: true") +
		watch("dynamodb://locks", "region: cn-north-1", "role_arn: "+role)
	allow := func(actions, resources string) string {
		return `{"Effect":"Allow","Action":["` + strings.ReplaceAll(actions, " ", `","`) + `"],"Resource":["` + strings.ReplaceAll(resources, " ", `","`) + `"]}`
	}
	for flag, statements := range map[string][]string{
		"--role=": {
			allow("s3:ListBucket", "arn:aws:s3:::audit arn:aws:s3:::state"),
			allow("s3:GetObject", "arn:aws:s3:::audit/env:/*/team.tflock arn:aws:s3:::audit/env:/*/team/*.tflock "+
				"arn:aws:s3:::audit/team.tflock arn:aws:s3:::audit/team/*.tflock arn:aws:s3:::state/*.tflock"),
			allow("s3:DeleteObject s3:PutObject", "arn:aws:s3:::state/*.tflock"),
			allow("dynamodb:Scan dynamodb:GetItem", "arn:aws:dynamodb:eu-west-1:*:table/locks"),
			allow("sts:AssumeRole", role),
		},
		"--role=" + role: {
			allow("dynamodb:Scan dynamodb:GetItem dynamodb:DeleteItem dynamodb:PutItem", "arn:aws-cn:dynamodb:cn-north-1:123456789012:table/locks"),
		},
	} {
		got := strings.Join(strings.Fields(tfwhod(t, sources, "iam-policy", flag).Want(0).Stdout), "")
		if want := `{"Version":"2012-10-17","Statement":[` + strings.Join(statements, ",") + "]}"; got != want {
			t.Errorf("%s:\n got %s\nwant %s", flag, got, want)
		}
	}
	tfwhod(t, sources, "iam-policy", "--role", role+"2").Want(1, "no source has that role_arn")
}

func TestABadCloudSourceIsRefusedWithoutItsSecret(t *testing.T) {
	t.Parallel()
	// iam-policy opens each source, and connects to none.
	for source, want := range map[string]string{
		watch("s3://state", "endpoint: https://ana:hunter2@store.test"): "an unusable endpoint",
		watch("s3://state", "endpoint: store.test:9000"):                "write it as https://HOST",
		watch("s3://state", "role_arn: hunter2"):                        "arn:aws:iam::ACCOUNT:role/NAME",
		watch("gs://state", "region: europe-west1"):                     "region, which only these kinds of source use",
		watch("s3://ana:hunter2@state"):                                 "it names no bucket",
		watch("s3://state/team?token=hunter2"):                          "takes no query",
		watch("gs://state/*"):                                           "not a pattern",
		watch("dynamodb://"):                                            "it names no table",
		watch("azurerm://acct/states?sig=hunter2"):                      "azurerm://ACCOUNT/CONTAINER",
	} {
		if result := tfwhod(t, source, "iam-policy").Want(1, want); strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("it printed the secret: %s", result.Stderr)
		}
	}
}
