package signin

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/provider"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestTheDeviceFlowWithARealProvider(t *testing.T) {
	t.Parallel()
	issuer, accounts := provider.Start(t)
	s := stage.Start(t, stage.Options{
		Config: fmt.Sprintf("people: [{name: ana, role: member, email: test-user@zitadel.ch}]\noidc: {login: {issuer: %q, client_id: tfwho}}\n", issuer),
		Env:    []string{"TFWHO_OIDC_CLIENT_SECRET=s3cret"},
	})
	ana := stranger(s)
	start := func() (*stage.Process, string) {
		login := ana.Start("login")
		login.Await("confirm the code")
		return login, regexp.MustCompile(`user_code=(\S+)`).FindStringSubmatch(login.Output())[1]
	}

	login, code := start()
	rig.Must(t, accounts.DenyDeviceAuthorization(t.Context(), code))
	login.Wait().Want(1, "declined")

	login, code = start()
	rig.Must(t, accounts.CompleteDeviceAuthorization(t.Context(), code, "id2"))
	login.Wait().Want(1, "nobody here has the address")

	login, code = start()
	rig.Must(t, accounts.CompleteDeviceAuthorization(t.Context(), code, "id1"))
	login.Wait().Want(0, "ana", "member")
	ana.Run("whoami", "--json").Want(0, `"TOKEN_KIND_LOGIN"`, `"subject": "id1"`)
	s.Admin.Run("history").Want(0, "Signed in as the subject id1")

	token := savedToken(t, ana)
	ana.Run("logout").Want(0, "Signed out.")
	ana.Run("whoami").Want(1, "tfwho login")
	s.WithToken("ana", token).Run("whoami").Want(1, "revoked")
}

func TestAnAccountIsExactlyOnePerson(t *testing.T) {
	t.Parallel()
	issuer := newMock(t)
	s := stage.Start(t, stage.Options{Config: fmt.Sprintf(`people:
  - {name: kim, role: viewer, email: kim@example.com, who: ["ksmith@*"]}
  - {name: admin, role: admin, email: boss@example.com}
oidc:
  login:
    issuer: %s
    client_id: %s
    groups:
      - {group: eng, role: member}
      - {group: dba, role: approver, states: ["s3://db/*"]}
      - {group: net, role: approver, states: ["s3://net/*"]}
`, issuer.URL, audience)})
	nobody := stranger(s)
	try := func(subject, email string, changes claims, want ...string) {
		t.Helper()
		stated := claims{"sub": subject, "email": email, "email_verified": true, "groups": []string{"eng"}, "preferred_username": "admin"}
		for name, value := range changes {
			stated[name] = value
		}
		code := rand.Text()
		issuer.answers.Store(code, issuer.idToken(stated))
		_, answer := nobody.REST(http.MethodPost, "/v1/sign-in/login:poll", fmt.Sprintf(`{"deviceCode":%q}`, code))
		for _, text := range want {
			if !strings.Contains(strings.NewReplacer(`", "`, `","`, `": `, `":`).Replace(answer), text) {
				t.Errorf("%s <%s> %v: want %s in %s", subject, email, changes, text, answer)
			}
		}
	}

	try("1", "kim@example.com", claims{"email_verified": false}, "no verified e-mail")
	try("1", "kim@example.com", claims{"email_verified": nil}, "no verified e-mail")
	try("1", "\u212aim@example.com", nil, "no verified e-mail")
	try("1", "x <kim@example.com>", nil, "no verified e-mail")
	try("1", "kim@example.com", claims{"aud": "another"}, "ID token was refused")
	try("1", "kim@example.com", claims{"iss": issuer.URL + "/other"}, "ID token was refused")
	try("1", "kim@example.com", claims{"exp": 1}, "ID token was refused")
	try("1", "kim@example.com", claims{"groups": []string{"sales"}}, "in no group")
	try("1", "boss@example.com", nil, "cannot sign in this way")
	for _, email := range []string{"admin@example.com", "adm1n@example.com", "kim@example.org", "k.im@example.com", "ksmith@example.com"} {
		try("1", email, nil, "could be taken for")
	}
	try("1", "root@example.com", nil, "does not give a person's name")

	try("1", "Kim@Example.com", claims{"groups": []string{"dba"}}, `"name":"kim"`, "ROLE_VIEWER")
	try("1", "married@example.com", nil, `"name":"kim"`)
	try("2", "kim@example.com", nil, "people unlink kim")
	s.Admin.Run("people", "unlink", "kim").Want(0)
	s.Admin.Run("token", "list", "kim").Want(0, "No tokens")
	try("2", "kim@example.com", nil, `"name":"kim"`)

	try("3", "raj@example.com", claims{"groups": []string{"eng", "dba", "net"}}, `"name":"raj"`, "ROLE_APPROVER", `["s3://db/*","s3://net/*"]`)
	try("3", "kim@example.com", claims{"groups": "eng"}, `"name":"raj"`, "ROLE_MEMBER", `"states":[]`)

	s.Person("asmith", "member")
	try("4", "ana@example.com", nil, "no e-mail address: asmith")
	s.Admin.Run("people", "set", "asmith", "--email", "ana@example.com").Want(0)
	try("4", "ana@example.com", nil, `"name":"asmith"`)

	s.Admin.Run("people", "set", "asmith", "--email", "other@example.com").Want(0)
	try("4", "ana@example.com", nil, `"name":"ana"`)
	if list := s.Admin.Run("token", "list", "asmith").Want(0).Stdout; strings.Contains(list, "login") {
		t.Errorf("one account has tokens as two people:\n%s", list)
	}
}

func TestSomeoneWhoLeavesTheirGroupIsOutAtTheirNextSignIn(t *testing.T) {
	t.Parallel()
	issuer := newMock(t)
	s := stage.Start(t, stage.Options{
		Config: fmt.Sprintf("oidc: {login: {issuer: %q, client_id: %q, groups: [{group: dba, role: approver}]}}", issuer.URL, audience),
	})
	signIn := func(group string) (*pb.PollLoginResponse, error) {
		issuer.answers.Store(group, issuer.idToken(claims{"sub": "1", "email": "raj@example.com", "email_verified": true, "groups": group}))
		return pb.NewSignInServiceClient(stranger(s).Conn).PollLogin(t.Context(), &pb.PollLoginRequest{DeviceCode: group})
	}
	signedIn, err := signIn("dba")
	rig.Must(t, err)
	raj, made := s.WithToken("raj", signedIn.GetSignIn().GetToken()), s.Person("raj", "approver")
	made.Run("people").Want(0, "The role is from a group")
	if _, err := signIn("sales"); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NOT_ALLOWED {
		t.Errorf("signing in after leaving: %v", err)
	}
	raj.Run("whoami").Want(1, "expired at")
	made.Run("whoami").Want(1, "came from a group", "tfwho login")
	s.Admin.Run("people").Want(0, "The role approver ended")
	s.Admin.Run("history").Want(0, "in no group")
}
