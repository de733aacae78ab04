package auth_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

func (o *office) token(name string) string {
	secret, _, err := o.CreateToken(o.admin, &pb.CreateTokenRequest{Person: name})
	rig.Must(o.t, err)
	return secret
}

func (o *office) login(email string) string {
	signIn, err := o.Login(auth.Account{Issuer: "https://id.example.com", Subject: "1", Email: email}, auth.Terms{Lifetime: time.Hour})
	rig.Must(o.t, err)
	return signIn.GetToken()
}

func (o *office) works(secret string) bool {
	_, err := o.Authenticate(secret)
	return err == nil
}

func TestNothingOfAPersonWhoLeftTheFileComesBackWithTheirName(t *testing.T) {
	o := newOffice(t)
	_, err := o.Update(o.admin, "raj", auth.Edit{Slack: new("U0RAJ")})
	rig.Must(t, err)
	rajs, kims := o.token("raj"), o.token("kim")
	rig.Must(t, o.Configure([]auth.Person{}))
	rig.Must(t, o.Configure([]auth.Person{{Name: "raj", Role: pb.Role_ROLE_ADMIN}}))
	if _, err := o.FromSlack(auth.SlackAccount{User: "U0RAJ"}); err == nil || o.works(rajs) || !o.works(kims) {
		t.Errorf("the old raj's Slack account gets %v; his token works: %v; kim's: %v", err, o.works(rajs), o.works(kims))
	}
}

func TestAStartWithNoFileEndsNoToken(t *testing.T) {
	o := newOffice(t)
	made, signedIn := o.token("raj"), o.login("ana@example.com")
	_, err := auth.Open(o.db, nil)
	rig.Must(t, err)
	if o.reopen(); !o.works(made) || !o.works(signedIn) {
		t.Errorf("the made token works: %v; the sign-in: %v", o.works(made), o.works(signedIn))
	}
}

func TestASignInEndsWhenItsPersonGetsAnotherAddress(t *testing.T) {
	for way, change := range map[string]func(*office) error{
		"in the file": func(o *office) error {
			return o.Configure([]auth.Person{{Name: "kim", Role: pb.Role_ROLE_ADMIN, Email: "kim@example.com"}})
		},
		"by an admin": func(o *office) error {
			_, err := o.Update(o.admin, "kim", auth.Edit{Role: new(pb.Role_ROLE_ADMIN), Email: new("kim@example.com")})
			return err
		},
	} {
		o := newOffice(t)
		_, err := o.Update(o.admin, "kim", auth.Edit{Email: new("kim@contractor.example")})
		rig.Must(t, err)
		made, signedIn := o.token("kim"), o.login("kim@contractor.example")
		if o.reopen(); !o.works(signedIn) {
			t.Fatal("a restart ended the sign-in")
		}
		if rig.Must(t, change(o)); o.works(signedIn) || !o.works(made) {
			t.Errorf("%s: the other address's sign-in works: %v; the made token: %v", way, o.works(signedIn), o.works(made))
		}
	}
}

func TestTheFileCannotMakeAStoredPersonSomeoneElseToo(t *testing.T) {
	o := newOffice(t)
	_, err := o.Update(o.admin, "kim", auth.Edit{Slack: new("U0KIM"), Email: new("kim@example.com")})
	rig.Must(t, err)
	rajs := o.token("raj")
	for _, stated := range []auth.Person{
		{Name: "klee", Role: pb.Role_ROLE_APPROVER, Email: "kim@example.com"},
		{Name: "klee", Role: pb.Role_ROLE_APPROVER, Slack: "U0KIM"},
		{Name: "kim", Role: pb.Role_ROLE_RUNNER, Jobs: &auth.JobRule{}},
	} {
		if err := o.Configure([]auth.Person{stated}); err == nil || !strings.Contains(err.Error(), "tfwho people") || !o.works(rajs) {
			t.Errorf("%+v: got %v; raj's token works: %v", stated, err, o.works(rajs))
		}
	}
	rig.Must(t, o.Configure([]auth.Person{
		{Name: "kim", Role: pb.Role_ROLE_MEMBER, Email: "kim.park@example.com"}, {Name: "klee", Role: pb.Role_ROLE_APPROVER, Email: "kim@example.com"},
	}))
}

func TestAClaimLapsesOnceItsAccountIsSomeone(t *testing.T) {
	for _, who := range []string{"root@box", "kim@x1"} {
		o := newOffice(t)
		rig.Must(t, o.Claim(auth.SlackAccount{User: "U0NEW", Email: "noor@example.com"}, &pb.Lock{Who: who}))
		_, err := o.Update(o.admin, "nali", auth.Edit{Role: new(pb.Role_ROLE_APPROVER), Email: new("noor@example.com")})
		rig.Must(t, err)
		if open := o.Claims(); len(open) > 0 {
			t.Errorf("confirming %+v would make nali a second person", open)
		}
	}
}
