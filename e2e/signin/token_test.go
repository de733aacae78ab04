package signin

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestAPastedTokenIsSavedForItsServerAlone(t *testing.T) {
	t.Parallel()
	s, other := stage.Start(t, stage.Options{}), stage.Start(t, stage.Options{})
	token, ana := s.Person("ana", "member").Token, stranger(s)
	ana.Run("login").Want(1, "--with-token")
	for _, args := range [][]string{{"login", token}, {"login", "--with-token=" + token}} {
		if said := ana.Run(args...).Want(1, "stdin"); strings.Contains(said.Stderr, token) {
			t.Errorf("the token was repeated: %s", said.Stderr)
		}
	}
	paste(t, ana, "hello").Want(1, "not a token")
	paste(t, ana, "tfwho_WRONG").Want(1, "does not know")
	paste(t, ana, "\ufeff\r\n "+token+" \r\n").Want(0, "ana")
	if info, err := os.Stat(savedPath(ana)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
	ana.With("TFWHO_SERVER="+s.URL+"/").Run("whoami").Want(0, "ana")
	ana.With("TFWHO_SERVER="+other.URL).Run("whoami").Want(1, "no token was sent")

	saved := read(t, savedPath(ana))
	rig.WriteFile(t, savedPath(ana), "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
	ana.Run("logout").Want(0, "still works")
	ana.Run("logout").Want(0, "No token")
	for text, want := range map[string]string{`{"version": 2, "new": 1}`: "newer tfwho", `{"version": 1, "wiat": true}`: "wiat", "{": "cannot read"} {
		rig.WriteFile(t, savedPath(ana), text)
		paste(t, ana, token).Want(1, want)
		ana.Run("terraform", "version").Want(0)
		if read(t, savedPath(ana)) != text {
			t.Errorf("%s was overwritten", text)
		}
	}
}

func TestRevokingEndsOpenStreams(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{})
	ana, raj := s.Person("ana", "member"), s.Person("raj", "approver")
	caller, err := pb.NewPeopleServiceClient(ana.Conn).GetCaller(t.Context(), &pb.GetCallerRequest{})
	rig.Must(t, err)
	id := caller.GetToken().GetId()
	run, err := report(t, ana, "onerunonerunonerun", stage.State("app"))
	rig.Must(t, err)
	watch, err := pb.NewLockServiceClient(ana.Conn).WatchLocks(t.Context(), &pb.WatchLocksRequest{})
	rig.Must(t, err)
	_, err = watch.Recv()
	rig.Must(t, err)

	raj.Run("token", "list", "ana").Want(0, "No tokens")
	raj.Run("token", "revoke", id).Want(1, "no token that you may revoke")
	s.Admin.Run("token", "list").Want(0, id, "raj", "admin file")
	s.Admin.Run("token", "revoke", id).Want(0)
	// Neither stream sends anything, so it is the daemon that ends them.
	for _, receive := range []func() error{func() error { _, err := run.Recv(); return err }, func() error { _, err := watch.Recv(); return err }} {
		for err = nil; err == nil; {
			err = receive()
		}
		if fault.Reason(err) != pb.ErrorReason_ERROR_REASON_BAD_TOKEN {
			t.Errorf("a stream ended with %v", err)
		}
	}

	s.Admin.Run("token", "create", "raj", "--expires", "soon").Want(1, "90d")
	brief := s.WithToken("raj", strings.TrimSpace(s.Admin.Run("token", "create", "raj", "--expires", "1s").Want(0).Stdout))
	s.KillDaemon()
	s.StartDaemon()
	ana.Run("whoami").Want(1, "revoked")
	rig.Eventually(t, "the token expires", func() bool { return strings.Contains(brief.Run("whoami").Stderr, "expired at") })
	if list := raj.Run("token", "list", "--expired").Want(0).Stdout; strings.Count(list, "manual") != 2 {
		t.Errorf("the expired token is missing:\n%s", list)
	}
}

// certificate writes one for 127.0.0.1, which is its own CA.
func certificate(t *testing.T) (certFile, keyFile string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	rig.Must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "key.pem")
	rig.WriteFile(t, certFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	rig.WriteFile(t, keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return certFile, keyFile
}

func TestTheWrapperHonoursTheCAFileAndWait(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t), Args: []string{"--tls-cert", cert, "--tls-key", key}})
	dir := s.Project(rig.Program(t, "terraform"), "app", oneResource)
	s.Admin.Run("doctor").Want(3, "--ca-file")
	rig.WriteFile(t, filepath.Join(dir, "ca.pem"), read(t, cert))
	holder := atPrompt(s.Admin.In(dir).With("TFWHO_CA_FILE=ca.pem"))

	waiter := stranger(s).In(dir)
	paste(t, waiter, s.Admin.Token, "--ca-file", "ca.pem").Want(0)
	waiter.Run("setup", "--shims-only", "--wait").Want(0)
	rig.Eventually(t, "the run is reported", func() bool { return strings.Contains(waiter.In(t.TempDir()).Run("locks").Stdout, "ALIVE") })
	plan := waiter.Start("terraform", "plan")
	holder.Await("is waiting for the lock")
	holder.Type("no\n")
	plan.Wait().Want(0, "1 to add")
}

func TestDoctorGivesEachFix(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)})
	watched, local := s.Project(rig.Program(t, "terraform"), "app", oneResource), t.TempDir()
	rig.WriteFile(t, filepath.Join(local, "terraform.tfstate"), "{}")
	want := func(person stage.Person, status int, name, outcome, fix string) {
		t.Helper()
		var report struct {
			Checks []struct{ Name, Status, Fix string }
		}
		rig.Must(t, json.Unmarshal([]byte(person.Run("doctor", "--json").Want(status).Stdout), &report))
		for _, check := range report.Checks {
			if check.Name == name && check.Status == outcome && strings.Contains(check.Fix, fix) {
				return
			}
		}
		t.Errorf("want %s %s with the fix %q: %+v", name, outcome, fix, report)
	}
	ana := s.Person("ana", "member").In(watched)
	want(stranger(s), 3, "token", "failed", "tfwho login")
	want(ana, 3, "who", "failed", "people set ana --who 'ana@*' --who")
	s.Admin.Run("people", "set", "ana", "--who", stage.Who(t)).Want(0)
	want(ana, 0, "state", "ok", "")
	want(ana.With("TF_CLI_ARGS_plan=-lock=false"), 0, "state", "warning", "Turn locking on")
	want(ana, 0, "clock", "ok", "")
	want(ana, 0, "shims", "warning", "tfwho setup")
	want(ana.In(local), 3, "state", "failed", "--watch")
	want(ana.With("PATH="+t.TempDir()), 3, "engine", "failed", "Install")
	s.StopDaemon()
	want(ana, 3, "daemon", "failed", "Start tfwhod")
}
