// Package gcsrig gives tests a Google Cloud Storage emulator. It is apart from
// rig so that other tests do not link Google's libraries.
package gcsrig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// Server is fake-gcs-server inside this process, with rig.Bucket in it.
type Server struct {
	URL  string
	fake *fakestorage.Server
	// mu keeps other calls from coming between a delete and its condition.
	mu sync.Mutex
}

// Start starts a server, which is stopped when the test ends.
func Start(t rig.T) *Server {
	t.Helper()
	s := &Server{}
	listener := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	host := listener.Listener.Addr().String()
	s.URL = "http://" + host
	var err error
	s.fake, err = fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, Scheme: "http", PublicHost: host, ExternalURL: s.URL})
	rig.Must(t, err)
	s.fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: rig.Bucket})
	listener.Start()
	t.Cleanup(listener.Close)
	return s
}

// serve adds ifGenerationMatch on a delete, which the emulator ignores.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if want := r.URL.Query().Get("ifGenerationMatch"); want != "" && r.Method == http.MethodDelete {
		_, name, _ := strings.Cut(r.URL.Path, "/o/")
		if object, err := s.fake.GetObject(rig.Bucket, name); err == nil && strconv.FormatInt(object.Generation, 10) != want {
			http.Error(w, `{"error":{"code":412,"message":"conditionNotMet"}}`, http.StatusPreconditionFailed)
			return
		}
	}
	s.fake.HTTPHandler().ServeHTTP(w, r)
}

// Backend returns a terraform block that keeps its states under prefix.
func (s *Server) Backend(prefix string) string {
	return fmt.Sprintf(`terraform {
  backend "gcs" {
    bucket                  = %q
    prefix                  = %q
    access_token            = "dummy"
    storage_custom_endpoint = "%s/storage/v1/"
  }
}
`, rig.Bucket, prefix, s.URL)
}

// Put writes a new generation of an object.
func (s *Server) Put(name string, content []byte) {
	s.fake.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: rig.Bucket, Name: name}, Content: content})
}

// Delete removes an object.
func (s *Server) Delete(t rig.T, name string) {
	t.Helper()
	rig.Must(t, s.fake.Backend().DeleteObject(rig.Bucket, name))
}
