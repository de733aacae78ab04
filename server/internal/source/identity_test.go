package source

import (
	"encoding/base64"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/tfcommand"
	"github.com/tfwho/tfwho/server/internal/config"
)

func parseSources(list string) ([]config.Source, error) {
	file, err := config.Parse([]byte("sources: [" + list + "]"))
	return file.Sources, err
}

func openList(t *testing.T, before Set, list string) Set {
	t.Helper()
	sources, err := parseSources(list)
	rig.Must(t, err)
	return reopen(t, before, sources...)
}

// holds reports whether a run's lock is one that the source would find.
func holds(source Opened, state tfcommand.State) bool {
	fingerprints := []string{""}
	if source.Names != nil && len(source.Names.Fingerprints) > 0 {
		fingerprints = source.Names.Fingerprints
	}
	return len(state.Stores) == 1 && source.Backend.Covers(source.Names.Address(state.Address)) && slices.Contains(fingerprints, state.Stores[0].GetFingerprint())
}

func TestARunIsOnASourcesStoreOnlyAtItsEndpointOrAnAlias(t *testing.T) {
	const (
		file, table = `"bucket": "b", "key": "k", "region": "eu-west-1", "use_lockfile": true`, `"bucket": "b", "key": "k", "dynamodb_table": "locks"`
		blob        = `"storage_account_name": "acme", "container_name": "states", "key": "k"`
	)
	for _, c := range []struct {
		source, backend string
		on, off         []string
	}{
		{`{url: "s3://b"}`, "s3", []string{file}, []string{file + `, "endpoint": "a.test"`}},
		{`{url: "s3://b", endpoint: "http://127.0.0.1:1", aliases: "A.test, http://b.test:9000/"}`, "s3",
			[]string{file + `, "endpoint": "http://localhost:1"`, file + `, "endpoint": "https://a.test"`, file + `, "endpoint": "http://b.test:9000"`},
			[]string{file, file + `, "endpoint": "http://a.test"`, file + `, "endpoint": "http://localhost:2"`}},
		{`{url: "dynamodb://arn:aws:dynamodb:eu-west-1:111111111111:table/locks"}`, "s3",
			[]string{table + `, "region": "eu-west-1"`}, []string{table + `, "region": "eu-west-2"`, table + `, "region": "eu-west-1", "dynamodb_table": "other"`}},
		{`{url: "gs://b", aliases: [a.test]}`, "gcs",
			[]string{`"bucket": "b"`, `"bucket": "b", "storage_custom_endpoint": "https://a.test/storage/v1/"`},
			[]string{`"bucket": "b", "storage_custom_endpoint": "https://b.test/storage/v1/"`}},
		{`{url: "azurerm://acme/states", endpoint: "https://acme.blob.core.usgovcloudapi.net", aliases: [m.test]}`, "azurerm",
			[]string{blob + `, "environment": "usgovernment"`, blob + `, "metadata_host": "m.test"`}, []string{blob}},
		{`{url: "consul://127.0.0.1:1/tf?datacenter=eu", aliases: ["eu.test:8500", "consul://us.test:8500/tf?datacenter=eu"]}`, "consul",
			[]string{`"address": "localhost:1", "path": "tf", "datacenter": "eu"`, `"address": "eu.test:8500", "path": "tf/a"`, `"address": "us.test:8500", "path": "tf/a", "datacenter": "eu"`},
			[]string{`"address": "127.0.0.1:1", "path": "tf/a"`, `"address": "us.test:8500", "path": "tf/a"`}},
		{`{url: "postgres://127.0.0.1:1/db", aliases: ["DB.test:5432", "postgresql://pool.test:6432/pooled"]}`, "pg",
			[]string{`"conn_str": "postgres://[::1]:1/db"`, `"conn_str": "host=db.test dbname=db"`, `"conn_str": "postgres://pool.test:6432/pooled"`},
			[]string{`"conn_str": "postgres://db.test/db2"`, `"conn_str": "postgres://pool.test:6432/db"`}},
		{`{url: "kubernetes:///infra", aliases: ["https://r.test/clusters/a/", "k.test:443"]}`, "kubernetes",
			[]string{`"host": "https://r.test/clusters/a", "namespace": "infra", "secret_suffix": "s"`, `"host": "k.test", "namespace": "infra", "secret_suffix": "s"`},
			[]string{`"host": "https://r.test/clusters/b", "namespace": "infra", "secret_suffix": "s"`}},
	} {
		top := newTop(t)
		source := openList(t, Set{}, c.source).Sources[0]
		for _, settings := range slices.Concat(c.on, c.off) {
			initialise(t, top, c.backend, settings)
			state, err := tfcommand.StateHere(top, []string{"HOME=" + top})
			if rig.Must(t, err); holds(source, state) != slices.Contains(c.on, settings) {
				t.Errorf("%s and a run with %s: got %v", c.source, settings, holds(source, state))
			}
		}
	}
}

func TestAGitLabAliasLeadsToTheSourcesAddress(t *testing.T) {
	isolate(t)
	const path = "/api/v4/projects/7/terraform/state/app"
	names := openList(t, Set{}, `{url: "gitlab://127.0.0.1:1/acme", aliases: [Git.test, "http://inner.test/api/v4/"]}`).Sources[0].Names
	for from, want := range map[string]string{"https://git.test": "https://127.0.0.1:1", "http://inner.test": "https://127.0.0.1:1", "https://other.test": "https://other.test"} {
		if got := names.Address(from + path); got != want+path {
			t.Errorf("%s: got %s", from, got)
		}
	}
}

func TestASourceIsWhereTheDaemonsEnvironmentSendsIt(t *testing.T) {
	isolate(t)
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	rig.WriteFile(t, os.Getenv("KUBECONFIG"), `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
		"clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1", "certificate-authority-data": "`+base64.StdEncoding.EncodeToString(authority)+`"}}]}`)
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	t.Setenv("AWS_ENDPOINT_URL_DYNAMODB", "http://127.0.0.1:2")
	t.Setenv("STORAGE_EMULATOR_HOST", "127.0.0.1:3")
	for url, want := range map[string][]string{
		"s3://b":              {stateaddr.Store("localhost:1").Fingerprint()},
		"dynamodb://t":        {stateaddr.Store("localhost:2;us-east-1/t").Fingerprint()},
		"gs://b":              {stateaddr.Store("localhost:3").Fingerprint()},
		"kubernetes:///infra": {"", stateaddr.ClusterStores(authority)[0].Fingerprint()},
	} {
		if got := reopen(t, Set{}, config.Source{URL: url}).Sources[0].Names.Fingerprints; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func wantPlaces(t *testing.T, set Set, want ...string) {
	t.Helper()
	var places []string
	for _, source := range set.Sources {
		places = append(places, source.Backend.Place())
	}
	if !slices.Equal(places, want) {
		t.Errorf("the places are %q, want %q", places, want)
	}
}

func TestOnlySourcesThatShareStatesAreToldApart(t *testing.T) {
	isolate(t)
	const one, two, arn = `endpoint: "http://127.0.0.1:1"`, `endpoint: "http://127.0.0.1:2"`, "arn:aws:dynamodb:us-east-1:*:table/t"
	both := []string{"localhost:1", "localhost:2"}
	for _, c := range []struct {
		list          string
		names, places []string
	}{
		{`{url: "s3://b", ONE}, {url: "s3://b"}`, []string{"s3://b?store=localhost:1", "s3://b?store=aws"}, []string{"localhost:1", "aws"}},
		{`{url: "s3://b/x", ONE}, {url: "s3://b/y", TWO}, {url: "gs://b", TWO}`, []string{"s3://b/x", "s3://b/y", "gs://b"}, []string{"", "", ""}},
		{`{url: "s3://b", ONE}, {url: "s3://b/x", ONE}`, []string{"s3://b", "s3://b/x"}, []string{"", ""}},
		{`{url: "s3://b/x", ONE}, {url: "s3://b/env:/blue", TWO}`, []string{"s3://b/x?store=localhost:1", "s3://b/env:/blue?store=localhost:2"}, both},
		{`{url: "s3://b/x", ONE}, {url: "s3://b/y", TWO}, {url: "s3://b", ONE}`,
			[]string{"s3://b/x?store=localhost:1", "s3://b/y?store=localhost:2", "s3://b?store=localhost:1"}, append(both, "localhost:1")},
		{`{url: "gs://b", ONE}, {url: "gs://b", TWO}`, []string{"gs://b?store=localhost:1", "gs://b?store=localhost:2"}, both},
		{`{url: "azurerm://acme/states", ONE}, {url: "azurerm://acme/states", TWO}`, []string{"azurerm://acme/states?store=localhost:1", "azurerm://acme/states?store=localhost:2"}, both},
		{`{url: "dynamodb://t", ONE}, {url: "dynamodb://u", TWO}`, []string{"dynamodb://t", "dynamodb://u"}, []string{arn, strings.TrimSuffix(arn, "t") + "u"}},
		{`{url: "dynamodb://t", ONE}, {url: "dynamodb://t", region: us-east-1}`,
			[]string{"dynamodb://t?store=localhost:1;us-east-1/t", "dynamodb://t?region=us-east-1&store=aws;us-east-1/t"},
			[]string{arn + " localhost:1;us-east-1/t", arn + " aws;us-east-1/t"}},
		{`{url: "consul://c.test/tf"}, {url: "consul://c.test/tf?datacenter=eu"}`,
			[]string{"consul://c.test/tf?store=c.test", "consul://c.test/tf?store=c.test;datacenter=eu"}, []string{"c.test", "c.test;datacenter=eu"}},
	} {
		set := openList(t, Set{}, strings.NewReplacer("ONE", one, "TWO", two).Replace(c.list))
		wantNames(t, set, c.names...)
		wantPlaces(t, set, c.places...)
		if policy, _ := set.IAMPolicy(""); strings.Contains(policy, "localhost") {
			t.Errorf("a place is in the policy:\n%s", policy)
		}
	}
}

func TestARootAtAnotherEndpointIsASourceOfItsOwn(t *testing.T) {
	top := newTop(t)
	initialise(t, top+"/a", "s3", s3At("k"))
	list := `{url: "` + top + `"}, {url: "s3://acme", endpoint: "http://127.0.0.1:2"}`
	first := openList(t, Set{}, list)
	wantNames(t, first, "s3://acme?store=localhost:2", "s3://acme?store=localhost:1")

	initialise(t, top+"/b", "s3", strings.Replace(s3At("k"), ":1", ":3", 1))
	rig.Must(t, os.RemoveAll(top+"/a"))
	second := openList(t, first, list)
	wantPlaces(t, second, "localhost:2", "localhost:3", "localhost:1")
	if second.Sources[0] != first.Sources[0] || second.Sources[2] != first.Sources[1] {
		t.Error("a rescan opened a bucket again")
	}

	aliased := openList(t, second, strings.Replace(list, `:2"`, `:2", aliases: ["localhost:1", "localhost:3"]`, 1))
	wantNames(t, aliased, "s3://acme")
	wantPlaces(t, aliased, "")
}

func TestAnAzureRootLeadsToItsCloud(t *testing.T) {
	top := newTop(t)
	const blob = `"storage_account_name": "acme", "container_name": "states", "key": "k"`
	initialise(t, top+"/a", "azurerm", blob)
	initialise(t, top+"/b", "azurerm", blob+`, "environment": "china"`)
	initialise(t, top+"/c", "azurerm", blob+`, "metadata_host": "m.test"`)
	set := openList(t, Set{}, `{url: "`+top+`"}`)
	if wantPlaces(t, set, "azure-public", "azure-china"); len(set.Remarks) != 1 || !strings.Contains(set.Remarks[0], "metadata_host") {
		t.Errorf("remarks: %q", set.Remarks)
	}
	if set = openList(t, Set{}, `{url: "`+top+`/c"}, {url: "azurerm://acme/states", endpoint: "http://127.0.0.1:1", aliases: m.test}`); len(set.Remarks) > 0 {
		t.Errorf("remarks: %q", set.Remarks)
	}
}

func TestASpellingOfLocalhostIsLeftToTheSourceThatHasIt(t *testing.T) {
	isolate(t)
	const state = "postgres://localhost:1/db/s/default"
	set := openList(t, Set{}, `{url: "postgres://127.0.0.1:1/db"}, {url: "postgres://localhost:1/db"}`)
	if got := set.Sources[0].Names.Address(state); got != state {
		t.Errorf("got %s", got)
	}
}

func TestABadAliasIsRefusedWithoutBeingQuoted(t *testing.T) {
	isolate(t)
	for list, want := range map[string]string{
		`{url: "s3://b", aliases: ["a.test", "https://u:` + canary + `@b.test"]}`: "source 1 has an unusable alias: number 2 has a user or password",
		`{url: "s3://b", aliases: "https://a.test?token=` + canary + `"}`:         "has a query",
		`{url: "consul://c.test", aliases: "a.test?token=` + canary + `"}`:        "has a query",
		`{url: "s3://b", aliases: {` + canary + `: a}}`:                           "must be a list of addresses",
		`{url: "s3://b", aliases: "*.test"}`:                                      "not a pattern",
		`{url: "s3://b", aliases: "a.test:` + canary + `"}`:                       "is not an address",
		`{url: "s3://b", aliases: "a.test:99999"}`:                                "is not an address",
		`{url: "s3://b", aliases: "` + strings.Repeat("a", 513) + `"}`:            "longer than 512",
		`{url: "s3://b", aliases: "` + strings.Repeat("a,", 33) + `"}`:            "the limit is 32",
		`{url: "s3://b", aliases: "s3://other"}`:                                  "is not an endpoint",
		`{url: "postgres://db.test/db", aliases: "https://a.test"}`:               "another kind of server",
		`{url: ".", aliases: a.test}`:                                             "a directory cannot have",

		`{url: "s3://b", endpoint: "http://localhost:1"}, {url: "s3://b", endpoint: "http://127.0.0.1:1"}`:      "named twice",
		`{url: "s3://b", aliases: a.test}, {url: "s3://b/x", endpoint: "https://a.test"}`:                       "source 2: an alias would lead a run both to it and to s3://b,",
		`{url: "s3://b", aliases: a.test}, {url: "s3://b", endpoint: "https://b.test", aliases: a.test}`:        "an alias would lead",
		`{url: "postgres://a.test/db"}, {url: "postgres://b.test/db", aliases: a.test}`:                         "an alias would lead",
		`{url: "postgres://a.test/db", aliases: c.test}, {url: "postgres://b.test/db", aliases: "c.test:5432"}`: "an alias would lead",
	} {
		sources, err := parseSources(list)
		if err == nil {
			_, err = Open(t.Context(), sources)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), canary) {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
	// One server may have two databases, and one store two buckets.
	openList(t, Set{}, `{url: "postgres://a.test/one", aliases: c.test}, {url: "postgres://a.test/two", aliases: c.test},
		{url: "s3://b", aliases: a.test}, {url: "s3://c", endpoint: "https://a.test", aliases: null}`)
}
