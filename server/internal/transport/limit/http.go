package limit

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/tfwho/tfwho/server/internal/auth"
)

var bulkRoutes = map[string]bool{"/v1/runbook:diagnose": true, "/v1/runbook:import": true}

// HTTP limits every route by the token in its context, else by the caller's
// address. It bounds bodies by size and all together, and hangs up on a caller who does not read.
func HTTP(routes http.Handler) http.Handler {
	// Behind a proxy, a whole team has one address, and shares it with strangers.
	requests := newBuckets(2000, 20_000)
	// These are apart from gRPC's, which a REST call goes on to wait for.
	withToken, anonymous := newRoom(), newRoom()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := impatientWriter{w}
		// The server sends what is left when this returns.
		defer answer.renew()
		size := int64(usualSize)
		if bulkRoutes[r.URL.Path] {
			size = bulkSize
		} else if strings.HasPrefix(r.URL.Path, "/v1/sign-in/") {
			// These are the only bodies that are read from a caller with no token.
			size = smallSize
		}
		key, shared := string(auth.From(r.Context()).Token), withToken
		if key == "" {
			key, shared = hostOf(r.RemoteAddr), anonymous
		}
		if err := requests.take(key); err != nil {
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, err)
			return
		}
		if r.ContentLength > size {
			refuse(w, http.StatusRequestEntityTooLarge, tooLarge(size))
			return
		}
		if r.ContentLength >= 0 {
			size = r.ContentLength
		}
		inner := r.WithContext(r.Context())
		counted := &countedBody{ReadCloser: http.MaxBytesReader(w, r.Body, size), ctx: r.Context(), control: http.NewResponseController(w), room: shared, size: size}
		defer counted.finish()
		inner.Body = counted
		routes.ServeHTTP(answer, inner)
	})
}

// countedBody takes room only when it is read past smallSize, so a request that
// is refused for its token takes none.
type countedBody struct {
	io.ReadCloser
	ctx        context.Context
	control    *http.ResponseController
	room       room
	size, read int64
	leave      func()
}

func (b *countedBody) Read(p []byte) (n int, err error) {
	if b.read > smallSize && b.leave == nil {
		if b.leave, err = b.room.take(b.ctx, b.size); err != nil {
			return 0, err
		}
		// The wait is not the sender's fault.
		_ = b.control.SetReadDeadline(time.Now().Add(patience))
	}
	n, err = b.ReadCloser.Read(p)
	b.read += int64(n)
	return n, err
}

// finish gives back the room, and drops the rest of a body that was refused
// part-way. Hanging up on its sender would give them a reset in place of the reason.
func (b *countedBody) finish() {
	if b.leave != nil {
		b.leave()
	}
	if b.read > 0 {
		_, _ = io.Copy(io.Discard, b.ReadCloser)
	}
}

// impatientWriter gives each write its own deadline, since a watch or a backup
// may rightly go on for longer than any one deadline.
type impatientWriter struct{ http.ResponseWriter }

func (w impatientWriter) Write(p []byte) (int, error) {
	w.renew()
	return w.ResponseWriter.Write(p)
}

func (w impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w impatientWriter) renew() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience))
}

// refuse answers as the REST gateway does.
func refuse(w http.ResponseWriter, code int, err error) {
	body, _ := protojson.Marshal(status.Convert(err).Proto()) // The daemon's own text always encodes.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(body)
}
