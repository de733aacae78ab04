package api

import (
	"context"
	"net/http"
	"time"

	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/transport/limit"
	"github.com/tfwho/tfwho/server/internal/transport/port"
)

// Identify tells the port and the limits behind it whether an HTTP request has a
// good token, so that those without one cannot use up its share. It refuses
// nobody: each route does that.
func Identify(people *auth.Directory, routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if caller, err := people.Authenticate(bearerToken(r.Header.Get("Authorization"))); err == nil {
			port.Trust(r.Context())
			r = r.WithContext(auth.With(r.Context(), caller))
		} else {
			port.Extend(r.Context())
		}
		routes.ServeHTTP(w, r)
	})
}

// expireAnonymous gives a gRPC call that needs no token a limited time. The port's
// own limit is not enough, since other calls can keep its connection open.
func expireAnonymous(ctx context.Context) {
	expiry := time.AfterFunc(port.AnonymousLife, func() { limit.HangUp(ctx, nil) })
	context.AfterFunc(ctx, func() { expiry.Stop() })
}
