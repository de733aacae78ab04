package story

import (
	"strings"
	"syscall"

	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Furnish leaves a live lock, a dead one, a hold and an open request to look
// at, and returns a link that opens the web page as the approver.
func (s *Story) Furnish() (link string) {
	for _, key := range []string{"prod/dns.tfstate", "prod/database.tfstate"} {
		apply := s.Ana.In(s.Stage.Project(s.enginePath, key, code)).Start(s.engine, "apply")
		apply.Await(prompt)
		if s.Ana.AwaitBound(stage.State(key)); key == "prod/database.tfstate" {
			apply.SignalGroup(syscall.SIGKILL)
			s.Ana.AwaitVerdict(stage.State(key), pb.Verdict_VERDICT_DEAD)
		}
	}
	s.Stage.S3.Put(s.t, "prod/billing.tfstate", []byte("{}"))
	s.Raj.Run("hold", stage.State("prod/billing.tfstate"), "--reason", "month-end freeze", "--for", "8h").Want(0)
	s.Ben.Run("unlock", state, "--reason", "ana's laptop crashed again", "--yes").Want(3)
	return strings.TrimSpace(s.Raj.Run("ui", "--print").Want(0, s.Stage.URL).Stdout)
}
