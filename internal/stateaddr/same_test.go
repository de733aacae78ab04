package stateaddr

import "testing"

func TestWhichAddressesMayBeOneState(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"s3://b/app", "s3://b/./app", true},
		{"s3://b/app", "s3://c/app", false},
		{"s3://b/app", "s3://b/env:/dev/app", false},
		{"s3://b/app", "gs://b/app", false},
		{"consul://localhost:8500/team/app", "consul://consul.internal/team/app", true},
		{"consul://h/team/app", "consul://h/other/app", false},
		{"postgres://localhost/pooled/s/default", "postgres://db:6432/states/s/default", true},
		{"postgres://db/states/s/default", "postgres://db/states/s/dev", false},
		{"kubernetes://rancher/k8s/c1/ns/tfstate-a", "kubernetes://10.0.0.1/ns/tfstate-a", true},
		{"https://g/api/v4/projects/7/terraform/state/a", "http://h/api/v4/projects/x%2Fy/terraform/state/a", true},
		{"https://g/state/a", "https://g/state/b", false},
	} {
		if MayBeSame(c.a, c.b) != c.same || MayBeSame(c.b, c.a) != c.same {
			t.Errorf("%s and %s: want %t", c.a, c.b, c.same)
		}
	}
}
