package backendtest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// Meddle stands in front of an HTTP server, and returns the URL to call. Its
// handler gets each call, and may act before, after or instead of the server.
func Meddle(t *testing.T, target string, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	t.Helper()
	return serve(t, proxyTo(t, target), handle)
}

func proxyTo(t *testing.T, target string) *httputil.ReverseProxy {
	t.Helper()
	address, err := url.Parse(target)
	rig.Must(t, err)
	return &httputil.ReverseProxy{
		Transport:     rig.Client.Transport,
		FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(address)
			// Compression would hide from a test what is sent.
			r.Out.Header.Del("Accept-Encoding")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

func serve(t *testing.T, proxy http.Handler, handle func(http.ResponseWriter, *http.Request, http.Handler)) string {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// net/http closes a request's body once the answer starts, and a proxy that
		// is still reading it then cuts the answer short.
		_ = rig.ReadAhead(&r.Body)
		handle(w, r, proxy)
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	return front.URL
}

// Ahead is a transport that calls a hook before each request, so that a test
// can slip a change in between a backend's calls.
type Ahead func(*http.Request)

// RoundTrip implements http.RoundTripper.
func (hook Ahead) RoundTrip(request *http.Request) (*http.Response, error) {
	hook(request)
	return rig.Client.Transport.RoundTrip(request)
}
