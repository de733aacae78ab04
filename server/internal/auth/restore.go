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
// nothing says what was revoked since. It returns what an admin may give back:
// the role of each stored person, and the Slack account and address of each
// whose role is not the store's to take.
func SuspendAccess(restored *store.Tx) (taken []Person, _ error) {
	people, err := peopleTable.All(restored)
	now := time.Now()
	for _, name := range slices.Sorted(maps.Keys(people)) {
		person := people[name]
		switch {
		case person.Role == pb.Role_ROLE_UNSPECIFIED:
			if person.Slack != "" || person.Email != "" {
				taken = append(taken, Person{Name: name, Slack: person.Slack, Email: person.Email})
			}
			person.Slack, person.Email = "", ""
		case person.RoleEnds.IsZero() || person.Restored:
			taken = append(taken, Person{Name: name, Role: person.Role})
			person.RoleEnds, person.Restored = now, true
		case !person.roleEnded(now):
			// A group's role comes back with the next sign-in.
			person.RoleEnds = now
		}
		err = cmp.Or(err, peopleTable.Put(restored, name, person))
	}
	return taken, cmp.Or(err, empty(tokenTable, restored), empty(linkTable, restored), empty(claimTable, restored),
		restored.Append(restoreEvent("Every token and every stored role was ended.")))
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
