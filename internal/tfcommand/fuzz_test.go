package tfcommand

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/vmihailenco/msgpack/v5"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/testing/rig"
)

const canary = "canary7f3a"

func FuzzFlagsMeanTheSameInTheEnvironment(f *testing.F) {
	f.Add("-lock=false\n-var\nname=it's here\ntfplan")
	f.Add("--lock\n-target\na.b[\"c d\"]\n--\n-lock=false")
	f.Add("-out\n-lock=false\n-\n-h")
	f.Fuzz(func(t *testing.T, lines string) {
		words := strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' })
		var quoted []string
		for i := range words {
			words[i] = inert.Line(words[i])
			quoted = append(quoted, inert.Arg(words[i]))
		}
		// The subcommand comes first, so no word is a -chdir to be looked up.
		typed := Parse("/", slices.Concat([]string{"apply"}, words), nil)
		set := Parse("/", []string{"apply"}, []string{"TF_CLI_ARGS=" + strings.Join(quoted, " ")})
		if !maps.Equal(typed.flags, set.flags) || !slices.Equal(typed.Operands, set.Operands) {
			t.Errorf("typed: %q %q; from the environment: %q %q", typed.flags, typed.Operands, set.flags, set.Operands)
		}
		if last := Parse("/", []string{"apply", "-input=false", "-lock=false"}, []string{"TF_CLI_ARGS=" + lines}); !last.LockingOff() && !slices.Contains(last.Operands, "-lock=false") {
			t.Errorf("TF_CLI_ARGS=%q hid -lock=false", lines)
		}
	})
}

func FuzzAPasswordDoesNotChangeTheAddress(f *testing.F) {
	for _, password := range []string{"plain", "a/b?c#d@e:f", `it's \ host=other`, "://%zz\n"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		password += canary
		user := url.UserPassword("ana", password).String()
		query := url.Values{"password": {password}}.Encode()
		quoted := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(password)
		const database = "postgres://db/app/terraform_remote_state/default"
		for _, c := range []struct {
			backend backend
			want    string
		}{
			{backend{Type: "http", Config: settings{Address: "https://" + user + "@states/app?" + query}}, "https://states/app"},
			{backend{Type: "consul", Config: settings{Address: "https://" + user + "@consul:8501", Path: "app"}}, "consul://consul:8501/app"},
			{backend{Type: "kubernetes", Config: settings{Host: "https://" + user + "@kube", SecretSuffix: "app"}}, "kubernetes://kube/default/tfstate-default-app"},
			{backend{Type: "pg", Config: settings{ConnStr: "postgres://" + user + "@db/app?" + query}}, database},
			{backend{Type: "pg", Config: settings{ConnStr: "host=db dbname=app password='" + quoted + "'"}}, database},
		} {
			if state, err := (Command{}).locate(c.backend, defaultWorkspace); err != nil || state.Address != c.want {
				t.Errorf("%+v gives %q, %v", c.backend, state.Address, err)
			}
		}
	})
}

func FuzzABarePasswordGivesTheRightAddressOrNone(f *testing.F) {
	for _, password := range []string{"plain", "/x", "12/x", "12#x", "12?x", "12?x=y", "12/x?y=z", "a@b", "a@b/c", "a@b#c", "a@b?c=d", "a://b"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		// Such a URL also reads as a sound one, with an @ in that setting.
		if regexp.MustCompile(`[?&](user|password|application_name|options)=`).MatchString(password) {
			return
		}
		user := "ana:" + password + "@"
		for want, backend := range map[string]backend{
			"https://states/app":                                {Type: "http", Config: settings{Address: "https://" + user + "states/app"}},
			"consul://consul:8501/app":                          {Type: "consul", Config: settings{Address: "https://" + user + "consul:8501", Path: "app"}},
			"kubernetes://kube/c-1/default/tfstate-default-app": {Type: "kubernetes", Config: settings{Host: "https://" + user + "kube/c-1", SecretSuffix: "app"}},
			"postgres://db/app/terraform_remote_state/default":  {Type: "pg", Config: settings{ConnStr: "postgres://" + user + "db/app"}},
		} {
			if state, err := (Command{}).locate(backend, defaultWorkspace); err == nil && state.Address != want {
				t.Errorf("%s gives %q", backend.Type, state.Address)
			}
		}
	})
}

func FuzzABackendFileGivesUpNoCredential(f *testing.F) {
	f.Add(`{"backend":{"type":"s3","config":{"bucket":"b","key":"k","use_lockfile":true,"secret_key":"SECRET"}}}`)
	f.Add(`{"backend":{"type":"azurerm","config":{"container_name":"c","key":null,"secret_key":"SECRET"}}}`)
	f.Add(`{"backend":{"type":"gcs","config":{"bucket":7,"secret_key":"SECRET"}},"state_store":{}}`)
	command := Parse(f.TempDir(), []string{"plan"}, nil)
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, canary) {
			return
		}
		rig.WriteFile(t, command.backendFile(), strings.ReplaceAll(content, `,"secret_key":"SECRET"`, `,"secret_key":"`+canary+`"`))
		chosen, _, err := command.backend()
		var state State
		// These two would look up a path that the file names.
		if err == nil && chosen.Type != "local" && chosen.Type != "kubernetes" {
			state, err = command.locate(chosen, defaultWorkspace)
		}
		if got := fmt.Sprint(chosen, state, err); strings.Contains(got, canary) {
			t.Errorf("got %s", got)
		}
	})
}

func FuzzASavedPlansBackendReadsBack(f *testing.F) {
	f.Add(storedPlan(f, backend{Type: "s3", Config: settings{Bucket: "b", Key: "k", UseLockfile: true, WorkspaceKeyPrefix: new("")}}))
	f.Add(storedPlan(f, backend{Type: "kubernetes", Config: settings{ConfigPaths: []string{"a", "b"}, InClusterConfig: new(false)}}))
	path := filepath.Join(f.TempDir(), "tfplan")
	read := func(t *testing.T, plan []byte) (backend, error) {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		member, err := archive.CreateHeader(&zip.FileHeader{Name: "tfplan"})
		rig.Must(t, err)
		_, err = member.Write(plan)
		rig.Must(t, err)
		rig.Must(t, archive.Close())
		rig.Must(t, os.WriteFile(path, file.Bytes(), 0o600))
		return planBackend(path)
	}
	f.Fuzz(func(t *testing.T, plan []byte) {
		first, err := read(t, plan)
		if err != nil {
			return
		}
		second, err := read(t, storedPlan(t, first))
		if diff := cmp.Diff(first, second, cmpopts.IgnoreUnexported(backend{})); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}

// storedPlan returns the "tfplan" member of a plan that has only a backend.
func storedPlan(t testing.TB, b backend) []byte {
	var config bytes.Buffer
	encoder := msgpack.NewEncoder(&config)
	encoder.SetCustomStructTag("json")
	rig.Must(t, encoder.Encode(b.Config))
	wrap := func(number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	const planBackendField, backendTypeField, backendConfigField, msgpackField = 13, 1, 2, 1
	return wrap(planBackendField, slices.Concat(wrap(backendTypeField, []byte(b.Type)), wrap(backendConfigField, wrap(msgpackField, config.Bytes()))))
}
