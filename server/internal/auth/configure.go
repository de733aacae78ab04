package auth

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// Configure lays the configuration file's people over the stored ones, in place
// of those that it had before. Nil stands for no file, and forgets nobody: a
// start without one may be a slip.
func (d *Directory) Configure(configured []Person) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	configuredBefore, storedBefore := d.configured, d.stored
	d.configured, d.stored = map[string]Person{}, maps.Clone(d.stored)
	defer func() {
		if err != nil {
			d.configured, d.stored = configuredBefore, storedBefore
			d.combine()
		}
	}()
	for _, stated := range configured {
		d.configured[stated.Name] = stated
		person, found := d.stored[stated.Name]
		if stated.Jobs != nil && person.Role != pb.Role_ROLE_UNSPECIFIED && person.Role != pb.Role_ROLE_RUNNER {
			return fmt.Errorf("a rule under oidc.jobs has the name of the person %s; choose another, or first run: tfwho people rm %[1]s", stated.Name)
		}
		// What the file states is dropped from the store, so that taking it out
		// of the file later takes the right away instead of reviving an old one.
		if found {
			d.stored[stated.Name] = without(person, stated)
		}
	}
	if d.combine(); configured == nil {
		return nil
	}
	for _, stated := range configured {
		if other := d.sharingAccount(stated.Name, stated); other != "" {
			return fmt.Errorf("the file gives %s the Slack account or e-mail address of %s, and one human is one person; "+
				"name them %[2]s there, or first take it from them with: tfwho people set %[2]s", stated.Name, other)
		}
	}
	return d.saveConfigured()
}

// saveConfigured also forgets what a name had while it stood for someone else,
// or the next human with that name would share it. The caller holds d.mu.
func (d *Directory) saveConfigured() error {
	links, err := d.links()
	if err != nil {
		return err
	}
	return d.commit(func(old token) bool {
		_, exists := d.people[old.Person]
		_, linked := links[old.Person]
		return !exists || old.Login != "" && !linked
	}, func(tx *store.Tx) (err error) {
		for name, person := range d.stored {
			if current, exists := d.people[name]; !exists {
				delete(d.stored, name)
				err = cmp.Or(err, peopleTable.Delete(tx, name))
			} else if current.Configured {
				err = cmp.Or(err, peopleTable.Put(tx, name, person))
			}
		}
		return err
	})
}

// without returns person with none of the fields that the file states.
func without(person, stated Person) Person {
	person.Role, person.RoleEnds, person.Restored = pb.Role_ROLE_UNSPECIFIED, time.Time{}, false
	if stated.Who != nil {
		person.Who = nil
	}
	if stated.States != nil {
		person.States = nil
	}
	if stated.Slack != "" {
		person.Slack = ""
	}
	if stated.Email != "" {
		person.Email = ""
	}
	if stated.GitHub != "" {
		person.GitHub = ""
	}
	if stated.GitLab != "" {
		person.GitLab = ""
	}
	return person
}

// combine works out d.people. The caller holds d.mu.
func (d *Directory) combine() {
	people := maps.Clone(d.stored)
	for name, stated := range d.configured {
		person := people[name]
		person.Configured, person.Role, person.Jobs = true, stated.Role, stated.Jobs
		person.Slack, person.Email = cmp.Or(stated.Slack, person.Slack), cmp.Or(stated.Email, person.Email)
		person.GitHub, person.GitLab = cmp.Or(stated.GitHub, person.GitHub), cmp.Or(stated.GitLab, person.GitLab)
		if stated.Who != nil {
			person.Who = stated.Who
		}
		if stated.States != nil {
			person.States = stated.States
		}
		people[name] = person
	}
	first := people[FirstAdmin]
	first.Role = pb.Role_ROLE_ADMIN
	people[FirstAdmin] = first

	d.people = map[string]Person{}
	for name, person := range people {
		if person.Role == pb.Role_ROLE_UNSPECIFIED {
			continue
		}
		person.Name = name
		if person.Who == nil {
			person.Who = []string{name + "@*"}
		}
		d.people[name] = person
	}
}
