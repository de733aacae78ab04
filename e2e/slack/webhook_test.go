package slack_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/tfwho/tfwho/internal/plain"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const hookKey = "a key that is thirty-two bytes.."

// receiver checks signatures as Standard Webhooks describes, and drops repeats by ID.
type receiver struct {
	t          *testing.T
	mu         sync.Mutex
	down       bool
	refused    int
	ids, kinds []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down {
		r.refused++
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	body, _ := io.ReadAll(request.Body)
	id := request.Header.Get("webhook-id")
	signature := hmac.New(sha256.New, []byte(hookKey))
	signature.Write([]byte(id + "." + request.Header.Get("webhook-timestamp") + "." + string(body)))
	payload := &pb.WebhookPayload{}
	if err := protojson.Unmarshal(body, payload); err != nil || payload.GetLock().GetName() != payload.GetEvent().GetLock() ||
		request.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(signature.Sum(nil)) {
		r.t.Errorf("bad delivery (%v): %v %s", err, request.Header, body)
	}
	if !slices.Contains(r.ids, id) {
		r.ids, r.kinds = append(r.ids, id), append(r.kinds, plain.Word(payload.GetEvent().GetKind()))
	}
}

func (r *receiver) await(what string, done func() bool) {
	r.t.Helper()
	rig.Eventually(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return done()
	})
}

func TestWebhooksAreSignedAndCatchUpInOrder(t *testing.T) {
	hook := &receiver{t: t}
	server := httptest.NewServer(hook)
	t.Cleanup(server.Close)
	w := start(t, slacktest.HTTP, setup{
		sections: fmt.Sprintf("webhooks: [{url: %q}]", server.URL+"/secret-path"),
		// With no bot token, this is a team that does not use Slack.
		env: []string{"SLACK_BOT_TOKEN=", "TFWHO_WEBHOOK_SECRET=whsec_" + base64.StdEncoding.EncodeToString([]byte(hookKey))},
	})
	w.lock("prod/healthy", "ana@mbp")
	w.S3.Delete(t, "prod/healthy.tflock")
	id := w.lock("prod/db", "ana@mbp")
	asker := w.Person("kim", "member")
	asker.Run("ping", id).Want(0)
	hook.await("the ping arrives", func() bool {
		hook.down = len(hook.kinds) > 0
		return hook.down
	})

	asker.Run("unlock", id, "--reason", "stuck", "--yes").Want(3)
	w.Admin.Run("approve", id, "--yes").Want(0)
	hook.await("a delivery is tried again", func() bool { return hook.refused > 1 })
	if log := w.Daemon.Output(); !strings.Contains(log, "502") || strings.Contains(log, "secret-path") {
		t.Errorf("the log should name the failure and not the path:\n%s", log)
	}
	w.KillDaemon()
	hook.await("the receiver is back", func() bool {
		hook.down = false
		return true
	})
	w.StartDaemon()
	hook.await("the last event arrives", func() bool { return slices.Contains(hook.kinds, "recovery needed") })
	if want := []string{"ping due", "unlock requested", "released", "recovery needed"}; !slices.Equal(hook.kinds, want) {
		t.Errorf("got %q, want %q", hook.kinds, want)
	}
}
