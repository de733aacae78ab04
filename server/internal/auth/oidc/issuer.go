// Package oidc takes an OpenID Connect provider's word for who a person or a CI
// job is. It calls only the issuers that the operator named, and only when
// someone signs in, so one that is down stops nothing else.
package oidc

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	callTimeout = 10 * time.Second
	// An issuer's description and keys are read afresh this often, so that a key
	// that it has withdrawn stops working.
	rediscoverAfter = time.Hour
	retryAfter      = 2 * time.Second
	maxSubjectSize  = 1024
	maxDetailSize   = 300
)

var web = &http.Client{Timeout: callTimeout}

// issuer is one provider, discovered on first use.
type issuer struct {
	url string

	mu       sync.Mutex
	provider *gooidc.Provider
	failure  error
	next     time.Time
}

func (i *issuer) discover(ctx context.Context) (*gooidc.Provider, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !time.Now().Before(i.next) {
		// Others wait for this answer, so one caller's leaving must not end the call.
		provider, err := gooidc.NewProvider(gooidc.ClientContext(context.WithoutCancel(ctx), web), i.url)
		i.provider, i.failure, i.next = provider, nil, time.Now().Add(rediscoverAfter)
		if err != nil {
			i.failure, i.next = i.failed(err), time.Now().Add(retryAfter)
		}
	}
	return i.provider, i.failure
}

func (i *issuer) failed(err error) error {
	return fault.New(pb.ErrorReason_ERROR_REASON_BACKEND_FAILED,
		"not signed in: the daemon got no usable answer from %s\n\n%s\nTry again, or have its operator check the oidc settings.", i.url, detail(err.Error()))
}

// verify checks an ID token's signature, algorithm, issuer, audience and times.
func (i *issuer) verify(ctx context.Context, raw, audience string) (subject string, _ claims, _ error) {
	provider, err := i.discover(ctx)
	if err != nil {
		return "", nil, err
	}
	token, err := provider.Verifier(&gooidc.Config{ClientID: audience}).Verify(ctx, raw)
	if err != nil {
		return "", nil, badToken(err.Error())
	}
	var stated claims
	if token.Claims(&stated) != nil || token.Subject == "" || len(token.Subject) > maxSubjectSize {
		return "", nil, badToken("It has no subject, or one of over 1 KiB.")
	}
	return token.Subject, stated, nil
}

func badToken(why string) error {
	return fault.New(pb.ErrorReason_ERROR_REASON_BAD_TOKEN,
		"not signed in: the ID token was refused\n\n%s\nCompare its issuer and audience with the daemon's oidc settings, and check the clocks.", detail(why))
}

func notAllowed(format string, args ...any) error {
	return fault.New(pb.ErrorReason_ERROR_REASON_NOT_ALLOWED, "not signed in: "+format, args...)
}

// detail makes outside text fit to repeat.
func detail(text string) string { return inert.Line(inert.Clip(text, maxDetailSize)) }

// claims are what a provider states, each as the texts that it stands for.
type claims map[string]values

// values is a string, number or boolean, or a list of them. Anything else is none.
type values []string

// UnmarshalJSON implements json.Unmarshaler.
func (v *values) UnmarshalJSON(data []byte) error {
	items := []json.RawMessage{data}
	if data[0] == '[' {
		items = nil
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	*v = nil
	for _, item := range items {
		text := string(item)
		switch item[0] {
		case '{', '[', 'n':
			continue
		case '"':
			if err := json.Unmarshal(item, &text); err != nil {
				return err
			}
		}
		*v = append(*v, text)
	}
	return nil
}

// one returns a claim's value, if it has exactly one.
func (c claims) one(name string) string {
	if len(c[name]) != 1 {
		return ""
	}
	return c[name][0]
}
