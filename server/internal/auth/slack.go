package auth

import (
	"slices"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// SlackAccount is a full member of the daemon's own workspace, as Slack has
// just described them. No other account may be passed to this package.
type SlackAccount struct {
	User, Email string
	// Approves holds the patterns of the states that their user groups answer for.
	Approves []string
}

// FromSlack returns the caller behind an account.
func (d *Directory) FromSlack(account SlackAccount) (Caller, error) {
	person, found := d.read().people.behind(account)
	if !found {
		// Even a member of an approvers' group is refused. With no name here, they could
		// approve a request that they had made themselves with a token.
		return Caller{}, fault.New(pb.ErrorReason_ERROR_REASON_NOT_ALLOWED,
			"not allowed: tfwho does not know your Slack account\n\nAsk an admin to run: tfwho people set YOUR-NAME --slack %s\nIf you have no token yet, they add: --role member", account.User)
	}
	return Caller{Person: person.at(time.Now()).alsoApproving(account.Approves), Via: pb.Via_VIA_SLACK, Slack: &account}, nil
}

// behind returns the one person with the account's ID, else the one who has its
// e-mail address and no ID.
func (p people) behind(account SlackAccount) (Person, bool) {
	var byID, byEmail []Person
	for _, person := range p.byName {
		switch {
		case person.Role == pb.Role_ROLE_RUNNER:
		case person.Slack != "" && person.Slack == account.User:
			byID = append(byID, person)
		case person.Slack == "" && person.Email != "" && strings.EqualFold(person.Email, account.Email):
			byEmail = append(byEmail, person)
		}
	}
	if len(byID) == 0 {
		byID = byEmail
	}
	if len(byID) != 1 {
		return Person{}, false
	}
	return byID[0], true
}

func (p Person) alsoApproving(states []string) Person {
	switch {
	case len(states) == 0:
	case p.Role == pb.Role_ROLE_VIEWER || p.Role == pb.Role_ROLE_MEMBER:
		p.Role, p.States = pb.Role_ROLE_APPROVER, states
	case len(p.States) > 0:
		p.States = slices.Concat(p.States, states)
	}
	return p
}
