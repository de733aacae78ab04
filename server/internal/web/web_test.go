package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/web"
)

func TestFilesAreServedUnderThePolicyAndRevalidated(t *testing.T) {
	mux := http.NewServeMux()
	rig.Must(t, web.AddRoutes(mux))
	get := func(path, etag string) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("If-None-Match", etag)
		mux.ServeHTTP(response, request)
		return response
	}
	for path, contentType := range map[string]string{"/": "text/html", "/assets/app.js": "text/javascript", "/assets/icon.svg": "image/svg+xml"} {
		header := get(path, "").Header()
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(header.Get("Content-Type"), contentType) || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the headers %v", path, header)
		}
		if code := get(path, header.Get("ETag")).Code; code != http.StatusNotModified {
			t.Errorf("asking again for %s: %d", path, code)
		}
	}
	for _, path := range []string{"/assets/", "/locks"} {
		if code := get(path, "").Code; code != http.StatusNotFound {
			t.Errorf("%s: %d, want 404", path, code)
		}
	}
}
