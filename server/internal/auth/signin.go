package auth

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// maxSignIns bounds the unexpired tokens of one name, which a job in a loop could pile up.
const maxSignIns = 10_000

// Terms are those of the token that a sign-in ends with.
type Terms struct {
	Lifetime time.Duration
	// Previous is the secret of the token that it replaces, if there is one.
	Previous string
}

// JobRule says which jobs may sign in as a runner. It is kept with the runner,
// so that a reload changes who they are and what they may do together.
type JobRule struct {
	Issuer, Audience string
	// Claims has the patterns, one of which each claim must match.
	Claims   map[string][]string
	Lifetime time.Duration
	// Place is its position in the configuration file.
	Place int
}

// JobRunners returns the runners that have a JobRule, in the file's order.
func (d *Directory) JobRunners() []Person {
	runners := slices.DeleteFunc(d.People(), func(person Person) bool { return person.Jobs == nil })
	slices.SortFunc(runners, func(a, b Person) int { return cmp.Compare(a.Jobs.Place, b.Jobs.Place) })
	return runners
}

// SignInJob makes a token for a job whose ID token has been checked against
// the rule that the runner stands for.
func (d *Directory) SignInJob(runner, subject string, terms Terms) (*pb.SignIn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.signIn(token{Person: runner, Job: subject, Expires: time.Now().Add(terms.Lifetime)}, terms, func(write func(*store.Tx) error) error {
		return d.commit(func(token) bool { return false }, write)
	})
}

// Login makes a token for the one person whom an account is, and makes that
// person if there is none.
func (d *Directory) Login(account Account, terms Terms) (*pb.SignIn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	links, err := d.links()
	if err != nil {
		return nil, err
	}
	name, err := d.personBehind(account, links)
	if err != nil {
		return nil, err
	}
	if err := d.forgetElsewhere(account, name); err != nil {
		return nil, err
	}
	var edit Edit
	person, exists := d.people[name]
	if !exists {
		edit.Email, person.Email = &account.Email, account.Email
	}
	record := token{Person: name, Login: account.Subject, Expires: time.Now().Add(terms.Lifetime)}
	switch {
	case account.Role != pb.Role_ROLE_UNSPECIFIED && !person.Configured:
		edit.Role, edit.States, edit.roleEnds = &account.Role, &account.States, record.Expires
	case person.roleEnded(time.Now()):
		return nil, notSignedIn("%s has no role\n\nAsk an admin to run: tfwho people set %[1]s --role ROLE", name)
	}
	return d.signIn(record, terms, func(write func(*store.Tx) error) error {
		return d.apply(Caller{Person: Person{Name: name}, Via: pb.Via_VIA_API}, name, edit, func(tx *store.Tx) error {
			return cmp.Or(write(tx), linkTable.Put(tx, name, link{Issuer: account.Issuer, Subject: account.Subject, Email: person.Email, RoleDated: true}))
		})
	})
}

// forgetElsewhere ends what an account had under another name, before an admin
// moved its address. The caller holds d.mu.
func (d *Directory) forgetElsewhere(account Account, name string) error {
	return fault.Store(d.commit(func(old token) bool { return old.Login == account.Subject && old.Person != name }, func(tx *store.Tx) error {
		links, err := linkTable.All(tx)
		for other, l := range links {
			if other != name && l.Issuer == account.Issuer && l.Subject == account.Subject {
				err = cmp.Or(err, linkTable.Delete(tx, other))
			}
		}
		return err
	}))
}

// signIn stores a token and its audit record through transact. The caller holds d.mu.
func (d *Directory) signIn(record token, terms Terms, transact func(write func(*store.Tx) error) error) (*pb.SignIn, error) {
	now, unexpired := time.Now(), 0
	for _, other := range d.tokens {
		if other.Person == record.Person && !other.expired(now) {
			unexpired++
		}
	}
	if unexpired >= maxSignIns {
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
			"%s has %d unexpired tokens, which is the limit\n\nLook for a job that signs in in a loop.", record.Person, unexpired)
	}
	if hash := hashOf(terms.Previous); d.tokens[hash].Person == record.Person {
		record.Origin = cmp.Or(d.tokens[hash].Origin, hash)
	}
	secret, err := d.mint(record, func(secret string, keep func(*store.Tx) error) error {
		detail := fmt.Sprintf("Signed in as the subject %s, with token %s.", inert.Line(cmp.Or(record.Login, record.Job)), hashOf(secret).id())
		caller := Caller{Person: Person{Name: record.Person}, Via: pb.Via_VIA_API}
		kind := pb.EventKind_EVENT_KIND_TOKEN_CREATED
		if record.Job != "" {
			kind = pb.EventKind_EVENT_KIND_JOB_SIGNED_IN
		}
		return transact(func(tx *store.Tx) error {
			return cmp.Or(keep(tx), tx.Append(caller.event(kind, detail)))
		})
	})
	if err != nil {
		return nil, fault.Store(err)
	}
	return &pb.SignIn{Token: secret, Person: d.people[record.Person].Proto(), ExpireTime: timestamppb.New(record.Expires)}, nil
}

// Unlink forgets a person's account at the provider, and ends the tokens that it got.
func (d *Directory) Unlink(caller Caller, name string) error {
	name, err := administered(caller, name)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, found := d.people[name]; !found {
		return nobodyNamed(name)
	}
	return fault.Store(d.commit(func(old token) bool { return old.Person == name && old.Login != "" }, func(tx *store.Tx) error {
		detail := "Forgot " + name + "'s account at the OIDC provider, and ended the tokens that it got."
		return cmp.Or(linkTable.Delete(tx, name), tx.Append(caller.event(pb.EventKind_EVENT_KIND_PERSON_CHANGED, detail)))
	}))
}
