package auth

import (
	"cmp"
	"maps"
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// CopyAccess replaces the people, tokens, sign-in links and claims of a restored
// backup with those of a later store, so that nothing revoked since comes back.
func CopyAccess(restored, later *store.Tx) error {
	return cmp.Or(
		replace(peopleTable, restored, later), replace(tokenTable, restored, later),
		replace(linkTable, restored, later), replace(claimTable, restored, later),
		restored.Append(restoreEvent("People and tokens stay as they were just before.")),
	)
}

// TrustAccess records that a restored backup's people and tokens are taken as
// they are. It reports whether adminToken is among them.
func TrustAccess(restored *store.Tx, adminToken string) (known bool, _ error) {
	_, known, err := tokenTable.Get(restored, string(hashOf(adminToken)))
	return known, cmp.Or(err, restored.Append(restoreEvent("People and tokens are as they were at the backup.")))
}

// SuspendAccess takes away all that lets anyone in to a restored backup, for when
// nothing says what was revoked since. It returns what an admin may give back.
func SuspendAccess(restored *store.Tx) (taken []Person, _ error) {
	people, err := peopleTable.All(restored)
	now := time.Now()
	for _, name := range slices.Sorted(maps.Keys(people)) {
		person := people[name]
		if lost := person.suspend(now); lost.Role != pb.Role_ROLE_UNSPECIFIED || lost.Slack != "" || lost.Email != "" || len(lost.Who) > 0 {
			lost.Name = name
			taken = append(taken, lost)
		}
		err = cmp.Or(err, peopleTable.Put(restored, name, person))
	}
	return taken, cmp.Or(err, empty(tokenTable, restored), empty(linkTable, restored), empty(claimTable, restored),
		restored.Append(restoreEvent("Every token and every stored role was ended.")))
}

// suspend returns what it took from the person. Their accounts and patterns go
// with their role, which the configuration or a sign-in can give back unseen.
func (p *Person) suspend(now time.Time) (lost Person) {
	lost.Slack, p.Slack = p.Slack, ""
	if !slices.Equal(p.Who, []string{p.Name + "@*"}) {
		lost.Who, p.Who = p.Who, nil
	}
	switch {
	case p.Role == pb.Role_ROLE_UNSPECIFIED:
		lost.Email, p.Email = p.Email, ""
	case p.RoleEnds.IsZero() || p.Restored:
		lost.Role, lost.Email, p.Email = p.Role, p.Email, ""
		p.RoleEnds, p.Restored = now, true
	case !p.roleEnded(now):
		// A group's role comes back with the next sign-in, whose address this is.
		p.RoleEnds = now
	}
	return lost
}

func restoreEvent(detail string) *pb.Event {
	return Caller{}.event(pb.EventKind_EVENT_KIND_PERSON_CHANGED, "Restored a backup. "+detail)
}

func empty[T any](table store.Table[T], tx *store.Tx) error {
	records, err := table.All(tx)
	for key := range records {
		err = cmp.Or(err, table.Delete(tx, key))
	}
	return err
}

func replace[T any](table store.Table[T], to, from *store.Tx) error {
	records, err := table.All(from)
	err = cmp.Or(err, empty(table, to))
	for key, record := range records {
		err = cmp.Or(err, table.Put(to, key, record))
	}
	return err
}
