package auth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Edit is a change to a person. A nil field stays as it is.
type Edit struct {
	Role         *pb.Role
	Who, States  *[]string
	Slack, Email *string

	GitHub, GitLab *string

	// roleEnds is set when a sign-in's groups give Role.
	roleEnds time.Time
}

// Update changes a person, or makes one.
func (d *Directory) Update(caller Caller, name string, edit Edit) (Person, error) {
	name, err := administered(caller, name)
	if err != nil {
		return Person{}, err
	}
	c := d.begin()
	defer c.finish()
	if err := c.editPerson(caller, name, edit); err != nil {
		return Person{}, err
	}
	if err := c.commit(); err != nil {
		return Person{}, fault.Store(err)
	}
	return c.people.byName[name].at(time.Now()), nil
}

// Remove takes away a person and their tokens.
func (d *Directory) Remove(caller Caller, name string) error {
	name, err := administered(caller, name)
	if err != nil {
		return err
	}
	c := d.begin()
	defer c.finish()
	switch person, found := c.people.byName[name]; {
	case !found:
		return nobodyNamed(name)
	case name == FirstAdmin:
		return conflict("%s cannot be removed\n\nThat is what keeps a team from locking itself out.", name)
	case person.Configured:
		return conflict("the configuration file names %s\n\nRemove them there, and reload the daemon.", name)
	}
	c.dropPeople(func(person string, _ Person) bool { return person == name })
	c.dropLinks(func(person string, _ link) bool { return person == name })
	c.endTokens(func(_ TokenHash, old token) bool { return old.Person == name })
	c.audit(caller.event(pb.EventKind_EVENT_KIND_PERSON_CHANGED, "Removed "+name+" and their tokens."))
	return fault.Store(c.commit())
}

// administered checks that the caller is an admin, and cleans the name of the person to change.
func administered(caller Caller, name string) (string, error) {
	if err := caller.Need(Administer); err != nil {
		return "", err
	}
	name, err := CleanName(name)
	return name, badInput(err)
}

// editPerson adds an edit and its audit record to the draft. It may end the
// person's tokens, so a change must add a new token after calling it.
func (c *change) editPerson(caller Caller, name string, edit Edit) error {
	record, err := c.people.edited(name, edit)
	if err != nil {
		return err
	}
	before, existed := c.people.byName[name]
	c.putPeople(map[string]Person{name: record})
	after, now := c.people.byName[name], time.Now()
	// An earlier person of the same name must not get back in with an old token.
	// If the address changes, whoever signed in with the old one may be such a person too.
	moved := after.Email != before.Email
	c.endTokens(func(_ TokenHash, old token) bool { return old.Person == name && (!existed || moved && old.Login != "") })
	if summary := after.at(now).summary(); summary != before.at(now).summary() {
		c.audit(caller.event(pb.EventKind_EVENT_KIND_PERSON_CHANGED, summary))
	}
	return nil
}

// edited returns name's stored record with edit made.
func (p people) edited(name string, edit Edit) (Person, error) {
	current, exists := p.byName[name]
	current = current.at(time.Now())
	wanted, err := edit.madeTo(current)
	if err != nil {
		return Person{}, badInput(err)
	}
	record := Person{}
	if exists {
		record = p.stored[name]
	}
	record.Name = name
	stated, configured := p.configured[name]
	overruled := false
	// An admin who repeats a group's role, as `token create --role` may, does not make it last.
	if wanted.Role != current.Role || !edit.roleEnds.IsZero() {
		record.Role, record.RoleEnds, record.Restored, overruled = wanted.Role, edit.roleEnds, false, configured
	}
	if !slices.Equal(wanted.Who, current.Who) {
		record.Who, overruled = wanted.Who, overruled || stated.Who != nil
	}
	if !slices.Equal(wanted.States, current.States) {
		record.States, overruled = wanted.States, overruled || stated.States != nil
	}
	if wanted.Slack != current.Slack {
		record.Slack, overruled = wanted.Slack, overruled || stated.Slack != ""
	}
	if wanted.Email != current.Email {
		record.Email, overruled = wanted.Email, overruled || stated.Email != ""
	}
	if wanted.GitHub != current.GitHub {
		record.GitHub, overruled = wanted.GitHub, overruled || stated.GitHub != ""
	}
	if wanted.GitLab != current.GitLab {
		record.GitLab, overruled = wanted.GitLab, overruled || stated.GitLab != ""
	}
	switch {
	case len(rightsOf[wanted.Role]) == 0 && (!exists || wanted.Role != current.Role):
		return Person{}, badInput(fmt.Errorf("%s needs a role\n\nGive one of viewer, member, approver, admin and runner.", name))
	case name == FirstAdmin && wanted.Role != current.Role:
		return Person{}, conflict("%s is always an admin\n\nChoose another name.", name)
	case overruled:
		return Person{}, conflict("the configuration file says otherwise\n\n%s\nChange it there, or leave out what differs.", current.summary())
	case edit.States != nil && len(wanted.States) > 0 && !TakesStates(cmp.Or(wanted.Role, current.EndedRole)):
		return Person{}, badInput(fmt.Errorf("states limit only an approver or a runner, and %s has the role %s\n\nLeave them out, or change the role.", name, plain.Word(wanted.Role)))
	}
	return record, cmp.Or(p.sharesAccount(name, record), p.sharesCIName(name, record))
}

func (e Edit) madeTo(person Person) (_ Person, err error) {
	if e.Role != nil {
		person.Role = *e.Role
	}
	if e.Who != nil {
		person.Who, err = cleanPatterns(*e.Who)
	}
	if e.States != nil && err == nil {
		person.States, err = cleanPatterns(*e.States)
	}
	if e.Slack != nil && err == nil {
		person.Slack, err = CleanSlack(*e.Slack)
	}
	if e.Email != nil && err == nil {
		person.Email, err = CleanEmail(*e.Email)
	}
	if e.GitHub != nil && err == nil {
		person.GitHub, err = CleanCIName(*e.GitHub)
	}
	if e.GitLab != nil && err == nil {
		person.GitLab, err = CleanCIName(*e.GitLab)
	}
	return person, err
}

// sharesAccount keeps one Slack account from being two people, who could approve each other.
func (p people) sharesAccount(name string, record Person) error {
	if other := p.sharingAccount(name, record); other != "" {
		return conflict("%s already has that Slack account or e-mail address\n\nOne human is one person. Change %[1]s instead, or take it from them first.", other)
	}
	return nil
}

// sharingAccount names another person who has record's Slack account or address.
func (p people) sharingAccount(name string, record Person) string {
	for _, other := range p.byName {
		if other.Name != name && (record.Slack != "" && record.Slack == other.Slack || record.Email != "" && strings.EqualFold(record.Email, other.Email)) {
			return other.Name
		}
	}
	return ""
}

// sharesCIName keeps a job's ping from having two people to go to.
func (p people) sharesCIName(name string, record Person) error {
	for _, other := range p.byName {
		if other.Name != name && (record.GitHub != "" && record.GitHub == other.GitHub || record.GitLab != "" && record.GitLab == other.GitLab) {
			return conflict("%s already has that GitHub or GitLab name\n\nTake it from them first.", other.Name)
		}
	}
	return nil
}

// summary says all that is set for the person, in a sentence.
func (p Person) summary() string {
	sentence := fmt.Sprintf("%s has the role %s and is trusted for %s", p.Name, plain.Word(p.Role), strings.Join(p.Who, ", "))
	if p.Role == pb.Role_ROLE_UNSPECIFIED {
		sentence = fmt.Sprintf("%s has no role and is trusted for %s", p.Name, strings.Join(p.Who, ", "))
	}
	for _, part := range [][2]string{{"states", strings.Join(p.States, ", ")}, {"Slack", p.Slack}, {"e-mail", p.Email}, {"GitHub", p.GitHub}, {"GitLab", p.GitLab}} {
		if part[1] != "" {
			sentence += "; " + part[0] + " " + part[1]
		}
	}
	return sentence + "."
}

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "%v", err)
}

func conflict(format string, args ...any) error {
	return fault.New(pb.ErrorReason_ERROR_REASON_CONFLICT, format, args...)
}

func nobodyNamed(name string) error {
	return fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND, "nobody is named %s\n\nSee: tfwho people", name)
}
