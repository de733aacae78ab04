package auth

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

const (
	claimLife = 14 * 24 * time.Hour
	// maxClaims bounds the open claims of one account, and those on one Who.
	maxClaims = 3
)

var claimTable = store.JSONTable[Claim]("claims")

// Claim is a Slack user's word that a Who is theirs. Its JSON names are stored format.
type Claim struct {
	ID    string `json:"id"`
	Who   string `json:"who"`
	Slack string `json:"slack"`
	Email string `json:"email,omitempty"`
	// Lock is the name of the lock on which they said so.
	Lock    string    `json:"lock"`
	Person  string    `json:"person"`
	Grant   grant     `json:"grant"`
	Created time.Time `json:"created"`
}

// claims holds the stored claims by ID. Some may have lapsed: see open.
type claims map[string]Claim

// grant is what confirming a claim does.
type grant string

const (
	// The account is Person already, who gains the Who.
	addWho grant = "who"
	// Person has the Who already, and gains the account.
	addAccount grant = "account"
	// Person is made, as a member with both.
	addPerson grant = "person"
)

// Proto returns the claim as the API shows it.
func (c Claim) Proto() *pb.Claim {
	return &pb.Claim{
		Id: c.ID, Who: c.Who, Slack: c.Slack, Person: c.Person, NewPerson: c.Grant == addPerson, CreateTime: timestamppb.New(c.Created),
	}
}

// Claimable reports whether "That's me" can lead anywhere for who.
func (d *Directory) Claimable(who string) bool {
	_, claimable := d.read().people.unlinkedOwner(who)
	return claimable
}

// unlinkedOwner reports whether who is nobody's, or else belongs to one person
// with no Slack account, whom it names. An admin's rights are never on offer,
// and neither is a Who that would act as a pattern.
func (p people) unlinkedOwner(who string) (owner string, claimable bool) {
	for _, person := range p.byName {
		if !person.Matches(who) {
			continue
		}
		if owner != "" || person.Slack != "" || person.Email != "" || person.Role == pb.Role_ROLE_ADMIN || person.Role == pb.Role_ROLE_RUNNER {
			return "", false
		}
		owner = person.Name
	}
	return owner, who != "" && who == strings.TrimSpace(who) && len(who) <= maxPatternBytes && !strings.Contains(who, "*")
}

// Claims returns the open claims, oldest first.
func (d *Directory) Claims() []Claim {
	s := d.read()
	return s.claims.open(s.people)
}

// open leaves out the claims that have lapsed, or that later changes have overtaken.
func (all claims) open(everyone people) (open []Claim) {
	for _, claim := range all {
		owner, claimable := everyone.unlinkedOwner(claim.Who)
		exists := everyone.has(claim.Person)
		claimant, known := everyone.behind(SlackAccount{User: claim.Slack, Email: claim.Email})
		stands := map[grant]bool{
			addWho: owner == "" && claimant.Name == claim.Person, addAccount: owner == claim.Person && !known, addPerson: owner == "" && !exists && !known,
		}
		if claimable && stands[claim.Grant] && time.Since(claim.Created) < claimLife {
			open = append(open, claim)
		}
	}
	slices.SortFunc(open, func(a, b Claim) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return open
}

// Claim records an account's word that lock's Who is theirs. It gives no rights.
func (d *Directory) Claim(account SlackAccount, lock *pb.Lock) error {
	c := d.begin()
	defer c.finish()
	claim := Claim{ID: strings.ToLower(rand.Text()[:10]), Who: lock.GetWho(), Slack: account.User, Email: account.Email, Lock: lock.GetName(), Created: time.Now()}
	owner, claimable := c.people.unlinkedOwner(claim.Who)
	switch claimant, known := c.people.behind(account); {
	case !claimable || known && owner != "":
		return conflict("nothing was noted: that Who cannot be claimed, as it has an owner or is not a plain name\n\nAn admin can change that with: tfwho people set")
	case known:
		claim.Person, claim.Grant = claimant.Name, addWho
	case owner != "":
		claim.Person, claim.Grant = owner, addAccount
	default:
		claim.Person, claim.Grant = c.people.freeName(account), addPerson
	}
	stillOpen := map[string]bool{}
	ofAccount, onWho := 0, 0
	for _, other := range c.claims.open(c.people) {
		switch {
		case other.Slack == claim.Slack && other.Who == claim.Who:
			return nil
		case other.Slack == claim.Slack:
			ofAccount++
		case other.Who == claim.Who:
			onWho++
		}
		stillOpen[other.ID] = true
	}
	if max(ofAccount, onWho) >= maxClaims {
		return fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"nothing was noted: %d claims of yours, or on that Who, are open already\n\nAsk an admin to answer them; see: tfwho people", maxClaims)
	}
	c.dropClaims(func(id string, _ Claim) bool { return !stillOpen[id] })
	c.putClaims(claims{claim.ID: claim})
	return fault.Store(c.commit())
}

// freeName never returns a name in use, so that a claim cannot take over its person.
func (p people) freeName(account SlackAccount) string {
	mailbox, _, _ := strings.Cut(account.Email, "@")
	name, err := CleanName(mailbox)
	if err != nil || p.has(name) {
		return strings.ToLower(account.User)
	}
	return name
}

// AnswerClaim confirms or rejects a claim.
func (d *Directory) AnswerClaim(caller Caller, id string, confirm bool) (Claim, error) {
	if err := caller.Need(Administer); err != nil {
		return Claim{}, err
	}
	c := d.begin()
	defer c.finish()
	open := c.claims.open(c.people)
	i := slices.IndexFunc(open, func(claim Claim) bool { return strings.EqualFold(claim.ID, id) })
	if i < 0 {
		return Claim{}, fault.New(pb.ErrorReason_ERROR_REASON_NOT_FOUND, "no such claim is open\n\nIt may have been answered, or have lapsed. See: tfwho people")
	}
	claim := open[i]
	if confirm {
		if err := c.editPerson(caller, claim.Person, claim.edit(c.people.byName[claim.Person])); err != nil {
			return claim, err
		}
	}
	c.dropClaims(func(other string, _ Claim) bool { return other == claim.ID })
	return claim, fault.Store(c.commit())
}

// edit gives the one Who and never NAME@*, since a claimant chooses their name.
func (c Claim) edit(current Person) Edit {
	who := append(slices.Clone(current.Who), c.Who)
	switch c.Grant {
	case addWho:
		return Edit{Who: &who}
	case addAccount:
		return Edit{Slack: &c.Slack}
	default:
		return Edit{Role: new(pb.Role_ROLE_MEMBER), Who: &who, Slack: &c.Slack}
	}
}
