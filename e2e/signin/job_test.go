package signin

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestAJobSignsInOnlyWithAGoodIDToken(t *testing.T) {
	t.Parallel()
	issuer := newMock(t)
	issuer.down.Store(true)
	s := stage.Start(t, stage.Options{Config: issuer.jobRule(t, "1h")})
	job := stranger(s)
	signIn := func(idToken string) (int, string) {
		return job.REST(http.MethodPost, "/v1/sign-in/job", fmt.Sprintf(`{"idToken":%q}`, idToken))
	}
	if code, answer := signIn(issuer.idToken(nil)); code != http.StatusServiceUnavailable {
		t.Fatalf("with the issuer down: %d %s", code, answer)
	}
	s.Admin.Run("locks").Want(0)
	issuer.down.Store(false)
	rig.Eventually(t, "the issuer is tried again", func() bool { code, _ := signIn(issuer.idToken(nil)); return code == http.StatusOK })

	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(issuer.idToken(nil), ".")[1] + "."
	for name, idToken := range map[string]string{
		"another issuer":   issuer.idToken(claims{"iss": issuer.URL + "/other"}),
		"another audience": issuer.idToken(claims{"aud": "vault"}),
		"expired":          issuer.idToken(claims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"no expiry":        issuer.idToken(claims{"exp": nil}),
		"not yet valid":    issuer.idToken(claims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"no subject":       issuer.idToken(claims{"sub": ""}),
		"another key":      issuer.signed(jose.RS256, newKey(t), nil),
		"a shared secret":  issuer.signed(jose.HS256, issuer.key.N.Bytes(), nil),
		"unlisted PS256":   issuer.signed(jose.PS256, issuer.key, nil),
		"unsigned":         unsigned,
		"no JWT":           "hello",
	} {
		if code, answer := signIn(idToken); code != http.StatusUnauthorized {
			t.Errorf("%s: %d %s", name, code, answer)
		}
	}
	for _, changes := range []claims{{"repository": "acme-evil/infra"}, {"repository_id": 2}, {"protected": false}, {"repository": nil}} {
		if code, answer := signIn(issuer.idToken(changes)); code != http.StatusForbidden || strings.Contains(answer, "acme/*") {
			t.Errorf("%v: %d %s", changes, code, answer)
		}
	}

	job.Run("login", "--ci").Want(1, "id-token: write")
	github := job.With("ACTIONS_ID_TOKEN_REQUEST_URL="+issuer.URL+"/actions?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=request-token")
	github.Run("login", "--ci").Want(1, "audience", s.URL)
	said := github.Run("login", "--ci", "--audience", audience).Want(0, "infra-ci", "runner")
	if strings.Contains(said.Stdout+said.Stderr+s.Daemon.Output(), savedToken(t, job)) {
		t.Error("the token was printed")
	}
	if list := job.Run("token", "list").Want(0).Stdout; strings.Count(list, "infra-ci") != 1 {
		t.Errorf("a job sees other jobs' tokens:\n%s", list)
	}

	s.WriteConfig("people: [{name: infra-ci, role: admin}]\n")
	s.Daemon.Signal(syscall.SIGHUP)
	s.Daemon.Await("reloaded the configuration")
	job.Run("whoami").Want(1, "does not know the token")
	job.With("TFWHO_ID_TOKEN="+issuer.idToken(nil)).Run("login", "--ci").Want(1, "No rule")
}

const oneResource = `resource "terraform_data" "a" {}`

// atPrompt starts an apply, and returns once it holds its lock.
func atPrompt(person stage.Person) *stage.Process {
	apply := person.Start("terraform", "apply")
	apply.Await("Enter a value")
	return apply
}

func TestARunOutlivesItsToken(t *testing.T) {
	t.Parallel()
	issuer, engine := newMock(t), rig.Program(t, "terraform")
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t), Config: stage.WatchBucket + issuer.jobRule(t, "20s")})
	job, state := stranger(s).In(s.Project(engine, "ci/app", oneResource)), stage.State("ci/app")
	job.With("TFWHO_ID_TOKEN="+issuer.idToken(nil)).Run("login", "--ci").Want(0)
	apply := atPrompt(job)
	s.Admin.AwaitBound(state)

	expired := s.WithToken("job", savedToken(t, job))
	rig.Eventually(t, "the token expires", func() bool { code, _ := expired.REST(http.MethodGet, "/v1/locks", ""); return code != http.StatusOK })
	if _, err := report(t, expired, "anewrunanewrunanewrun", state); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_BAD_TOKEN {
		t.Errorf("an expired token began a run: %v", err)
	}
	job.Run("terraform", "plan", "-lock=false").Want(0, "your sign-in has expired")

	s.KillDaemon()
	apply.SignalGroup(syscall.SIGKILL)
	s.StartDaemon()
	s.Admin.AwaitVerdict(state, pb.Verdict_VERDICT_DEAD)
}

func TestARunnerIsBelievedOnlyOnItsStates(t *testing.T) {
	t.Parallel()
	issuer, engine := newMock(t), rig.Program(t, "terraform")
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t), Config: stage.WatchBucket + issuer.jobRule(t, "1h")})
	job, state := stranger(s).In(s.Project(engine, "prod/app", oneResource)), stage.State("prod/app")
	job.With("TFWHO_ID_TOKEN="+issuer.idToken(nil)).Run("login", "--ci").Want(0)
	job.Run("doctor").Want(3, "is trusted only on")
	apply := atPrompt(job)
	s.Admin.AwaitVerdict(state, pb.Verdict_VERDICT_ALIVE)
	apply.SignalGroup(syscall.SIGKILL)
	if lock := s.Admin.AwaitVerdict(state, pb.Verdict_VERDICT_UNKNOWN); lock.GetBound() {
		t.Errorf("the lock was bound: %v", lock)
	}
}

// report opens a run's stream, and returns once the daemon has answered.
func report(t *testing.T, person stage.Person, id, state string) (pb.RunService_ReportRunClient, error) {
	stream, err := pb.NewRunServiceClient(person.Conn).ReportRun(t.Context())
	if err != nil {
		return nil, err
	}
	// Recv gives the reason for a failure.
	_ = stream.Send(&pb.ReportRunRequest{
		Info:   &pb.RunInfo{Id: id, State: state, Who: stage.Who(t)},
		Status: &pb.RunStatus{Sequence: 1, Process: pb.ProcessState_PROCESS_STATE_RUNNING},
	})
	_, err = stream.Recv()
	return stream, err
}

func TestOnlyItsTokenOrThatOnesSuccessorReportsOnARun(t *testing.T) {
	t.Parallel()
	const run = "onerunonerunonerun"
	issuer := newMock(t)
	s := stage.Start(t, stage.Options{Config: issuer.jobRule(t, "1h")})
	signIn := func(job stage.Person) stage.Person {
		job.With("TFWHO_ID_TOKEN="+issuer.idToken(nil)).Run("login", "--ci").Want(0)
		return s.WithToken("job", savedToken(t, job))
	}
	job, state := stranger(s), stage.State("ci/app")
	_, err := report(t, signIn(job), run, state)
	rig.Must(t, err)
	if _, err := report(t, signIn(stranger(s)), run, state); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_NOT_ALLOWED {
		t.Errorf("another job of the same rule reported on the run: %v", err)
	}
	signIn(job)
	_, err = report(t, signIn(job), run, state)
	rig.Must(t, err)
}
