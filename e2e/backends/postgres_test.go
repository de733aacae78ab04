package backends_test

import (
	"io"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// onPostgres returns a team with a new database. Each setting is its source's.
func onPostgres(t *testing.T, server rig.Postgres, engine, database string, settings ...string) team {
	server.Database(t, database)
	m := newTeam(t, engine, site{
		Source: watch(server.URL("tfwhod", database), settings...), Env: []string{"PG_CONN_STR=" + server.URL("tf", database)},
		Backend: "terraform {\n  backend \"pg\" {}\n}\n", State: "postgres://" + server.Address + "/" + database + "/terraform_remote_state/default",
	})
	server.SQL(t, database, `grant usage on schema terraform_remote_state to tfwhod;
		grant select (id, name) on terraform_remote_state.states to tfwhod`)
	return m
}

// freezeUnwrapped leaves a holder that is connected, and of which nothing else is known.
func (m team) freezeUnwrapped() {
	m.t.Helper()
	frozen := stage.Launch(m.t, m.ana.Bare(m.engine, "apply"))
	frozen.Await("Enter a value")
	frozen.SignalGroup(syscall.SIGSTOP)
	m.ana.AwaitVerdict(m.state, pb.Verdict_VERDICT_UNKNOWN)
}

// secondPort returns another address of the server, as a pooler or a tunnel has.
func secondPort(t *testing.T, server rig.Postgres) rig.Postgres {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	carry := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server.Address); err == nil {
				go carry(far, near)
				go carry(near, far)
			}
		}
	}()
	return rig.Postgres{Address: listener.Addr().String()}
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t)
	eachEngine(t, func(t *testing.T, engine, name string) {
		m := onPostgres(t, server, engine, name)

		// The state has no row yet, so these runs hold the creation lock.
		if lock := m.unwrappedLockIsListed(); !strings.Contains(strings.Join(lock.GetEvidence(), " "), "It is creating this state") {
			t.Errorf("the first apply's lock is %v", lock)
		}
		m.crashFreesLock()
		m.ana.Run(name, "apply", "-auto-approve").Want(0)

		rig.WriteFile(t, filepath.Join(m.ana.Dir, "more.tf"), `resource "terraform_data" "more" {}`)
		run, lock := m.applyToPrompt()
		if lock.GetWho() != stage.Who(t) {
			t.Errorf("the lock is %v", lock)
		}
		// The engine's own Lock Info describes the plan, not the holder.
		blocked := m.ana.Run(name, "plan").Want(1, "ana's apply is waiting at a prompt")
		rig.WriteFile(t, filepath.Join(m.Admin.Dir, "plan.log"), blocked.Stderr)
		m.Admin.Run("explain", "plan.log").Want(0, lock.GetName(), "leave the lock alone")
		run.SignalGroup(syscall.SIGKILL)
		m.ana.AwaitLock(m.state, "gone", nil)

		// A connected holder would not notice a release, and would overwrite the next run.
		m.freezeUnwrapped()
		m.unlock().Want(4, "still connected", "--override")
		m.Admin.Run("unlock", m.state, "--reason", "it hangs", "--yes").Want(4, "still connected")
		m.Admin.Run("unlock", m.state, "--reason", "it hangs", "--yes", "--override").Want(3)
		m.Admin.Run("approve", m.state, "--yes").Want(4, "your own request")
		m.ana.Run("approve", "--yes").Want(4, "not an approver")
		m.plan().Want(1, "Error acquiring the state lock")
		m.Person("raj", "approver").Run("approve", m.state, "--yes").Want(0)
		m.ana.AwaitLock(m.state, "gone", nil)

		m.holdIsRefused()
		// Neither a kill nor the row that appears in mid-apply takes a live run's lock away.
		if history := m.Admin.Run("history", "--json").Want(0).Stdout; strings.Contains(history, pb.EventKind_EVENT_KIND_LOCK_LOST.String()) {
			t.Errorf("a run was thought to have lost its lock:\n%s", history)
		}
		m.keptSecret(rig.PostgresPassword)
	})
}

func TestPostgresUnderAnotherHostName(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t)
	listed, unlisted := secondPort(t, server), secondPort(t, server)
	m := onPostgres(t, server, rig.Program(t, "tofu"), "infra", "approvals: solo", "aliases: [\""+listed.Address+"\"]")
	m.unwrapped("apply", "-auto-approve").Want(0)
	rig.WriteFile(t, filepath.Join(m.ana.Dir, "more.tf"), `resource "terraform_data" "more" {}`)

	// The session names its run, so no alias is needed to tie the two.
	m.ana = m.ana.With("PG_CONN_STR=" + unlisted.URL("tf", "infra"))
	run, _ := m.applyToPrompt()
	m.Admin.Run("unlock", m.state, "--reason", "it hangs", "--yes").Want(4, "its run is alive")
	run.Type("no\n")
	run.Wait().Want(1)
	m.ana.AwaitLock(m.state, "gone", nil)

	// An alias leads a command from that folder to the lock.
	m.ana = m.ana.With("PG_CONN_STR=" + listed.URL("tf", "infra"))
	m.freezeUnwrapped()
	m.unlock().Want(4, "still connected")
	m.Admin.Run("unlock", m.state, "--reason", "it hangs", "--yes", "--override").Want(0, "Released")
	m.plan().Want(0)
}
