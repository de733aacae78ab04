// Package story plays tfwho's main job from end to end, with real binaries and
// a real engine. The test checks it in silence, and the demo narrates it.
package story

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	key    = "prod/network.tfstate"
	code   = `resource "terraform_data" "vpc" { input = "10.0.0.0/16" }`
	prompt = "Enter a value"
	// A person's Slack account.
	anaInSlack = "U0ANA"
)

var state = stage.State(key)

// Story is a daemon, a team of three and one Terraform folder.
type Story struct {
	Stage *stage.Stage
	// Ana is a member whose Who this machine has, Ben another, and Raj an approver.
	Ana, Ben, Raj stage.Person

	t   rig.T
	out io.Writer
	// engine is the name that people type, and enginePath the pinned program.
	engine, enginePath string
	slack              *slacktest.Slack
}

// Set sets the fixture, and has Play narrate to out.
func Set(t rig.T, out io.Writer, enginePath string, s3 rig.S3) *Story {
	return SetWith(t, out, enginePath, s3, "")
}

// SetWith is Set with the tfwho and tfwhod that are installed in binDir.
func SetWith(t rig.T, out io.Writer, enginePath string, s3 rig.S3, binDir string) *Story {
	slack := slacktest.Start(t, slacktest.HTTP, slacktest.User{ID: anaInSlack}, slacktest.User{ID: "U0BEN"}, slacktest.User{ID: "U0RAJ"})
	s := &Story{t: t, out: out, engine: filepath.Base(enginePath), enginePath: enginePath, slack: slack}
	s.Stage = stage.Start(t, stage.Options{S3: s3, BinDir: binDir, Env: slack.Env(), Config: fmt.Sprintf(`
sources:
  - url: s3://%s
people:
  - {name: ana, role: member, slack: %s, who: [%q]}
  - {name: ben, role: member, slack: U0BEN}
  - {name: raj, role: approver, slack: U0RAJ}
slack: {channel: %s, api_url: %q}
`, rig.Bucket, anaInSlack, stage.Who(t), slacktest.Channel, slack.APIURL())})
	slack.SendTo(s.Stage.URL)
	dir := s.Stage.Project(enginePath, key, code)
	s.Ana, s.Ben, s.Raj = s.Stage.Person("ana", "member").In(dir), s.Stage.Person("ben", "member").In(dir), s.Stage.Person("raj", "approver").In(dir)
	return s
}

// Play plays the story, and ends the test at the first thing that is not as told.
func (s *Story) Play() {
	apply, lock := s.leaveAtPrompt()
	s.blockSecondRun(lock)
	s.killAndClick(apply, lock)
	s.approveUnknownLock()
}

func (s *Story) leaveAtPrompt() (*stage.Process, *pb.Lock) {
	s.say("1. ana starts an apply and leaves it at the prompt.")
	s.typed(s.Ana, "tfwho", s.engine, "apply")
	apply := s.Ana.Start(s.engine, "apply")
	apply.Await(prompt)
	lock := s.Ben.AwaitLock(state, "bound to a run at its prompt", func(lock *pb.Lock) bool {
		return lock.GetBound() && lock.GetRun().GetStatus().GetPhase() == pb.Phase_PHASE_PROMPT
	})
	s.run(s.Ben, "locks").Want(0, "ALIVE", lock.GetId(), "ana's apply is waiting at a prompt. Heartbeat")

	s.say("   Nobody can release a live lock: not an approver, not its owner, not an admin.")
	s.run(s.Raj, "unlock", lock.GetId(), "--reason", "looks stuck", "--yes").Want(4, "its run is alive")
	for _, person := range []stage.Person{s.Ana, s.Stage.Admin} {
		person.Run("unlock", lock.GetId(), "--reason", "looks stuck", "--yes").Want(4, "its run is alive")
	}
	s.wantStored(lock.GetId())
	return apply, lock
}

func (s *Story) blockSecondRun(lock *pb.Lock) {
	s.say("2. ben's plan fails on the lock. He sends the error to the runbook.")
	s.typed(s.Ben, s.engine, "plan")
	failed := stage.Launch(s.t, s.Ben.Bare(s.enginePath, "plan")).Wait().Want(1, "Error acquiring the state lock")
	request, err := json.Marshal(map[string]string{"text": failed.Stderr})
	rig.Must(s.t, err)
	s.typed(s.Ben, "curl", "-d", "@error.json", "$TFWHO_SERVER/v1/runbook:diagnose")
	code, answer := s.Ben.REST(http.MethodPost, "/v1/runbook:diagnose", string(request))
	diagnosis := &pb.DiagnoseResponse{}
	if code != http.StatusOK || protojson.Unmarshal([]byte(answer), diagnosis) != nil || len(diagnosis.GetMatches()) == 0 {
		s.t.Fatalf("diagnose answered %d: %s", code, answer)
	}
	entry, parsed := diagnosis.GetMatches()[0].GetEntry(), diagnosis.GetMatches()[0].GetLock()
	if entry.GetId() != "state-lock-held" || entry.GetPair() == 0 || entry.GetFix() == "" || entry.GetWorseMove() == "" ||
		parsed.GetId() != lock.GetId() || parsed.GetWho() != lock.GetWho() || parsed.GetOperation() != "OperationTypeApply" {
		s.t.Fatalf("diagnose answered: %s", answer)
	}
	firstLine := func(text string) string { line, _, _ := strings.Cut(text, "\n"); return line }
	s.show(fmt.Sprintf("entry:      %s\npair:       %s\nlock:       %s by %s, %s\nfix:        %s\nworse move: %s",
		entry.GetId(), entry.GetPair(), parsed.GetId(), parsed.GetWho(), parsed.GetVerdict(), firstLine(entry.GetFix()), firstLine(entry.GetWorseMove())))
}

func (s *Story) killAndClick(apply *stage.Process, lock *pb.Lock) {
	s.say("3. ana's wrapper and engine are killed with kill -9.")
	killed := time.Now()
	apply.SignalGroup(syscall.SIGKILL)
	// Waiting on Slack first shows that nobody had to ask for the verdict.
	message := s.slack.WaitMessage(anaInSlack, "DEAD", "No process of it is left", "[ Unlock ]")
	s.say(fmt.Sprintf("   %d ms later the lock is proven dead, and ana has this in Slack:", time.Since(killed).Milliseconds()))
	s.show(message.String())
	s.Ben.Run("locks").Want(0, "DEAD", lock.GetId())

	s.say("4. ana clicks Unlock. The lock is removed, and the message is rewritten.")
	s.slack.Click(anaInSlack, message, "unlock")
	rewritten := s.slack.WaitMessage(anaInSlack, "Released by ana")
	s.show(rewritten.String())
	if len(s.slack.Messages(anaInSlack)) != 1 || len(rewritten.ActionIDs()) > 0 {
		s.t.Fatalf("ana should have one message, without buttons: %v", s.slack.Messages(anaInSlack))
	}
	s.wantStored("")
	s.run(s.Ben, "history", "--limit", "3").Want(0, "released", "ana (Slack)", "Reason: pressed Unlock in Slack", lock.GetId())
	s.typed(s.Ben, "tfwho", s.engine, "plan")
	s.Ben.Run(s.engine, "plan").Want(0, "1 to add")
	s.show("Plan: 1 to add, 0 to change, 0 to destroy.")
}

func (s *Story) approveUnknownLock() {
	s.say("5. An apply that ran without tfwho is killed. Only a look by ana could show that, so ben needs a second person.")
	lock := s.strandUnwrapped()
	s.run(s.Ben, "locks").Want(0, "UNKNOWN", lock.GetId())
	s.run(s.Ben, "unlock", lock.GetId(), "--reason", "ana's laptop crashed", "--yes").Want(3, "awaits approval")
	s.Ben.Run("approve", lock.GetId(), "--yes").Want(4, "your own request")
	s.wantStored(lock.GetId())
	s.run(s.Raj, "approve", lock.GetId(), "--yes").Want(0, "Released")
	s.wantStored("")
	s.Ben.Run("history", lock.GetId()).Want(0, "raj", "Asked for by ben", "ana's laptop crashed")

	s.say("   An approval is for that very lock. Given again, it spares the next holder.")
	next := s.strandUnwrapped()
	if code, answer := s.Raj.REST(http.MethodPost, "/v1/"+lock.GetName()+":approve", "{}"); !strings.Contains(answer, "LOCK_GONE") {
		s.t.Fatalf("a second approval answered %d: %s", code, answer)
	}
	s.run(s.Raj, "approve", next.GetId(), "--yes").Want(4, "no open request")
	s.wantStored(next.GetId())
}

func (s *Story) strandUnwrapped() *pb.Lock {
	apply := stage.Launch(s.t, s.Ana.Bare(s.enginePath, "apply"))
	apply.Await(prompt)
	apply.SignalGroup(syscall.SIGKILL)
	apply.Wait()
	return s.Ben.AwaitVerdict(state, pb.Verdict_VERDICT_UNKNOWN)
}

// wantStored checks in S3 itself that the lock has this ID, or that there is none.
func (s *Story) wantStored(lockID string) {
	s.t.Helper()
	payload, found := s.Stage.S3.Get(s.t, key+".tflock")
	if found != (lockID != "") || !strings.Contains(string(payload), lockID) {
		s.t.Fatalf("S3 should have the lock %q, and has: %s", lockID, payload)
	}
}

func (s *Story) run(person stage.Person, args ...string) stage.Result {
	s.t.Helper()
	s.typed(person, append([]string{"tfwho"}, args...)...)
	result := person.Run(args...)
	s.show(result.Stdout + result.Stderr)
	return result
}

func (s *Story) say(sentence string) { fmt.Fprintf(s.out, "\n%s\n", sentence) }

func (s *Story) typed(person stage.Person, words ...string) {
	for i, word := range words {
		if strings.Contains(word, " ") {
			words[i] = `"` + word + `"`
		}
	}
	fmt.Fprintf(s.out, "\n   %s$ %s\n", person.Name, strings.Join(words, " "))
}

func (s *Story) show(text string) {
	for line := range strings.Lines(strings.TrimSpace(text) + "\n") {
		fmt.Fprint(s.out, "   | ", line)
	}
}
