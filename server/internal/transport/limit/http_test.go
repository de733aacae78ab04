package limit

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/test/bufconn"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/auth"
)

func readAll(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
}

func TestOnlyALogOrARunbookMayBeLarge(t *testing.T) {
	large, routes := strings.Repeat("x", usualSize+1), HTTP(http.HandlerFunc(readAll))
	for _, c := range []struct {
		path string
		body io.Reader
		want int
	}{
		{"/v1/runbook:diagnose", strings.NewReader(large), http.StatusOK},
		{"/v1/runbook:diagnose", strings.NewReader(strings.Repeat(large, 40)), http.StatusRequestEntityTooLarge},
		{"/v1/tokens", strings.NewReader(large), http.StatusRequestEntityTooLarge},
		{"/v1/tokens", io.MultiReader(strings.NewReader(large)), http.StatusBadRequest},
	} {
		answer := httptest.NewRecorder()
		if routes.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, c.path, c.body)); answer.Code != c.want {
			t.Errorf("%s: got %d, want %d", c.path, answer.Code, c.want)
		}
	}
}

// serve returns a way to connect to route behind the limits.
func serve(t *testing.T, route http.HandlerFunc) (dial func() net.Conn) {
	listener, server := bufconn.Listen(4096), &http.Server{Handler: HTTP(route)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return func() net.Conn {
		conn, err := listener.Dial()
		rig.Must(t, err)
		return conn
	}
}

func TestOnlyABodyThatWasBegunIsReadToItsEnd(t *testing.T) {
	const size = 100_000
	for begun, wantUnread := range map[int64]int{0: size, 10: 0} {
		body := strings.NewReader(strings.Repeat("[", size))
		HTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, begun)
			w.WriteHeader(http.StatusBadRequest)
		})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/locks:hold", body))
		if body.Len() != wantUnread {
			t.Errorf("refused after %d bytes, %d were left unread", begun, body.Len())
		}
	}
}

func TestAStalledBodyDelaysOnlyOtherLargeOnesAndNotForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dial, start := serve(t, readAll), time.Now()
		post := func(stated, sent int) net.Conn {
			conn := dial()
			fmt.Fprintf(conn, "POST /v1/runbook:import HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s", stated, strings.Repeat("x", sent))
			return conn
		}
		post(bulkSize, 2*smallSize)
		for _, c := range []struct {
			size int
			wait time.Duration
		}{{0, 0}, {usualSize, 0}, {2 * usualSize, patience}} {
			answer, _ := io.ReadAll(post(c.size, c.size))
			if !strings.Contains(string(answer), "200 OK") || time.Since(start) != c.wait {
				t.Errorf("%d bytes: got %q after %v, want a wait of %v", c.size, answer, time.Since(start), c.wait)
			}
		}
	})
}

func TestAnAnswerGoesOnOnlyWhileItIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failed := make(chan time.Time)
		conn := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
			failed <- time.Now()
		})()
		fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
		for range 5 {
			time.Sleep(patience / 2)
			_, err := io.CopyN(io.Discard, conn, smallSize)
			rig.Must(t, err)
		}
		if last := time.Now(); (<-failed).Sub(last) != patience {
			t.Errorf("the writer gave up after %v", time.Since(last))
		}
	})
}

func TestStrangersAtItsAddressUseUpNothingOfATokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		routes := HTTP(http.HandlerFunc(readAll))
		post := func(token auth.TokenHash, body io.Reader) int {
			answer, ctx := httptest.NewRecorder(), auth.With(t.Context(), auth.Caller{Token: token})
			routes.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", body))
			return answer.Code
		}
		large, start := strings.Repeat("x", 2*smallSize), time.Now()
		stalled, giveUp := io.Pipe()
		time.AfterFunc(time.Minute, func() { giveUp.Close() })
		for range 4 {
			go post("", io.MultiReader(strings.NewReader(large), stalled))
		}
		synctest.Wait()
		for code := 0; code != http.StatusTooManyRequests; {
			code = post("", nil)
		}
		if code := post("t", strings.NewReader(large)); code != http.StatusOK || time.Since(start) > 0 {
			t.Errorf("got %d after %v", code, time.Since(start))
		}
		time.Sleep(time.Minute)
	})
}
