package oidc

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/config"
)

const (
	loginLifetime = 7 * 24 * time.Hour
	// RFC 8628's default, in seconds.
	pollInterval = 5
	// Anyone can start a sign-in, so this bounds the calls that the provider gets.
	// Package limit keeps any one address well below it.
	callsPerSecond, callsAtOnce = 50, 500
)

// Logins signs people in by the device flow. The daemon is the provider's
// client, so that neither its secret nor an ID token ever reaches a laptop.
type Logins struct {
	// settings is nil if there is no provider.
	settings *config.Login
	secret   string
	issuer   issuer
	people   *auth.Directory
	calls    *rate.Limiter
}

// NewLogins returns the sign-in for checked settings. A public client has no secret.
func NewLogins(settings *config.Login, secret string, people *auth.Directory) *Logins {
	l := &Logins{settings: settings, secret: secret, people: people, calls: rate.NewLimiter(callsPerSecond, callsAtOnce)}
	if settings != nil {
		l.issuer.url = settings.Issuer
	}
	return l
}

func (l *Logins) provider(ctx context.Context) (*gooidc.Provider, error) {
	if l.settings == nil {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
			"this daemon has no OIDC provider for people\n\nAsk an admin for a token, and paste it into: tfwho login --with-token")
	}
	if !l.calls.Allow() {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY, "too many sign-ins at once\n\nTry again in a minute.")
	}
	return l.issuer.discover(ctx)
}

// asClient returns a context whose calls carry the client's secret, and the
// form fields that do so if the provider takes no header. Package oauth2 sends
// none when it starts a device flow.
func (l *Logins) asClient(ctx context.Context, provider *gooidc.Provider) (_ context.Context, formSecret string) {
	var described struct {
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	// If this cannot be read, the header is the standard's default.
	_ = provider.Claims(&described)
	if l.secret == "" || len(described.Methods) > 0 && !slices.Contains(described.Methods, "client_secret_basic") {
		return gooidc.ClientContext(ctx, web), l.secret
	}
	return gooidc.ClientContext(ctx, &http.Client{
		Timeout: callTimeout, Transport: basicAuth{l.settings.ClientID, l.secret},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}), ""
}

type basicAuth struct{ id, secret string }

func (b basicAuth) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(url.QueryEscape(b.id), url.QueryEscape(b.secret))
	return http.DefaultTransport.RoundTrip(request)
}

func (l *Logins) scopes() []string {
	asked := l.settings.Scopes
	if asked == nil {
		asked = []string{"email"}
		if len(l.settings.Groups) > 0 {
			asked = append(asked, "groups")
		}
	}
	if slices.Contains(asked, gooidc.ScopeOpenID) {
		return asked
	}
	return append([]string{gooidc.ScopeOpenID}, asked...)
}

// Start asks the provider for the codes of a new sign-in.
func (l *Logins) Start(ctx context.Context) (*pb.StartLoginResponse, error) {
	provider, err := l.provider(ctx)
	if err != nil {
		return nil, err
	}
	if provider.Endpoint().DeviceAuthURL == "" {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_UNSUPPORTED,
			"%s does not offer the device flow\n\nTurn it on there, or use: tfwho login --with-token", l.issuer.url)
	}
	ctx, formSecret := l.asClient(ctx, provider)
	var fields []oauth2.AuthCodeOption
	if formSecret != "" {
		fields = append(fields, oauth2.SetAuthURLParam("client_secret", formSecret))
	}
	client := oauth2.Config{ClientID: l.settings.ClientID, Endpoint: provider.Endpoint(), Scopes: l.scopes()}
	codes, err := client.DeviceAuth(ctx, fields...)
	if err != nil {
		return nil, l.refusal(err)
	}
	response := &pb.StartLoginResponse{
		DeviceCode: codes.DeviceCode, UserCode: codes.UserCode, Url: cmp.Or(codes.VerificationURIComplete, codes.VerificationURI),
		Interval: durationpb.New(time.Duration(cmp.Or(codes.Interval, pollInterval)) * time.Second),
	}
	if !codes.Expiry.IsZero() {
		response.ExpireTime = timestamppb.New(codes.Expiry)
	}
	return response, nil
}

// Poll asks the provider once, and signs the person in if they have agreed.
func (l *Logins) Poll(ctx context.Context, request *pb.PollLoginRequest) (*pb.PollLoginResponse, error) {
	provider, err := l.provider(ctx)
	if err != nil {
		return nil, err
	}
	clientCtx, formSecret := l.asClient(ctx, provider)
	// This makes one request with any grant, where DeviceAccessToken would loop.
	granted, err := (&clientcredentials.Config{
		ClientID: l.settings.ClientID, ClientSecret: formSecret, TokenURL: provider.Endpoint().TokenURL, AuthStyle: oauth2.AuthStyleInParams,
		EndpointParams: url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:device_code"}, "device_code": {request.GetDeviceCode()}},
	}).Token(clientCtx)
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && (answer.ErrorCode == "authorization_pending" || answer.ErrorCode == "slow_down") {
		return &pb.PollLoginResponse{SlowDown: answer.ErrorCode == "slow_down"}, nil
	}
	if err != nil {
		return nil, l.refusal(err)
	}
	account, err := l.account(ctx, provider, granted)
	if err != nil {
		return nil, err
	}
	signIn, err := l.people.Login(account, auth.Terms{Lifetime: cmp.Or(l.settings.Lifetime, loginLifetime), Previous: request.GetPreviousToken()})
	return &pb.PollLoginResponse{SignIn: signIn}, err
}

// refusal words a failed call. An answer's body is left out, as it may echo a secret.
func (l *Logins) refusal(err error) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !answered:
		return l.issuer.failed(err)
	case answer.ErrorCode == "" || answer.Response.StatusCode >= http.StatusInternalServerError:
		return l.issuer.failed(errors.New(answer.Response.Status))
	case answer.ErrorCode == "access_denied" || answer.ErrorCode == "expired_token" || answer.ErrorCode == "invalid_grant":
		return notAllowed("the code was declined, has lapsed or has been used (%s)\n\nRun tfwho login again.", answer.ErrorCode)
	default:
		return notAllowed("the provider answered %s\n\nHave the daemon's operator check client_id, scopes and TFWHO_OIDC_CLIENT_SECRET, "+
			"and that the client may use the device flow.", detail(answer.ErrorCode))
	}
}
