package rig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"
)

// DirectoryBucket is the name that Bucket has behind AsDirectoryBucket.
const DirectoryBucket = Bucket + "--use1-az4--x-s3"

// Session is the most that a caller's policy allows of s3express:CreateSession.
type Session string

// The sessions.
const (
	NoSession        Session = ""
	ReadOnlySession  Session = "ReadOnly"
	ReadWriteSession Session = "ReadWrite"
)

// AsDirectoryBucket returns an endpoint at which the bucket follows the rules that
// AWS documents for directory buckets: each call needs a session, and a listing's
// prefix must end in a slash.
func (s S3) AsDirectoryBucket(t T, allowed Session) string {
	t.Helper()
	target, err := url.Parse(s.URL)
	Must(t, err)
	bucket := Proxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, session := r.URL.Query(), Session(r.Header.Get("X-Amz-S3session-Token"))
		switch prefix := query.Get("prefix"); {
		case query.Has("session") && allowed != NoSession:
			fmt.Fprintf(w, "<CreateSessionResult><Credentials><SessionToken>%s</SessionToken><SecretAccessKey>test</SecretAccessKey>"+
				"<AccessKeyId>test</AccessKeyId><Expiration>%s</Expiration></Credentials></CreateSessionResult>",
				allowed, time.Now().Add(5*time.Minute).UTC().Format(time.RFC3339))
		case session == NoSession, session == ReadOnlySession && r.Method != http.MethodGet:
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		case prefix != "" && !strings.HasSuffix(prefix, "/"):
			http.Error(w, "<Error><Code>InvalidRequest</Code></Error>", http.StatusBadRequest)
		default:
			r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, DirectoryBucket, Bucket, 1), ""
			bucket.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}
