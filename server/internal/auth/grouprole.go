package auth

import (
	"cmp"
	"maps"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// at returns the person with the role that they have at now. One whose role has
// ended stays a person: their name, locks and accounts must not pass to another.
func (p Person) at(now time.Time) Person {
	if p.roleEnded(now) {
		p.Role, p.EndedRole = pb.Role_ROLE_UNSPECIFIED, p.Role
	}
	return p
}

func (p Person) roleEnded(now time.Time) bool { return !p.RoleEnds.IsZero() && !now.Before(p.RoleEnds) }

// whyNoRole explains an ended role, and says how to get one again.
func (p Person) whyNoRole() string {
	if p.Restored {
		return p.Name + " has had no role since the daemon was restored from a backup\n\nAsk an admin to run: tfwho people set " + p.Name + " --role ROLE"
	}
	return p.Name + "'s role came from a group at the identity provider, and ended at " + p.RoleEnds.UTC().Format(time.RFC3339) +
		"\n\nSign in again with tfwho login, or ask an admin for a role."
}

// Dismiss records that the provider puts an account in no group that has a role.
// The role that its groups gave ends, and its sign-ins expire. They are not
// revoked, so that a run that is under way is still heard.
func (d *Directory) Dismiss(account Account) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	links, err := d.links()
	if err != nil {
		return err
	}
	name, linked := linkedTo(account, links)
	if !linked {
		return nil
	}
	now, expired := time.Now(), map[TokenHash]token{}
	for hash, record := range d.tokens {
		if record.Person == name && record.Login != "" && !record.expired(now) {
			record.Expires = now
			expired[hash] = record
		}
	}
	person, detail := d.stored[name], "The provider puts "+name+" in no group that has a role, which ended their sign-ins"
	losesRole := d.people[name].RoleEnds.After(now)
	if !losesRole && len(expired) == 0 {
		return nil
	}
	// The rights end even if the store fails, since the provider has spoken.
	maps.Copy(d.tokens, expired)
	if losesRole {
		person.RoleEnds, detail = now, detail+" and their role"
		d.stored[name] = person
		d.combine()
	}
	return fault.Store(d.store.Update(func(tx *store.Tx) error {
		err := peopleTable.Put(tx, name, person)
		for hash, record := range expired {
			err = cmp.Or(err, tokenTable.Put(tx, string(hash), record))
		}
		return cmp.Or(err, tx.Append(Caller{Person: Person{Name: name}, Via: pb.Via_VIA_API}.event(pb.EventKind_EVENT_KIND_PERSON_CHANGED, detail+".")))
	}))
}

// DateGroupRoles gives an end to the roles of people whose last sign-in was
// stored without one. It is for a daemon whose sign-ins take roles from groups.
// Such a role ends with the person's last token from a sign-in.
func (d *Directory) DateGroupRoles() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	links, err := d.links()
	if err != nil {
		return err
	}
	maps.DeleteFunc(links, func(name string, l link) bool { return l.RoleDated || d.people[name].Configured })
	if len(links) == 0 {
		return nil
	}
	defer d.combine()
	return d.store.Update(func(tx *store.Tx) (err error) {
		for name, l := range links {
			person := d.stored[name]
			person.RoleEnds, l.RoleDated = time.Now(), true
			for _, record := range d.tokens {
				if record.Person == name && record.Login != "" && record.Expires.After(person.RoleEnds) {
					person.RoleEnds = record.Expires
				}
			}
			d.stored[name] = person
			err = cmp.Or(err, peopleTable.Put(tx, name, person), linkTable.Put(tx, name, l))
		}
		return err
	})
}
