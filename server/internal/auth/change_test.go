package auth_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

// everything calls each of the directory's reads, and returns what they say.
func (o *office) everything() string {
	kim, _ := o.Person("kim")
	inSlack, _ := o.FromSlack(auth.SlackAccount{User: "U0ANA"})
	return fmt.Sprint(o.People(), o.Tokens(o.admin, &pb.ListTokensRequest{}), o.Claims(), o.JobRunners(), kim.TrustedFor("kim@x1"), inSlack.Person,
		o.Owner("kim@x1", ""), o.Unclaimed("root@box"), o.Claimable("root@box"), o.Alone(), o.HasTokens())
}

// If a read waits for the commit, this test deadlocks, and its time-out shows where.
func TestReadsGoOnWhileACommitHangs(t *testing.T) {
	for name, outcome := range map[string]error{"and then succeeds": nil, "and then fails": errors.New("the disk is full")} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t)
			old, admin := o.newAdminToken()
			sessions := auth.NewSessions(o.Directory)
			session, err := sessions.Open(old)
			rig.Must(t, err)
			before := o.everything()

			// ReplaceAdminToken calls its argument inside the store's transaction.
			hanging, resume, done := make(chan string), make(chan error), make(chan error)
			go func() {
				done <- o.ReplaceAdminToken(func(secret string) error {
					hanging <- secret
					return <-resume
				})
			}()
			made := <-hanging

			var told atomic.Int32
			o.OnEnd(admin.Token, func() { told.Add(1) })
			o.OnEnd(admin.Token, func() { t.Error("a stream was told after it had closed") })()
			_, heartbeat := o.Reporter(admin.Token)
			_, recheck := o.Recheck(admin, auth.ActOnLocks)
			_, _, code := sessions.CreateCode(admin)
			if err := errors.Join(heartbeat, recheck, code); err != nil || !o.works(session) || !o.OwnToken(admin).GetCurrent() {
				t.Errorf("the old token or its session ended before that was stored: %v", err)
			}
			if during := o.everything(); during != before || o.works(made) || told.Load() > 0 {
				t.Errorf("the change shows before it is stored: the new token works: %v; streams told: %d\n%s", o.works(made), told.Load(), during)
			}

			resume <- outcome
			stored := <-done == nil
			if stored != (outcome == nil) || o.works(made) != stored || o.works(old) == stored || o.works(session) == stored || (told.Load() == 1) != stored {
				t.Errorf("stored: %v; the new token works: %v; the old: %v; its session: %v; streams told: %d",
					stored, o.works(made), o.works(old), o.works(session), told.Load())
			}
		})
	}
}

func TestAChangeThatIsNotStoredHasNoEffect(t *testing.T) {
	o := newOffice(t)
	kim, err := o.Authenticate(o.joinGroup())
	rig.Must(t, err)
	rajs := o.token("raj")
	rig.Must(t, o.Claim(auth.SlackAccount{User: "U0NEW"}, &pb.Lock{Who: "root@box"}))
	o.OnEnd(kim.Token, func() { t.Error("kim's stream was ended") })
	before, hour := o.everything(), auth.Terms{Lifetime: time.Hour}
	rig.Must(t, o.db.Close())

	for name, change := range map[string]func() error{
		"Update": func() error { return errorOf(o.Update(o.admin, "kim", auth.Edit{Email: new("kim@example.org")})) },
		"CreateToken": func() error {
			_, _, err := o.CreateToken(o.admin, &pb.CreateTokenRequest{Person: "noor", Role: pb.Role_ROLE_ADMIN})
			return err
		},
		"Remove":      func() error { return o.Remove(o.admin, "kim") },
		"Unlink":      func() error { return o.Unlink(o.admin, "kim") },
		"Revoke":      func() error { return errorOf(o.Revoke(kim, o.OwnToken(kim).GetId())) },
		"Configure":   func() error { return o.Configure([]auth.Person{}) },
		"Login":       func() error { return errorOf(o.Login(kimAtProvider, hour)) },
		"SignInJob":   func() error { return errorOf(o.SignInJob("ci", "job", hour)) },
		"a session":   func() error { return errorOf(auth.NewSessions(o.Directory).Open(rajs)) },
		"Claim":       func() error { return o.Claim(auth.SlackAccount{User: "U0NEW"}, &pb.Lock{Who: "root@other"}) },
		"AnswerClaim": func() error { return errorOf(o.AnswerClaim(o.admin, o.Claims()[0].ID, true)) },
	} {
		if err := change(); err == nil || o.everything() != before {
			t.Fatalf("%s returned %v, and left %s", name, err, o.everything())
		}
	}
	if o.Dismiss(kimAtProvider) == nil || o.kimApproves() {
		t.Error("the provider's refusal must report the store's failure, and end the role all the same")
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAStreamThatOpensAsItsTokenIsRevokedIsToldOnce(t *testing.T) {
	o := newOffice(t)
	var writers sync.WaitGroup
	for _, name := range []string{"noor", "omar", "pia"} {
		writers.Go(func() {
			for range 10 {
				secret, _, made := o.CreateToken(o.admin, &pb.CreateTokenRequest{Person: name, Role: pb.Role_ROLE_MEMBER})
				caller, err := o.Authenticate(secret)
				var opened, told atomic.Int32
				var reader sync.WaitGroup
				reader.Go(func() {
					for works := true; works && opened.Load() < 200; works = o.works(secret) {
						opened.Add(1)
						o.OnEnd(caller.Token, func() { told.Add(1) })
						o.everything()
					}
				})
				err = errors.Join(made, err, o.Remove(o.admin, name))
				if reader.Wait(); err != nil || o.works(secret) || told.Load() != opened.Load() {
					t.Errorf("%s: %v; the token works: %v; %d of %d streams were told", name, err, o.works(secret), told.Load(), opened.Load())
				}
			}
		})
	}
	writers.Wait()
}
