//go:build linux

package wrapper

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// ownLines returns what tfwho added under an error.
func ownLines(stderr string) []string {
	_, own, _ := strings.Cut(stderr, "tfwho: ")
	return strings.Split(strings.TrimSuffix(own, "\n"), "\n")
}

func TestALockErrorNamesTheHolderAndTheNextMove(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		holder := s.atPrompt()
		raj := s.colleague("raj", "approver")
		check := func(person stage.Person, flag string, wants ...string) {
			t.Helper()
			lines := ownLines(person.Run(s.engine, "plan", flag).Want(1, "Error acquiring the state lock").Stderr)
			if wantText(t, strings.Join(lines, "\n"), wants...); len(lines) > 5 {
				t.Errorf("more than five lines: %q", lines)
			}
		}
		check(raj, "-no-color", stage.Who(t), "ALIVE", "tfwho --wait")
		holder.Await("raj is waiting")

		holder.SignalGroup(syscall.SIGKILL)
		id := s.ana.AwaitVerdict(s.state, dead).GetId()
		check(raj, "-json", "DEAD", "Next: tfwho unlock "+id)
		check(raj.With("TFWHO_SERVER=http://"+rig.FreeAddress(t)), "-input=false", "state-lock-held")
	})
}

func TestWaitersGoInTheOrderTheyCame(t *testing.T) {
	s := newFixture(t, "terraform", quick)
	holder := s.atPrompt()
	raj, mia := s.colleague("raj", "member"), s.colleague("mia", "member")
	quitter := raj.Start("--wait", "terraform", "plan")
	quitter.Await("number 1 in the queue: " + stage.Who(t) + " holds the lock")
	first := raj.Start("--wait", "terraform", "apply")
	first.Await("number 2")
	second := mia.With("TFWHO_WAIT=1").Start("terraform", "plan")
	second.Await("number 3")

	quitter.SignalGroup(syscall.SIGKILL)
	second.Await("number 2")
	holder.Type("no\n")
	first.Await(prompt)
	second.Await("number 1")
	first.Type("yes\n")
	first.Wait().Want(0, "Apply complete!")
	second.Wait().Want(0, "No changes.")
}

func TestAWaiterFollowsAnUnwrappedHolder(t *testing.T) {
	s := newFixture(t, "tofu", quick)
	holder := s.bare("apply")
	holder.Await(prompt)
	waiter := s.colleague("raj", "member").Start("--wait", "tofu", "plan")
	waiter.Await("ALIVE")
	waiter.Await("is on this state")
	s.KillDaemon()
	s.StartDaemon()
	holder.Type("yes\n")
	waiter.Wait().Want(0, "No changes.")
}

func TestForceUnlockIsHeldBackOnALiveLock(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		run := s.atPrompt()
		id := s.ana.Lock(s.state).GetId()
		s.ana.Run(s.engine, "force-unlock", "-force", id).Want(4, "ALIVE", "TFWHO_INSIST=1 tfwho "+s.engine+" force-unlock -force "+id)
		if s.ana.Lock(s.state) == nil {
			t.Fatal("the lock was removed")
		}
		s.ana.With("TFWHO_INSIST=1").Run(s.engine, "force-unlock", "-force", id).Want(0, "ALIVE", "successfully unlocked")
		run.Await("lock has been removed by ana")
		run.SignalGroup(syscall.SIGKILL)

		s.atPrompt().SignalGroup(syscall.SIGKILL)
		id = s.ana.AwaitVerdict(s.state, dead).GetId()
		s.ana.Run(s.engine, "force-unlock", "-force", id).Want(0, "DEAD", "successfully unlocked")
	})
}

func TestAStateThatIsNotWatched(t *testing.T) {
	s := newFixture(t, "terraform", quick)
	local := t.TempDir()
	rig.WriteFile(t, local+"/main.tf", quick)
	ana := s.ana.In(local)
	holder := ana.Start("--wait", "terraform", "apply")
	holder.Await(prompt)
	s.awaitRun("holding", (*pb.RunStatus).GetHolding)
	ana.Run("terraform", "plan").Want(1, stage.Who(t)+" is running apply", "does not watch this state")

	waiter := ana.Start("--wait", "terraform", "plan")
	waiter.Await("number 1 in the queue")
	holder.Type("yes\n")
	waiter.Wait().Want(0, "No changes.")
}

func TestAPostgresSessionIsNamedAfterItsRun(t *testing.T) {
	s := newFixture(t, "tofu", quick)
	s.write(".terraform/terraform.tfstate", `{"backend":{"type":"pg","config":{"conn_str":"postgres://db.test/d"}}}`)
	ana := s.ana.With(script(t, s.ana, "tofu", `echo "name=$PGAPPNAME"`))
	ana.Run("tofu", "plan").Want(0, "name=tfwho-")
	ana.With("PGAPPNAME=mine").Run("tofu", "plan").Want(0, "name=mine")
	wantNoText(t, ana.With("PGAPPNAME=tfwho-OUTER").Run("tofu", "plan").Stdout, "OUTER")
}
