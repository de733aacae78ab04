package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/config"
)

const canary = "secret-canary"

// isolate keeps the developer's own settings out. Opening connects to nothing.
func isolate(t *testing.T) {
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	rig.WriteFile(t, kubeconfig, `{"current-context": "dev",
		"contexts": [{"name": "dev", "context": {"cluster": "dev"}}, {"name": "eks/prod", "context": {"cluster": "prod"}}],
		"clusters": [{"name": "dev", "cluster": {"server": "https://127.0.0.1:1"}}, {"name": "prod", "cluster": {"server": "https://127.0.0.1:2"}}]}`)
	for name, value := range map[string]string{
		"HOME": home, "KUBECONFIG": kubeconfig, "GITLAB_TOKEN": canary, "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "",
		"AWS_ENDPOINT_URL": "", "AWS_REGION": "us-east-1", "STORAGE_EMULATOR_HOST": "", "PGHOST": "", "PGDATABASE": "", "PG_CONN_STR": "", "CONSUL_HTTP_ADDR": "", "TF_DATA_DIR": home,
	} {
		t.Setenv(name, value)
	}
}

func newTop(t *testing.T) string {
	isolate(t)
	top, err := filepath.EvalSymlinks(t.TempDir())
	rig.Must(t, err)
	return top
}

func initialise(t *testing.T, dir, backend, settings string) {
	rig.WriteFile(t, filepath.Join(dir, ".terraform", "terraform.tfstate"), fmt.Sprintf(`{"backend": {"type": %q, "config": {%s}}}`, backend, settings))
}

func s3At(key string) string {
	return `"bucket": "acme", "key": "` + key + `", "use_lockfile": true, "region": "eu-west-1", "secret_key": "` + canary + `",
		"endpoints": {"s3": "http://127.0.0.1:1"}`
}

func reopen(t *testing.T, before Set, sources ...config.Source) Set {
	t.Helper()
	set, err := before.Reopen(t.Context(), sources)
	rig.Must(t, err)
	t.Cleanup(func() { set.Discard(before) })
	return set
}

func wantNames(t *testing.T, set Set, want ...string) {
	t.Helper()
	var names []string
	for _, source := range set.Sources {
		names = append(names, source.Name)
	}
	if !slices.Equal(names, want) {
		t.Errorf("watching %q, want %q; remarks: %q", names, want, set.Remarks)
	}
}

func TestEachRootLeadsToItsBackend(t *testing.T) {
	top := newTop(t)
	initialise(t, top+"/a", "s3", s3At("prod/net/terraform.tfstate"))
	initialise(t, top+"/b/.terragrunt-cache/x/y/module", "s3", s3At("prod/db/terraform.tfstate"))
	initialise(t, top+"/c", "consul", `"address": "127.0.0.1:1", "path": "tf/app", "scheme": "https", "access_token": "`+canary+`"`)
	initialise(t, top+"/d", "pg", `"conn_str": "postgres://tf:`+canary+`@127.0.0.1:1/one"`)
	initialise(t, top+"/e", "pg", `"conn_str": "host=127.0.0.1 port=1 dbname='my two' password='`+canary+` x'", "schema_name": "e"`)
	initialise(t, top+"/f", "pg", `"conn_str": "postgres://other@127.0.0.1:1/one", "schema_name": "f"`)
	initialise(t, top+"/g", "kubernetes", `"host": "https://127.0.0.1:2", "namespace": "infra", "secret_suffix": "app", "token": "`+canary+`"`)
	initialise(t, top+"/h", "local", `"path": "../shared.tfstate"`)
	initialise(t, top+"/i", "gcs", `"bucket": "acme", "prefix": "dev", "storage_custom_endpoint": "http://127.0.0.1:1/storage/v1/"`)
	initialise(t, top+"/j", "azurerm", `"storage_account_name": "acme", "container_name": "states", "key": "a/b", "access_key": "`+canary+`"`)
	hostname, _ := os.Hostname()

	set := reopen(t, Set{}, config.Source{URL: top, ReadOnly: true})
	wantNames(t, set, "s3://acme/prod", "consul://127.0.0.1:1/tf/app", "postgres://127.0.0.1:1/one", "postgres://127.0.0.1:1/my two",
		"kubernetes://127.0.0.1:2/infra", "file://"+hostname+top+"/shared.tfstate", "gs://acme/dev", "azurerm://acme/states")
	for _, source := range set.Sources {
		if !source.Rules.ReadOnly {
			t.Errorf("%s lacks the directory's rules", source.Name)
		}
	}
	if bucket := set.Sources[0].Config; bucket.Region != "eu-west-1" || bucket.Endpoint != "http://127.0.0.1:1" || len(set.Remarks) > 0 {
		t.Errorf("the bucket has %+v; remarks: %q", bucket, set.Remarks)
	}
}

func TestARootThatCannotBeWatchedIsOnlyMentioned(t *testing.T) {
	for want, root := range map[string][2]string{
		`the "cloud" backend`:   {"cloud", `"token": "` + canary + `"`},
		"gitlab://HOST/GROUP":   {"http", `"address": "https://u:` + canary + `@127.0.0.1:1/state?token=` + canary + `"`},
		"takes no lock":         {"s3", `"bucket": "acme", "key": "k"`},
		"unusable endpoint":     {"s3", `"bucket": "acme", "key": "k", "use_lockfile": true, "endpoint": "https://u:` + canary + `@127.0.0.1:1"`},
		"PG_CONN_STR or PGHOST": {"pg", ""},
		"not a URL":             {"pg", `"conn_str": "postgres://tf:` + canary + `%zz@127.0.0.1:1/db"`},
		"CONSUL_HTTP_ADDR":      {"consul", `"path": "tf"`},
		"leads to 127.0.0.1:3":  {"kubernetes", `"host": "127.0.0.1:3", "secret_suffix": "app"`},
		"run init again":        {"s3", `"secret_key": ` + canary},
	} {
		top := newTop(t)
		initialise(t, top, root[0], root[1])
		set := reopen(t, Set{}, config.Source{URL: top})
		if remarks := strings.Join(set.Remarks, "\n"); len(set.Sources) > 0 || !strings.Contains(remarks, want) || strings.Contains(remarks, canary) {
			t.Errorf("want %q: got %d sources and %q", want, len(set.Sources), remarks)
		}
	}
}

func TestClustersBehindOneProxyAreToldApart(t *testing.T) {
	top := newTop(t)
	rig.WriteFile(t, os.Getenv("KUBECONFIG"), `{"current-context": "a",
		"contexts": [{"name": "a", "context": {"cluster": "a"}}, {"name": "b", "context": {"cluster": "b"}}],
		"clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1/clusters/a"}}, {"name": "b", "cluster": {"server": "https://127.0.0.1:1/clusters/b"}}]}`)
	initialise(t, top, "kubernetes", `"host": "https://127.0.0.1:1/clusters/b", "namespace": "infra", "secret_suffix": "app"`)
	wantNames(t, reopen(t, Set{}, config.Source{URL: top}, config.Source{URL: "kubernetes://a/infra"}),
		"kubernetes://127.0.0.1:1/clusters/a/infra", "kubernetes://127.0.0.1:1/clusters/b/infra")
}

func TestABlobHasOneAddress(t *testing.T) {
	top := newTop(t)
	initialise(t, top, "azurerm", `"storage_account_name": "acme", "container_name": "states", "key": "k"`)
	container := reopen(t, Set{}, config.Source{URL: top}).Sources[0].Backend
	for name, want := range map[string]bool{"a/b.tfstate": true, ".a/b": true, "./b": false, "a/./b": false, `a\b`: false, "b.": false, "../b": false} {
		if got := container.Covers("azurerm://acme/states/" + name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestANamedSourceOutranksADirectory(t *testing.T) {
	top := newTop(t)
	initialise(t, top, "s3", s3At("prod/terraform.tfstate"))
	wantNames(t, reopen(t, Set{}, config.Source{URL: top, AutoRelease: true}, config.Source{URL: "s3://acme", Endpoint: "http://localhost:1", ReadOnly: true}), "s3://acme")

	t.Setenv("AWS_REGION", "eu-west-1")
	initialise(t, top, "s3", `"bucket": "acme", "key": "k", "region": "eu-west-1", "dynamodb_table": "locks"`)
	wantNames(t, reopen(t, Set{}, config.Source{URL: top}, config.Source{URL: "dynamodb://locks", ReadOnly: true}), "dynamodb://locks")
}

func TestARescanKeepsWhatItHas(t *testing.T) {
	top := newTop(t)
	directory := config.Source{URL: top + "/live"}
	initialise(t, top+"/live/a", "s3", s3At("a/terraform.tfstate"))
	first := reopen(t, Set{}, directory)
	initialise(t, top+"/live/b", "consul", `"address": "127.0.0.1:1", "path": "b"`)
	second := reopen(t, first, directory)
	wantNames(t, second, "s3://acme/a", "consul://127.0.0.1:1/b")
	if second.Sources[0] != first.Sources[0] || second.Rescan != pollsPerScan*config.DefaultInterval {
		t.Errorf("the bucket was opened again, or the next search is in %s", second.Rescan)
	}
	rig.Must(t, os.RemoveAll(directory.URL))
	wantNames(t, reopen(t, second, directory), "s3://acme/a", "consul://127.0.0.1:1/b")
	wantNames(t, reopen(t, second))
}

func TestAScanIsBounded(t *testing.T) {
	top := newTop(t)
	for _, dir := range []string{"a", "a/.terragrunt-cache/x/y", "b/c/too-deep", ".git/x", "node_modules/x", "a/.terraform/modules/x"} {
		initialise(t, filepath.Join(top, dir), "local", "")
	}
	rig.Must(t, os.Symlink(top, top+"/loop"))
	roots, remarks := scan(top, limits{depth: 2, entries: 100})
	if !slices.Equal(roots, []string{top + "/a", top + "/a/.terragrunt-cache/x/y"}) || !strings.Contains(fmt.Sprint(remarks), "more than 2 deep") {
		t.Errorf("found %q, with %q", roots, remarks)
	}
	roots, remarks = scan(top, limits{depth: 2, entries: 7})
	if !slices.Equal(roots, []string{top + "/a"}) || !strings.Contains(fmt.Sprint(remarks), "after 7 entries") {
		t.Errorf("found %q, with %q", roots, remarks)
	}
}
