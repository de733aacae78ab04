package lockref

import (
	"slices"
	"testing"
)

func TestWhatARefFits(t *testing.T) {
	s3 := Names{ID: "402fb110-c795-107f-5053-eac7c0873a0c", State: "s3://acme/env:/dev/pre-prod/app.tfstate", Path: "acme/env:/dev/pre-prod/app.tfstate"}
	for _, test := range []struct {
		lock        Names
		fit, misfit []string
	}{
		{s3, []string{"dev", "dev/", "app", "pre-prod/app.tfstate", "402F", "Path:   " + s3.Path, " ID: 402fb110"},
			[]string{"", ".", "/", "prod", "de", "402", "c795", "dev/*", "acme/pre-prod/app.tfstate", "s3://acme"}},
		{Names{State: "gs://acme/app/dev.tfstate", Path: "gs://acme/app/dev.tflock"}, []string{"dev", "app/dev", "gs://acme/app/dev.tflock"}, []string{"default"}},
		{Names{State: "azurerm://acct/states/app.tfstateenv:dev"}, []string{"dev"}, []string{"states/app.tfstate"}},
		{Names{State: "consul://c:8500/tf/app-env:dev"}, []string{"dev", "tf/app-env:dev"}, []string{"tf/app"}},
		{Names{State: "kubernetes://api/infra/tfstate-dev-app"}, []string{"dev", "infra"}, []string{"de", "tfstate"}},
		{Names{State: "postgres://db/tf/states/dev"}, []string{"dev"}, []string{"default"}},
	} {
		for _, text := range slices.Concat(test.fit, test.misfit) {
			if got := Parse(text).Fits(test.lock); got != slices.Contains(test.fit, text) {
				t.Errorf("%q fits %s: %t", text, test.lock.State, got)
			}
		}
	}
}

func TestAPathThatIsAURLLeadsToItsState(t *testing.T) {
	for path, want := range map[Ref]string{
		"gs://acme/app/default.tflock":                                   "gs://acme/app/default.tfstate",
		"s3://acme/app.tfstate.tflock":                                   "s3://acme/app.tfstate",
		"https://acct.blob.core.windows.net/states/team%2Fapp.tfstate":   "azurerm://acct/states/team/app.tfstate",
		"https://gitlab.example.com/api/v4/projects/1/terraform/state/a": "https://gitlab.example.com/api/v4/projects/1/terraform/state/a",
	} {
		if got := path.State(); got != want {
			t.Errorf("%s leads to %s, want %s", path, got, want)
		}
	}
}

func TestTheNearestStates(t *testing.T) {
	const db, network, dev = "s3://acme/prod/db.tfstate", "s3://acme/prod/network.tfstate", "s3://acme/dev/network.tfstate"
	for ref, want := range map[Ref][]string{
		"prod/*":                         {db, network},
		"s3://acme/prod":                 {db, network},
		"s3://acme/dev/*":                {dev},
		"s3://acme/prod/netwurk.tfstate": {network, dev},
		"dev/netwurk":                    {dev, network},
	} {
		if got := ref.Nearest([]string{dev, network, db, network}, 2); !slices.Equal(got, want) {
			t.Errorf("nearest to %s are %q, want %q", ref, got, want)
		}
	}
	if !Ref("netwrk").Resembles(network) || Ref("qa").Resembles(db) {
		t.Error("a typo should resemble its state, and a short word not every other short one")
	}
}

func TestWorkspacesAreGuessedFromAnAddress(t *testing.T) {
	for _, test := range [][3]string{
		{"s3://b/app/k", "s3://b/env:/dev/app/k", "s3://b/env:/dev/other/app/k"},
		{"s3://b/env:/dev/k", "s3://b/k", "s3://b/k2"},
		{"gs://b/app/default.tfstate", "gs://b/app/dev.tfstate", "gs://b/app/sub/dev.tfstate"},
		{"azurerm://a/c/k", "azurerm://a/c/kenv:dev", "azurerm://a/c/k2"},
		{"consul://c/tf/app-env:dev", "consul://c/tf/app", "consul://c/tf/app2-env:dev"},
		{"postgres://h/d/s/default", "postgres://h/d/s/dev", "postgres://h/d/s2/dev"},
		{"kubernetes://h/n/tfstate-default-app", "kubernetes://h/n/tfstate-dev-app", "kubernetes://h/n/tfstate-dev-db"},
		{"file://h/r/terraform.tfstate", "file://h/r/terraform.tfstate.d/dev/terraform.tfstate", "file://h/r/sub/terraform.tfstate"},
	} {
		if workspaces := WorkspacesOf(test[0]); !workspaces.Have(test[1]) || workspaces.Have(test[2]) {
			t.Errorf("%s has the workspaces %q; want %s and not %s", test[0], workspaces, test[1], test[2])
		}
	}
}

func FuzzAnyRefCanBeLookedUp(f *testing.F) {
	f.Add("s3://other/key", "s3://tfstate/odd")
	f.Add("prod/*", "kubernetes://api/infra/tfstate-dev-app")
	f.Fuzz(func(t *testing.T, text, state string) {
		ref := Parse(text)
		ref.Fits(Names{ID: state, State: state})
		WorkspacesOf(ref.State()).Have(state)
		ref.Resembles(state)
		if nearest := ref.Nearest([]string{state}, 1); len(nearest) != 1 {
			t.Errorf("the nearest of one state are %q", nearest)
		}
	})
}
