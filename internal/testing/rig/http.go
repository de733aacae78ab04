package rig

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// Client is for tests' own calls. Closing any httptest server hangs up the default
// client's connections, which can fail a call that a parallel test is making.
var Client = &http.Client{Transport: &http.Transport{}}

// Proxy passes calls on to target, over Client's connections.
func Proxy(target *url.URL) *httputil.ReverseProxy {
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = Client.Transport
	return proxy
}

// ReadAhead replaces a body with a copy in memory.
func ReadAhead(body *io.ReadCloser) error {
	defer (*body).Close()
	whole, err := io.ReadAll(*body)
	*body = io.NopCloser(bytes.NewReader(whole))
	return err
}
