package auth_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/store"
)

func officeIn(t *testing.T, dir string) *office {
	db, err := store.Open(dir)
	rig.Must(t, err)
	o := &office{t: t, db: db}
	o.reopen()
	return o
}

func (o *office) backUpTo(path string) string {
	f, err := os.Create(path)
	rig.Must(o.t, err)
	rig.Must(o.t, o.db.Backup(f))
	f.Close()
	return path
}

func restoreInto(t *testing.T, dir, backup string) {
	_, err := store.Restore(dir, backup, func(restored, later *store.Tx) error {
		if later != nil {
			return auth.CopyAccess(restored, later)
		}
		_, err := auth.SuspendAccess(restored)
		return err
	})
	rig.Must(t, err)
}

func TestARestoreDoesNotTakePeopleFromAnOlderDiskImage(t *testing.T) {
	dir, image := t.TempDir(), t.TempDir()
	o := officeIn(t, dir)
	token, _, err := o.CreateToken(o.admin, &pb.CreateTokenRequest{Person: "kim", Role: pb.Role_ROLE_ADMIN})
	rig.Must(t, err)
	o.backUpTo(filepath.Join(image, "tfwho.db"))
	rig.Must(t, o.Remove(o.admin, "kim"))
	backup := o.backUpTo(filepath.Join(t.TempDir(), "b"))
	o.db.Close()
	o = officeIn(t, image)
	_, _, err = o.CreateToken(o.admin, &pb.CreateTokenRequest{Person: "ana"})
	rig.Must(t, err)
	o.db.Close()
	restoreInto(t, image, backup)
	o = officeIn(t, image)
	defer o.db.Close()
	if c, err := o.Authenticate(token); err == nil {
		t.Errorf("kim, removed before the backup, is %v", c.Role)
	}
}

func TestARestoreTakesStoredAccountsFromPeopleWhoseRoleComesBack(t *testing.T) {
	o := officeIn(t, t.TempDir())
	_, err := o.Login(kimAtProvider, auth.Terms{Lifetime: time.Hour})
	rig.Must(t, err)
	_, err = o.Update(o.admin, "kim", auth.Edit{Slack: new("U0WRONG")})
	rig.Must(t, err)
	_, err = o.Update(o.admin, "ana", auth.Edit{Who: &[]string{"ana@*", "deploy@*"}})
	rig.Must(t, err)
	backup := o.backUpTo(filepath.Join(t.TempDir(), "b"))
	o.db.Close()
	dir := t.TempDir()
	restoreInto(t, dir, backup)
	o = officeIn(t, dir)
	defer o.db.Close()
	_, err = o.Login(kimAtProvider, auth.Terms{Lifetime: time.Hour})
	rig.Must(t, err)
	if c, err := o.FromSlack(auth.SlackAccount{User: "U0WRONG"}); err == nil && c.Approves("x") {
		t.Error("old Slack account approves as kim")
	}
	if o.Owner("deploy@h", "") == "ana" {
		t.Error("ana owns deploy@* again")
	}
}
