package auth_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/storetest"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/store"
)

// office has ana and raj in the configuration file, and kim in the store alone.
type office struct {
	*auth.Directory
	t     *testing.T
	db    *store.Store
	admin auth.Caller
}

func newOffice(t *testing.T) *office {
	o := &office{t: t, db: storetest.Open(t)}
	o.reopen()
	_, err := o.Update(o.admin, "kim", auth.Edit{Role: new(pb.Role_ROLE_MEMBER)})
	rig.Must(t, err)
	return o
}

func (o *office) reopen() {
	var err error
	o.Directory, err = auth.Open(o.db, []auth.Person{
		{Name: "ana", Role: pb.Role_ROLE_MEMBER, Slack: "U0ANA", Email: "ana@example.com"},
		{Name: "raj", Role: pb.Role_ROLE_APPROVER, Email: "raj@example.com", States: []string{"prod/*"}},
		{Name: "ci", Role: pb.Role_ROLE_RUNNER, Slack: "U0CI", Who: []string{"runner@*"}},
	})
	rig.Must(o.t, err)
	o.admin.Person, _ = o.Person(auth.FirstAdmin)
}

func TestABadEditChangesNothing(t *testing.T) {
	o := newOffice(t)
	for _, test := range []struct {
		name string
		edit auth.Edit
		want string
	}{
		{"new", auth.Edit{Slack: new("U0NEW")}, "needs a role"},
		{"kim", auth.Edit{Role: new(pb.Role(99))}, "needs a role"},
		{"admin", auth.Edit{Role: new(pb.Role_ROLE_VIEWER)}, "always an admin"},
		{"ana", auth.Edit{Role: new(pb.Role_ROLE_ADMIN)}, "configuration file"},
		{"raj", auth.Edit{States: &[]string{}}, "configuration file"},
		{"kim", auth.Edit{Slack: new("u0ana")}, "ana already has"},
		{"kim", auth.Edit{Email: new("Raj <RAJ@example.com>")}, "raj already has"},
		{"kim", auth.Edit{Slack: new("@kim")}, "Copy member ID"},
		{"kim", auth.Edit{Email: new("kim")}, "not an e-mail address"},
		{"kim", auth.Edit{States: &[]string{"prod/*"}}, "only an approver"},
		{"kim", auth.Edit{Who: &[]string{strings.Repeat("a", 513)}}, "512 bytes"},
	} {
		before := fmt.Sprint(o.People())
		if _, err := o.Update(o.admin, test.name, test.edit); !strings.Contains(fault.Message(err), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if after := fmt.Sprint(o.People()); after != before {
			t.Errorf("refused with %q, and yet the people are now %s", test.want, after)
		}
	}
}

func TestARemovedPersonsTokenDoesNotComeBackWithTheirName(t *testing.T) {
	o := newOffice(t)
	token, _, err := o.CreateToken(o.admin, &pb.CreateTokenRequest{Person: "kim"})
	rig.Must(t, err)
	rig.Must(t, o.Remove(o.admin, "kim"))
	_, err = o.Update(o.admin, "kim", auth.Edit{Role: new(pb.Role_ROLE_ADMIN)})
	rig.Must(t, err)
	o.reopen()
	if caller, err := o.Authenticate(token); err == nil {
		t.Errorf("the token is %s's", caller.Name)
	}
	if o.Remove(o.admin, "ana") == nil || o.Remove(o.admin, auth.FirstAdmin) == nil {
		t.Error("a configured person or the first admin was removed")
	}
}

func TestWhoIsBehindASlackAccount(t *testing.T) {
	o := newOffice(t)
	for _, test := range []struct {
		account auth.SlackAccount
		want    string
	}{
		{auth.SlackAccount{User: "U0ANA", Email: "raj@example.com"}, "ana"},
		{auth.SlackAccount{User: "U0RAJ", Email: "Raj@Example.com"}, "raj"},
		{auth.SlackAccount{User: "U0OTHER", Email: "ana@example.com"}, ""},
		{auth.SlackAccount{User: "U0CI"}, ""},
		{auth.SlackAccount{}, ""},
	} {
		if caller, _ := o.FromSlack(test.account); caller.Name != test.want {
			t.Errorf("%+v is %q, want %q", test.account, caller.Name, test.want)
		}
	}
	raj, err := o.FromSlack(auth.SlackAccount{User: "U0RAJ", Email: "raj@example.com", Approves: []string{"dev/*"}})
	rig.Must(t, err)
	if again, _ := o.Recheck(raj, auth.ActOnLocks); !again.Approves("dev/a") || !again.Approves("prod/a") || again.Approves("test/a") {
		t.Errorf("with a group, raj approves for %v", again.States)
	}
}

func TestWhatAConfirmedClaimGives(t *testing.T) {
	for name, test := range map[string]struct {
		account      auth.SlackAccount
		who, person  string
		wantPatterns []string
	}{
		"a known account gains the Who":    {auth.SlackAccount{User: "U0ANA"}, "root@box", "ana", []string{"ana@*", "root@box"}},
		"an unlinked owner gains Slack":    {auth.SlackAccount{User: "U0KIM"}, "kim@x1", "kim", []string{"kim@*"}},
		"a newcomer gets that Who alone":   {auth.SlackAccount{User: "U0NEW", Email: "noor@example.com"}, "root@box", "noor", []string{"root@box"}},
		"a newcomer cannot take over name": {auth.SlackAccount{User: "U0NEW", Email: "admin@example.com"}, "root@box", "u0new", []string{"root@box"}},
	} {
		o := newOffice(t)
		for range 2 {
			rig.Must(t, o.Claim(test.account, &pb.Lock{Who: test.who}))
		}
		o.reopen()
		_, err := o.AnswerClaim(o.admin, o.Claims()[0].ID, true)
		rig.Must(t, err)
		got, _ := o.FromSlack(test.account)
		if got.Name != test.person || got.Role != pb.Role_ROLE_MEMBER || !slices.Equal(got.Who, test.wantPatterns) || len(o.Claims()) > 0 {
			t.Errorf("%s: got %+v, and the claims %v", name, got.Person, o.Claims())
		}
	}
}

func TestClaimsAreBoundedAndLapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, stranger := newOffice(t), auth.SlackAccount{User: "U0NEW"}
		for _, who := range []string{"", "*", "*@box", "ana@mbp", "raj@x1", "admin@box", "runner@ci"} {
			if o.Claim(stranger, &pb.Lock{Who: who}) == nil {
				t.Errorf("%q was claimed", who)
			}
		}
		for i := range 4 {
			if err := o.Claim(stranger, &pb.Lock{Who: fmt.Sprint("root@box", i)}); (err == nil) != (i < 3) {
				t.Errorf("claim %d: %v", i+1, err)
			}
		}
		time.Sleep(15 * 24 * time.Hour)
		if open := o.Claims(); len(open) > 0 {
			t.Errorf("still open: %v", open)
		}
	})
}
