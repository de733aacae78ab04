//go:build linux

package wrapper

import (
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestNobodyReleasesALiveUnknownLockAlone(t *testing.T) {
	onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
		holder := s.bare("apply")
		holder.Await(prompt)
		// Ana owns it, but from here she cannot see it.
		ana := s.elsewhere(s.ana)
		id := s.ana.AwaitVerdict(s.state, unknown).GetId()
		ana.Run(s.engine, "force-unlock", "-force", id).Want(4, "UNKNOWN", "Next: tfwho unlock "+id)
		ana.Run("unlock", "--reason", "it is mine", "--yes").Want(3)
		ana.Run("unlock", "--reason", "it is mine", "--yes").Want(3)
		holder.Type("yes\n")
		holder.Wait().Want(0)
	})
}

func TestForceUnlockOfAColleaguesHold(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		raj := s.colleague("raj", "member")
		raj.Run("hold", s.state, "--reason", "a migration", "--for", "1h").Want(0)
		id := s.ana.Lock(s.state).GetId()
		s.ana.Run(s.engine, "force-unlock", "-force", id).Want(4, "HELD", "Next: tfwho unlock "+id)

		// She thinks better of it at the engine's prompt, so what happens next is not her doing.
		insisting := s.ana.With("TFWHO_INSIST=1")
		unsure := insisting.Start(s.engine, "force-unlock", id)
		unsure.Await(prompt)
		unsure.Type("no\n")
		unsure.Wait().Want(1)
		s.S3.Delete(t, s.key+".tflock")
		s.ana.AwaitLock(s.state, "gone", nil)
		wantNoText(t, s.ana.Run("history", s.state, "--all").Want(0, "the lock was still there").Stdout, "went during")

		raj.Run("hold", s.state, "--reason", "a migration", "--for", "1h").Want(0)
		insisting.Run(s.engine, "force-unlock", "-force", s.ana.Lock(s.state).GetId()).Want(0, "successfully unlocked")
		history := s.ana.Run("history", s.state).Want(0, "Insisted on a force-unlock", "It went during ana's force-unlock").Stdout
		if !strings.Contains(strings.Join(strings.Fields(history), " "), "lock freed ana HELD") {
			t.Errorf("the history does not say who freed it:\n%s", history)
		}

		raj.Run("hold", s.state, "--reason", "a migration", "--for", "1h").Want(0)
		raj.Run(s.engine, "force-unlock", "-force", s.ana.Lock(s.state).GetId()).Want(0, "successfully unlocked")
	})
}

func TestForceUnlockRunsWhereTfwhoCannotRelease(t *testing.T) {
	s := newFixture(t, "tofu", quick, "read_only: true")
	lock := func() {
		s.S3.Put(t, s.key+".tflock", []byte(`{"ID": "theirs", "Who": "raj@x1", "Operation": "OperationTypeApply"}`))
	}
	lock()
	s.ana.Run("tofu", "force-unlock", "-force", "theirs").Want(0, "UNKNOWN", "successfully unlocked")
	s.StopDaemon()
	s.WriteConfig(stage.WatchBucket)
	lock()
	s.ana.With("TFWHO_SERVER=http://"+rig.FreeAddress(t)).Run("tofu", "force-unlock", "-force", "theirs").Want(0, "successfully unlocked")
}
