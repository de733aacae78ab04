package rig

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket is the bucket that every S3 rig starts with.
const Bucket = "tfstate"

// S3 is an S3 server on loopback.
type S3 struct{ URL string }

// MemoryS3 starts an S3 server inside this process.
func MemoryS3(t T) S3 {
	t.Helper()
	server := httptest.NewServer(conditionalDelete(gofakes3.New(s3mem.New()).Server()))
	t.Cleanup(server.Close)
	return S3{URL: server.URL}.withBucket(t)
}

// LaxS3 starts, inside this process, an S3 server that ignores If-Match on a
// delete, as MinIO does.
func LaxS3(t T) S3 {
	t.Helper()
	server := httptest.NewServer(gofakes3.New(s3mem.New()).Server())
	t.Cleanup(server.Close)
	return S3{URL: server.URL}.withBucket(t)
}

// conditionalDelete makes gofakes3 honour If-Match on DELETE, as AWS does.
func conditionalDelete(s3 http.Handler) http.Handler {
	var mu sync.Mutex
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if want := r.Header.Get("If-Match"); want != "" && r.Method == http.MethodDelete {
			head := httptest.NewRecorder()
			s3.ServeHTTP(head, httptest.NewRequest(http.MethodHead, r.URL.RequestURI(), nil))
			switch {
			case head.Code == http.StatusNotFound:
				http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
				return
			case head.Header().Get("ETag") != want:
				http.Error(w, "<Error><Code>PreconditionFailed</Code></Error>", http.StatusPreconditionFailed)
				return
			}
		}
		s3.ServeHTTP(w, r)
	})
}

func (s S3) withBucket(t T) S3 {
	t.Helper()
	s.Put(t, "", nil)
	return s
}

// Backend returns a terraform block that keeps state at key, with a lock file.
func (s S3) Backend(key string) string {
	return fmt.Sprintf(`terraform {
  backend "s3" {
    bucket       = %q
    key          = %q
    region       = "us-east-1"
    use_lockfile = true

    endpoints                   = { s3 = %[3]q, dynamodb = %[3]q, sts = %[3]q, iam = %[3]q }
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }
}
`, Bucket, key, s.URL)
}

// Put writes an object in the bucket.
func (s S3) Put(t T, key string, content []byte) {
	t.Helper()
	if code, body := s.do(t, http.MethodPut, key, content); code != http.StatusOK {
		t.Fatalf("PUT %s: %d %s", key, code, body)
	}
}

// Get returns an object in the bucket, if it is there.
func (s S3) Get(t T, key string) (content []byte, found bool) {
	t.Helper()
	code, body := s.do(t, http.MethodGet, key, nil)
	if code != http.StatusOK && code != http.StatusNotFound {
		t.Fatalf("GET %s: %d %s", key, code, body)
	}
	return body, code == http.StatusOK
}

// Delete removes an object from the bucket, as a careless person would.
func (s S3) Delete(t T, key string) {
	t.Helper()
	if code, body := s.do(t, http.MethodDelete, key, nil); code != http.StatusNoContent {
		t.Fatalf("DELETE %s: %d %s", key, code, body)
	}
}

func (s S3) do(t T, method, key string, content []byte) (int, []byte) {
	t.Helper()
	request, err := http.NewRequest(method, s.URL, bytes.NewReader(content))
	Must(t, err)
	request.URL.Path = "/" + Bucket + "/" + key
	// The rigs check no signature, but moto treats a call without one as anonymous.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0")
	response, err := Client.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	return response.StatusCode, body
}
