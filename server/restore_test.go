package server

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/store"
)

var firstAdmin = auth.Caller{Person: auth.Person{Name: auth.FirstAdmin, Role: pb.Role_ROLE_ADMIN}}

// startIn opens a data folder as a daemon does, and closes it after use.
func startIn(t *testing.T, dir string, use func(*daemon)) {
	t.Helper()
	d := &daemon{options: Options{DataDir: dir}}
	var err error
	d.store, err = store.Open(dir)
	rig.Must(t, err)
	defer d.store.Close()
	d.people, err = auth.Open(d.store, []auth.Person{{Name: "ana", Role: pb.Role_ROLE_APPROVER, Slack: "U0ANA"}})
	rig.Must(t, err)
	rig.Must(t, d.writeAdminFiles("http://127.0.0.1:7420"))
	use(d)
}

// pastTeam is a data folder and its backup. Since the backup, the admin eve was
// removed, one of ben's tokens was revoked, and the first admin lost a Slack account.
type pastTeam struct {
	dir, backup string
	// stale is a copy of the folder from before the backup.
	stale              string
	eve, revoked, kept string
}

func newPastTeam(t *testing.T) pastTeam {
	p := pastTeam{dir: t.TempDir(), stale: t.TempDir(), backup: filepath.Join(t.TempDir(), "backup")}
	startIn(t, p.dir, func(d *daemon) {
		token := func(name string, role pb.Role) string {
			secret, _, err := d.people.CreateToken(firstAdmin, &pb.CreateTokenRequest{Person: name, Role: role})
			rig.Must(t, err)
			return secret
		}
		setSlack := func(name, id string) {
			_, err := d.people.Update(firstAdmin, name, auth.Edit{Slack: &id, Email: new(name + "@example.com")})
			rig.Must(t, err)
		}
		backUp := func(path string) {
			var copied bytes.Buffer
			rig.Must(t, d.store.Backup(&copied))
			rig.WriteFile(t, path, copied.String())
		}
		p.eve, p.revoked, p.kept = token("eve", pb.Role_ROLE_ADMIN), token("ben", pb.Role_ROLE_MEMBER), token("ben", pb.Role_ROLE_MEMBER)
		backUp(filepath.Join(p.stale, "tfwho.db"))
		setSlack("eve", "U0EVE")
		setSlack(auth.FirstAdmin, "U0OLD")
		backUp(p.backup)

		rig.Must(t, d.people.Remove(firstAdmin, "eve"))
		setSlack(auth.FirstAdmin, "")
		ben, err := d.people.Authenticate(p.revoked)
		rig.Must(t, err)
		_, err = d.people.Revoke(ben, d.people.OwnToken(ben).GetId())
		rig.Must(t, err)
	})
	return p
}

func (p pastTeam) restore(t *testing.T, options Options) string {
	var out strings.Builder
	options.Out = &out
	_, err := Restore(options, p.backup)
	rig.Must(t, err)
	return out.String()
}

func (d *daemon) admits(secret string) bool {
	_, err := d.people.Authenticate(secret)
	return err == nil
}

func (d *daemon) admitsInSlack(user string) bool {
	caller, _ := d.people.FromSlack(auth.SlackAccount{User: user})
	return caller.Has(auth.ReadLocks)
}

func wantAdminFileToWork(t *testing.T, d *daemon) {
	t.Helper()
	token, err := os.ReadFile(d.adminTokenPath())
	if rig.Must(t, err); !d.admits(strings.TrimSpace(string(token))) {
		t.Error("admin.token does not work")
	}
}

func TestARestoreRevivesNoAccess(t *testing.T) {
	for name, test := range map[string]struct {
		target      func(*testing.T, pastTeam) string
		keepsTokens bool
	}{
		"over the daemon's store": {func(_ *testing.T, p pastTeam) string { return p.dir }, true},
		"on a new machine":        {func(t *testing.T, _ pastTeam) string { return t.TempDir() }, false},
		"over an older store":     {func(_ *testing.T, p pastTeam) string { return p.stale }, false},
		"where a daemon has started afresh": {func(t *testing.T, _ pastTeam) string {
			dir := t.TempDir()
			startIn(t, dir, func(*daemon) {})
			return dir
		}, false},
		"over a damaged store": {func(t *testing.T, p pastTeam) string {
			rig.Must(t, os.Truncate(filepath.Join(p.dir, "tfwho.db"), 100))
			return p.dir
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPastTeam(t)
			dir := test.target(t, p)
			if said := p.restore(t, Options{DataDir: dir}); strings.Contains(said, "tfwho people set ben --role member") == test.keepsTokens {
				t.Errorf("it said: %s", said)
			}
			// The second one finds the first one's store.
			p.restore(t, Options{DataDir: dir})
			startIn(t, dir, func(d *daemon) {
				_, signIn := d.people.Login(auth.Account{Issuer: "https://id", Subject: "1", Email: "eve@example.com"}, auth.Terms{Lifetime: time.Hour})
				for way, admitted := range map[string]bool{
					"eve's token": d.admits(p.eve), "eve's Slack account": d.admitsInSlack("U0EVE"), "eve's sign-in": signIn == nil,
					"ben's revoked token": d.admits(p.revoked), "the first admin's old Slack account": d.admitsInSlack("U0OLD"),
				} {
					if admitted {
						t.Errorf("%s works again", way)
					}
				}
				if d.admits(p.kept) != test.keepsTokens || !d.admitsInSlack("U0ANA") {
					t.Errorf("ben's other token works: %v; the file's ana does: %v", d.admits(p.kept), d.admitsInSlack("U0ANA"))
				}
				wantAdminFileToWork(t, d)
				token, _, err := d.people.CreateToken(firstAdmin, &pb.CreateTokenRequest{Person: "ben", Role: pb.Role_ROLE_MEMBER})
				if rig.Must(t, err); !d.admits(token) || d.admits(p.revoked) {
					t.Error("giving ben his role back must let in his new token, and not the revoked one")
				}
			})
		})
	}
}

func TestATrustedBackupKeepsItsTokens(t *testing.T) {
	p, dir := newPastTeam(t), t.TempDir()
	startIn(t, dir, func(*daemon) {})
	p.restore(t, Options{DataDir: dir})
	startIn(t, dir, func(*daemon) {})
	p.restore(t, Options{DataDir: dir, TrustBackup: true})
	startIn(t, dir, func(d *daemon) {
		if wantAdminFileToWork(t, d); !d.admits(p.kept) {
			t.Error("ben's token does not work")
		}
	})
}
