package oidc

import (
	"testing"

	"github.com/tfwho/tfwho/server/internal/auth"
)

func TestASubjectWithIDsMatchesByNameOrByID(t *testing.T) {
	job := func(subject, repository string) claims {
		return claims{"sub": {subject}, "repository": {repository}, "repository_owner_id": {"12"}, "repository_id": {"34"}}
	}
	ours := job("repo:acme@12/infra@34:ref:refs/heads/main", "acme/infra")
	for _, c := range []struct {
		pattern string
		stated  claims
		want    bool
	}{
		{"repo:acme/*", ours, true},
		{"repo:acme/infra:ref:refs/heads/main", ours, true},
		{"repo:acme@12/*", ours, true},
		{"repo:acme@99/*", ours, false},
		{"repo:acme/infra:ref:refs/heads/prod", ours, false},
		{"repo:acme/*", job("repo:acme-evil@12/infra@34:ref:refs/heads/main", "acme-evil/infra"), false},
		{"repo:acme/*", job("repo:acme@12/infra@34:ref:refs/heads/main", "other/infra"), false},
		{"repo:acme/infra:ref:refs/heads/main", job("repo:acme@12/infra@34:ref:refs/heads/main@1", "acme/infra"), false},
	} {
		if _, missed := firstMiss(&auth.JobRule{Claims: map[string][]string{"sub": {c.pattern}}}, c.stated); missed == c.want {
			t.Errorf("%s on %v: missed is %v", c.pattern, c.stated, missed)
		}
	}
}
