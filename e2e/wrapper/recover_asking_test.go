//go:build linux

package wrapper

import (
	"syscall"
	"testing"
)

func TestRecoverGivesTheAllClearOnlyWhenItKnows(t *testing.T) {
	const allClear = "No unacknowledged apply"
	s := newFixture(t, "tofu", slow)
	s.midApply().SignalGroup(syscall.SIGKILL)
	s.ana.AwaitVerdict(s.state, dead)
	s.ana.Run("unlock", "--reason", "run died", "--yes").Want(0)
	s.awaitQuiet(s.ana)
	bob := s.colleague("bob", "member")

	wantNoText(t, bob.With("TFWHO_TOKEN=").Run("recover").Want(1, "tfwho login").Stdout, allClear)
	alone := bob.With("TFWHO_TOKEN=", "TFWHO_SERVER=")
	wantNoText(t, alone.Run("recover").Want(0, "No daemon was asked").Stdout, allClear)
	alone.Run("recover", "--json").Want(0, `"daemonAsked": false`)
	s.ana.With("TFWHO_TOKEN=").Run("recover", "--acknowledge", "--yes").Want(1, "nothing was acknowledged")
	s.ana.With("TFWHO_TOKEN=", "TFWHO_SERVER=").Run("recover", "--acknowledge", "--yes").Want(1, "nothing was acknowledged")
	s.ana.Run("recover").Want(0, "terraform_data.quick  id=")

	bob.Run("recover", "nonesuch").Want(0, "Nothing matches nonesuch")
	bob.Run("recover", "nonesuch", "--acknowledge", "--yes").Want(1, "Nothing matches")
	for _, typo := range []string{s.state + "x", s.state[:len(s.state)-len(s.key)]} {
		bob.Run("recover", typo).Want(0, "Nothing matches", "You may mean", "tfwho recover "+s.state+" ")
	}
	bob.With("TF_WORKSPACE=dev").Run("recover").Want(0, allClear, "Another workspace", "tfwho recover "+s.state+" ")

	bob.Run("recover", "--acknowledge", "--yes").Want(0)
	bob.In(t.TempDir()).Run("recover", s.state).Want(0, allClear)
	s.ana.Run("recover").Want(0, allClear, "bob has acknowledged")
	s.ana.Run("recover", "--acknowledge", "--yes").Want(0, "Acknowledged")
	wantNoText(t, s.ana.Run("recover").Want(0, allClear).Stdout, "bob")
}
