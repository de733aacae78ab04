package backends_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestARunShowsWhenItsAddressHasAQuery(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	address := strings.Replace(server.URL, "//", "//u:CANARY@", 1) + "/s/aB3dCANARY1x9Zq7Lm2Np/app?token=CANARY"
	m := newTeam(t, rig.Program(t, "tofu"), site{
		Source: watch(t.TempDir()), Backend: fmt.Sprintf("terraform {\nbackend \"http\" {\naddress = %[1]q\nlock_address = %[1]q\n}\n}\n", address),
	})
	m.ana.Start("tofu", "apply").Await("Enter a value")
	rig.Eventually(t, "the run is shown", func() bool { return strings.Contains(m.Admin.Run("locks").Want(0).Stdout, "waiting at a prompt") })
	if shown := m.ana.Run("locks", ".").Want(0, stage.Who(t), "/s/masked-").Stdout; strings.Contains(shown, "CANARY") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
}
