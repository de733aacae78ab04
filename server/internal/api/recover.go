package api

import (
	"log/slog"
	"net/http"
	"runtime/debug"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
)

// errPanic leaves out what the panic said, which could hold someone else's data.
var errPanic = status.Error(codes.Internal,
	"the daemon failed while answering\n\nThis is a bug, and its log has the details. Check whether the call took effect before you repeat it.")

func logPanic(log *slog.Logger, call string, value any) {
	log.Error("a call panicked; please report this bug", "call", call, "panic", value, "stack", string(debug.Stack()))
}

// recoverCall, when deferred, makes a panic fail one gRPC call instead of the
// daemon. Code that a panic would leave half done must not let it come this far:
// see exitOnPanic in package monitor.
func (g *gate) recoverCall(method string, result *error) {
	if value := recover(); value != nil {
		logPanic(g.log, method, value)
		*result = errPanic
	}
}

// Recover answers a panic in an HTTP route with a 500. Left to net/http, the
// caller would see only a closed connection.
func Recover(log *slog.Logger, routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := &trackedWriter{ResponseWriter: w}
		defer func() {
			value := recover()
			if value == nil {
				return
			}
			if value != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so.
				logPanic(log, r.Method+" "+r.URL.Path, value)
			}
			if answer.begun {
				// Ending it normally would pass half an answer off as a whole one.
				panic(http.ErrAbortHandler)
			}
			body, _ := protojson.Marshal(status.Convert(errPanic).Proto()) // The daemon's own text always encodes.
			clear(w.Header())
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = w.Write(body)
		}()
		routes.ServeHTTP(answer, r)
	})
}

// trackedWriter notes whether an answer has begun.
type trackedWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *trackedWriter) WriteHeader(code int) {
	w.begun = true
	w.ResponseWriter.WriteHeader(code)
}

func (w *trackedWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.ResponseWriter.Write(p)
}

func (w *trackedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
