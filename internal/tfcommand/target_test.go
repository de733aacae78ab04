package tfcommand

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	rig.Must(t, err)
	return dir
}

func writeBackend(t *testing.T, dataDir, kind, config string) {
	rig.WriteFile(t, filepath.Join(dataDir, "terraform.tfstate"), fmt.Sprintf(`{"version":3,"backend":{"type":%q,"config":%s}}`, kind, config))
}

func TestLockingOff(t *testing.T) {
	for _, c := range []struct {
		args, env string
		want      bool
	}{
		{"apply", "", false},
		{"apply -lock=false", "", true},
		{"apply --lock=0", "", true},
		{"apply -lock=F -lock", "", false},
		{"apply -var -lock=false", "", false},
		{"apply -flag-of-tomorrow value -lock=false", "", true},
		{"-chdir=x apply", "TF_CLI_ARGS_apply=-var 'a=b c' \"-lock=false\"", true},
		{"plan", "TF_CLI_ARGS_apply=-lock=false", false},
		{"apply -lock=true", "TF_CLI_ARGS=-lock=false", false},
		{"state replace-provider a b", "TF_CLI_ARGS_state_replace_provider=-lock=false", true},
	} {
		if got := Parse("/", strings.Fields(c.args), []string{c.env}).LockingOff(); got != c.want {
			t.Errorf("%s with %s: got %v", c.args, c.env, got)
		}
	}
}

func TestCanLock(t *testing.T) {
	for args, want := range map[string]bool{
		"plan": true, "-chdir=a state mv a b": true, "state list": false, "output": false, "apply -help": false, "-version": false, "": false,
	} {
		if got := Parse("/", strings.Fields(args), nil).CanLock(); got != want {
			t.Errorf("%q: got %v", args, got)
		}
	}
}

func TestAddressOnEachBackend(t *testing.T) {
	const kubeconfig = "\ufeffcurrent-context: a\r\ncontexts:\r\n- {name: a, context: {cluster: one}}\r\n- {name: b, context: {cluster: two}}\r\n" +
		"clusters:\r\n- {name: one, cluster: {server: 'https://One.test:443'}}\r\n- {name: two, cluster: {server: 'https://two.test:6443'}}\r\n"
	for _, c := range []struct{ kind, config, env, want string }{
		{"s3", `{"bucket":"b","key":"k/s","secret_key":"SECRET","workspace_key_prefix":null}`, "", "s3://b/k/s"},
		{"s3", `{"bucket":"b","key":"k/s"}`, "TF_WORKSPACE=w", "s3://b/env:/w/k/s"},
		{"s3", `{"bucket":"b","key":"s","workspace_key_prefix":""}`, "TF_WORKSPACE=w", "s3://b/w/s"},
		{"gcs", `{"bucket":"b","prefix":"/p/"}`, "", "gs://b/p/default.tfstate"},
		{"azurerm", `{"storage_account_name":"a","container_name":"c","key":"k"}`, "TF_WORKSPACE=w", "azurerm://a/c/kenv:w"},
		{"azurerm", `{"storage_account_name":"a","container_name":"c","key":"./live\\./k"}`, "", "azurerm://a/c/live/k"},
		{"kubernetes", `{"secret_suffix":"s","host":"https://R.test/k8s/clusters/c-1/"}`, "", "kubernetes://r.test/k8s/clusters/c-1/default/tfstate-default-s"},
		{"kubernetes", `{"secret_suffix":"s","config_path":"kubeconfig"}`, "", "kubernetes://one.test/default/tfstate-default-s"},
		{"kubernetes", `{"secret_suffix":"s","config_path":"kubeconfig.json"}`, "KUBE_CTX_CLUSTER=one", "kubernetes://json.test/default/tfstate-default-s"},
		{"kubernetes", `{"secret_suffix":"s","namespace":"n","config_paths":["kubeconfig"]}`, "KUBE_CTX=b", "kubernetes://two.test:6443/n/tfstate-default-s"},
		{"consul", `{"path":"p/"}`, "CONSUL_HTTP_ADDR=https://u:SECRET@c.test:8501", "consul://c.test:8501/p"},
		{"consul", `{"path":"p"}`, "TF_WORKSPACE=w", "consul://127.0.0.1:8500/p-env:w"},
		{"pg", `{"conn_str":"postgres://u:SECRET@db.test:5432/d?sslmode=disable"}`, "", "postgres://db.test/d/terraform_remote_state/default"},
		{"pg", `{"schema_name":"s"}`, `PG_CONN_STR=host=db.test password='SECRET host=x' port = 6432 dbname=d`, "postgres://db.test:6432/d/s/default"},
		{"http", `{"address":"https://u:SECRET@h.test/s?token=SECRET"}`, "", "https://h.test/s"},
		{"http", `{"address":"https://h.test/app@prod"}`, "", "https://h.test/app@prod"},
		{"http", `{"address":"https://h.test:8443/app%40prod"}`, "", "https://h.test:8443/app%40prod"},
		{"pg", `{"conn_str":"postgres://db.test:6432/d?user=ana@corp&password=SE@CRET"}`, "", "postgres://db.test:6432/d/terraform_remote_state/default"},
		{"consul", `{"path":"p","address":"c.test:8500?token=SECRET"}`, "", "consul://c.test:8500/p"},
	} {
		dir := tempDir(t)
		writeBackend(t, filepath.Join(dir, ".terraform"), c.kind, c.config)
		rig.WriteFile(t, filepath.Join(dir, "kubeconfig"), kubeconfig)
		rig.WriteFile(t, filepath.Join(dir, "kubeconfig.json"), "{\n\t\"clusters\": [\n\t\t"+`{"name":"one","cluster":{"server":"https://json.test"}}`+"\n\t]\n}\n")
		if got, err := Here(dir, []string{c.env}); got != c.want || err != nil {
			t.Errorf("%s %s: got %q, %v; want %q", c.kind, c.config, got, err, c.want)
		}
	}
}

func TestLocksFollowTheBackendsSettings(t *testing.T) {
	file, table := pb.LockKind_LOCK_KIND_S3_FILE, pb.LockKind_LOCK_KIND_DYNAMODB
	for _, c := range []struct {
		kind, config string
		want         []pb.LockKind
	}{
		{"s3", `{"use_lockfile":null}`, nil},
		{"s3", `{"use_lockfile":true}`, []pb.LockKind{file}},
		{"s3", `{"dynamodb_table":"t"}`, []pb.LockKind{table}},
		{"s3", `{"use_lockfile":true,"dynamodb_table":"t"}`, []pb.LockKind{file, table}},
		{"consul", `{"lock":false}`, nil},
		{"http", `{"address":"http://h.test/s"}`, nil},
	} {
		dir := tempDir(t)
		writeBackend(t, filepath.Join(dir, ".terraform"), c.kind, c.config)
		if state, err := Parse(dir, []string{"apply"}, nil).State(); err != nil || !slices.Equal(state.Locks, c.want) {
			t.Errorf("%s %s: got %v, %v", c.kind, c.config, state.Locks, err)
		}
	}
}

func TestChdirComesBeforeTheDataDirAndTheWorkspace(t *testing.T) {
	dir := tempDir(t)
	writeBackend(t, filepath.Join(dir, "root", "data"), "s3", `{"bucket":"b","key":"k"}`)
	rig.WriteFile(t, filepath.Join(dir, "root", "data", "environment"), "blue\r\n")
	state, err := Parse(dir, []string{"-chdir=root", "plan"}, []string{"TF_DATA_DIR=data"}).State()
	if err != nil || state.Address != "s3://b/env:/blue/k" {
		t.Errorf("got %v, %v", state, err)
	}
}

func TestHereRefusesWhatItCannotName(t *testing.T) {
	empty, cloud, damaged := tempDir(t), tempDir(t), tempDir(t)
	writeBackend(t, filepath.Join(cloud, ".terraform"), "cloud", `{}`)
	writeBackend(t, filepath.Join(damaged, ".terraform"), "s3", `{"secret_key":SECRET`)
	for dir, want := range map[string]string{empty: "no initialised backend", cloud: `"cloud" backend`, damaged: "run init again"} {
		if _, err := Here(dir, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAMistypedConnectionStringIsRefusedAndNotQuoted(t *testing.T) {
	dir := tempDir(t)
	writeBackend(t, filepath.Join(dir, ".terraform"), "pg", `{}`)
	for _, conn := range []string{"postgres://u:12/SECRET@db.test/d", "host=db.test;password=SECRET", "dbname=postgres://u:SECRET@db.test/d"} {
		if got, err := Here(dir, []string{"PG_CONN_STR=" + conn}); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %q, %v", conn, got, err)
		}
	}
}

func TestASavedPlanKeepsItsBackend(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, engine string) {
		dir, s3, environ := tempDir(t), rig.MemoryS3(t), rig.Env(t)
		rig.WriteFile(t, filepath.Join(dir, "main.tf"), s3.Backend("planned"))
		for _, args := range [][]string{{"init"}, {"plan", "-out=saved"}} {
			run := exec.Command(engine, args...)
			run.Dir, run.Env = dir, environ
			if output, err := run.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
		}
		writeBackend(t, filepath.Join(dir, ".terraform"), "s3", `{"bucket":"b","key":"since"}`)

		state, err := Parse(dir, []string{"apply", "-parallelism", "2", "saved"}, nil).State()
		if err != nil || state.Address != "s3://tfstate/planned" || len(state.Locks) != 1 || state.Guessed {
			t.Errorf("got %+v, %v", state, err)
		}

		rig.Must(t, os.WriteFile(filepath.Join(dir, "saved"), []byte(`{"encrypted_data":""}`), 0o600))
		state, err = Parse(dir, []string{"apply", "saved"}, nil).State()
		if err != nil || state.Address != "s3://b/since" || !state.Guessed || len(state.Stores) > 0 {
			t.Errorf("an opaque plan: got %+v, %v", state, err)
		}
	})
}

func TestOtherSpellingsOfACommand(t *testing.T) {
	for want, args := range map[string][]string{
		"OperationTypeApply": {"", "apply"}, "state-mv": {"state", "move", "a.b", "a.c"}, "state-rm": {"state", "remove", "a.b"},
	} {
		if command := Parse("/", args, nil); command.HeldOperation() != want || len(command.Operands) != max(0, len(args)-2) {
			t.Errorf("%q: got %+v", args, command)
		}
	}
}
