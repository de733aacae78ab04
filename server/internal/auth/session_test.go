package auth_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

// newAdminToken ends the token that an earlier call returned.
func (o *office) newAdminToken() (secret string, caller auth.Caller) {
	rig.Must(o.t, o.ReplaceAdminToken(func(made string) error { secret = made; return nil }))
	caller, err := o.Authenticate(secret)
	rig.Must(o.t, err)
	return secret, caller
}

func (o *office) admits(secret string) bool {
	_, err := o.Authenticate(secret)
	return err == nil
}

func TestASignInCodeWorksOnceAndBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOffice(t)
		sessions := auth.NewSessions(o.Directory)
		_, admin := o.newAdminToken()
		newCode := func() string {
			code, _, err := sessions.CreateCode(admin)
			rig.Must(t, err)
			return code
		}
		refused := func(what, code string) {
			t.Helper()
			if _, err := sessions.Open(code); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_BAD_TOKEN {
				t.Errorf("%s: got %v", what, err)
			}
		}
		code := newCode()
		if o.admits(code) {
			t.Error("a code works as a token")
		}
		session, err := sessions.Open(code)
		if rig.Must(t, err); !o.admits(session) {
			t.Error("the session does not work")
		}
		refused("a used code", code)
		refused("no code", "")

		for range 20 {
			code = newCode()
		}
		if _, _, err := sessions.CreateCode(admin); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_TOO_MANY {
			t.Errorf("the 21st unused code: got %v", err)
		}
		time.Sleep(5 * time.Minute)
		refused("a lapsed code", code)
		code = newCode()
		o.newAdminToken()
		refused("the code of a token that has ended", code)
	})
}

func TestASessionEnds(t *testing.T) {
	for name, end := range map[string]func(o *office, token string){
		"after 12 hours": func(*office, string) { time.Sleep(time.Second) },
		"with its token": func(o *office, _ string) { o.newAdminToken() },
		"when 20 newer ones exist": func(o *office, token string) {
			for range 20 {
				_, err := auth.NewSessions(o.Directory).Open(token)
				rig.Must(o.t, err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := newOffice(t)
				token, _ := o.newAdminToken()
				session, err := auth.NewSessions(o.Directory).Open(token)
				rig.Must(t, err)
				time.Sleep(12*time.Hour - time.Second)
				if o.reopen(); !o.admits(session) {
					t.Fatal("it did not outlast a restart")
				}
				if end(o, token); o.admits(session) {
					t.Error("it still works")
				}
			})
		})
	}
}

func TestASessionCannotOutliveItself(t *testing.T) {
	o := newOffice(t)
	sessions := auth.NewSessions(o.Directory)
	token, admin := o.newAdminToken()
	session, err := sessions.Open(token)
	rig.Must(t, err)
	browser, err := o.Authenticate(session)
	if rig.Must(t, err); !browser.Approves("s3://any/state") {
		t.Error("an admin's session cannot approve")
	}
	if _, _, err := o.CreateToken(browser, &pb.CreateTokenRequest{Person: "admin"}); err == nil {
		t.Error("it made a lasting token")
	}
	if _, _, err := sessions.CreateCode(browser); err == nil {
		t.Error("it made a code")
	}
	if _, err := sessions.Open(session); err == nil {
		t.Error("it made another session")
	}
	if sessions.Close(admin) == nil || sessions.Close(browser) != nil || o.admits(session) || !o.admits(token) {
		t.Error("signing out must end the session, and only that")
	}
}
