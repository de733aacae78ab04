package oidc

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/ryanuber/go-glob"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

const jobLifetime = time.Hour

// publicKeyAlgorithms leaves out "none" and those with a shared secret.
var publicKeyAlgorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Jobs signs CI jobs in.
type Jobs struct {
	people *auth.Directory
	log    *slog.Logger

	mu      sync.Mutex
	issuers map[string]*issuer
}

// NewJobs returns the sign-in for the runners among people.
func NewJobs(people *auth.Directory, log *slog.Logger) *Jobs {
	return &Jobs{people: people, log: log, issuers: map[string]*issuer{}}
}

func (j *Jobs) issuerOf(rule *auth.JobRule) *issuer {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.issuers[rule.Issuer] == nil {
		j.issuers[rule.Issuer] = &issuer{url: rule.Issuer}
	}
	return j.issuers[rule.Issuer]
}

// SignIn gives a job the rights of the first rule that its ID token matches.
func (j *Jobs) SignIn(ctx context.Context, request *pb.SignInJobRequest) (*pb.SignIn, error) {
	// Unchecked so far, these only choose among the operator's rules.
	var said jwt.Claims
	token, err := jwt.ParseSigned(request.GetIdToken(), publicKeyAlgorithms)
	if err != nil || token.UnsafeClaimsWithoutVerification(&said) != nil {
		return nil, badToken("It is not a JWT with a public-key algorithm.")
	}
	runners := slices.DeleteFunc(j.people.JobRunners(), func(runner auth.Person) bool {
		return runner.Jobs.Issuer != said.Issuer || !said.Audience.Contains(runner.Jobs.Audience)
	})
	if len(runners) == 0 {
		return nil, badToken(fmt.Sprintf("No rule under oidc.jobs has the issuer %q with the audience %q.", said.Issuer, said.Audience))
	}
	subject, stated, err := j.issuerOf(runners[0].Jobs).verify(ctx, request.GetIdToken(), runners[0].Jobs.Audience)
	if err != nil {
		return nil, err
	}
	var misses []string
	for _, runner := range runners {
		claim, missed := firstMiss(runner.Jobs, stated)
		if !missed {
			return j.people.SignInJob(runner.Name, subject, auth.Terms{Lifetime: cmp.Or(runner.Jobs.Lifetime, jobLifetime), Previous: request.GetPreviousToken()})
		}
		misses = append(misses, fmt.Sprintf("%s: %s is %.100q", runner.Name, claim, stated[claim]))
	}
	// Anyone with a job at a shared issuer gets this far, so the rules go only to the log.
	j.log.Warn("a job matched no rule under oidc.jobs", "subject", subject, "misses", misses)
	return nil, notAllowed("no rule under oidc.jobs matches the claims of %s\n\nThe daemon's log names the claim that differs.", detail(subject))
}

// firstMiss names a claim of the rule's that the token lacks, or has with another value.
func firstMiss(rule *auth.JobRule, stated claims) (claim string, missed bool) {
	for _, claim := range slices.Sorted(maps.Keys(rule.Claims)) {
		matches := func(value string) bool {
			return slices.ContainsFunc(rule.Claims[claim], func(pattern string) bool { return glob.Glob(pattern, value) })
		}
		if !slices.ContainsFunc(stated[claim], matches) && (claim != "sub" || !slices.ContainsFunc(subjectByName(stated), matches)) {
			return claim, true
		}
	}
	return "", false
}

// subjectByName returns a GitHub subject without the IDs that newer repositories
// have in it, as in repo:acme@12/infra@34:ref:…. They are taken out only where the
// token's own claims spell that very start, so nothing else in it can pass for them.
func subjectByName(stated claims) values {
	first := func(claim string) string { return cmp.Or(stated[claim]...) }
	owner, name, _ := strings.Cut(first("repository"), "/")
	withIDs := fmt.Sprintf("repo:%s@%s/%s@%s", owner, first("repository_owner_id"), name, first("repository_id"))
	if rest, found := strings.CutPrefix(first("sub"), withIDs); found && (rest == "" || rest[0] == ':') {
		return values{"repo:" + first("repository") + rest}
	}
	return nil
}
