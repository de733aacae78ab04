package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// answerYes runs a command on a terminal, and agrees to its question once meanwhile has run.
func answerYes(t *testing.T, person stage.Person, question string, meanwhile func(), args ...string) stage.Result {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	rig.Must(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	command := person.Command(args...)
	command.Stdin = terminal
	process := stage.Launch(t, command)
	process.Await(question)
	meanwhile()
	_, err = keyboard.WriteString("y\n")
	rig.Must(t, err)
	return process.Wait()
}

func TestAYesAnswersOnlyTheQuestionThatWasAsked(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)})
	bo, raj, kim := s.Person("bo", "member"), s.Person("raj", "approver", "raj@*"), s.Person("kim", "approver")
	s.S3.Put(t, "app.tflock", []byte(`{"ID": "one", "Who": "x@y"}`))
	state := stage.State("app")

	boAsks := func() { bo.Run("unlock", state, "--reason", "looks stuck", "--yes").Want(3) }
	answerYes(t, raj, "Ask for approval", boAsks, "unlock", state, "--reason", "job was cancelled").
		Want(3, "bo's request was open already: looks stuck", "Your reason is shown with it")
	shown := kim.Run("locks").Want(0, "looks stuck", "raj also asked", "job was cancelled").Stdout
	next := strings.Fields(regexp.MustCompile(`Next: tfwho (approve .*)`).FindStringSubmatch(shown)[1])

	boWithdraws := func() { bo.Run("deny", state).Want(0, "Withdrew your request") }
	answerYes(t, kim, "Approve the request", boWithdraws, "approve", state).Want(4, "that request is closed")
	kim.Run(append(next, "--yes")...).Want(4, "that request is closed")
	kim.Run("approve", state, "--request", "", "--yes").Want(1, "--request is empty")
	kim.Run("approve", state, "--yes").Want(4, "raj asks: job was cancelled", "--request "+s.Admin.Lock(state).GetRequest().GetId())

	kim.Run("deny", state, "--reason", "it still runs").Want(0, "Denied")
	raj.Run("locks").Want(0, "kim denied raj's request", "it still runs", "It has blocked raj.")

	// The lock comes to be one that raj may release alone, while he is asked whether to ask.
	s.S3.Put(t, "own.tflock", []byte(`{"ID": "two", "Who": "raj@x1"}`))
	relaxRules := func() {
		s.StopDaemon()
		s.WriteConfig(stage.WatchBucket + "    approvals: solo\n")
		s.StartDaemon()
	}
	answerYes(t, raj, "Ask for approval", relaxRules, "unlock", stage.State("own"), "--reason", "mine").Want(3, "You can give it")
}
