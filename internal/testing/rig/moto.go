package rig

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
)

// Moto starts moto, whose conditional requests behave as AWS documents them.
func Moto(t T) S3 {
	t.Helper()
	program, address := Program(t, "moto_server"), FreeAddress(t)
	RunServer(t, exec.Command(program, "-H", "127.0.0.1", "-p", portOf(address)), os.Kill, func() bool { return Listens(address) })
	front := httptest.NewServer(inOnePiece(address))
	t.Cleanup(front.Close)
	return S3{URL: front.URL}.withBucket(t)
}

// inOnePiece passes on each request and answer whole. Moto sends an answer's
// headers ahead of its body, and on a busy machine the AWS SDK can hang up between
// the two. It then repeats a conditional write that has worked, and the engine
// fails on its own lock.
func inOnePiece(address string) http.Handler {
	proxy := Proxy(&url.URL{Scheme: "http", Host: address})
	proxy.ModifyResponse = func(answer *http.Response) error { return ReadAhead(&answer.Body) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 || ReadAhead(&r.Body) == nil {
			proxy.ServeHTTP(w, r)
		}
	})
}
