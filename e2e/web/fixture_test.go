package web

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/scripted"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// fixture is a daemon with made-up locks and runs. Real engines' are tested in
// e2e/wrapper; these can have any Who and any age.
type fixture struct {
	*stage.Stage
	t      *testing.T
	bucket rig.S3
	// denied makes the bucket refuse the daemon.
	denied atomic.Bool
	// taken has the Last-Modified of each lock file, by path.
	taken sync.Map
}

func newFixture(t *testing.T, past ...*pb.Event) *fixture {
	t.Helper()
	s := &fixture{t: t, bucket: rig.MemoryS3(t)}
	target, err := url.Parse(s.bucket.URL)
	rig.Must(t, err)
	proxy := rig.Proxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(response *http.Response) error {
		if taken, found := s.taken.Load(response.Request.URL.Path); found {
			response.Header.Set("Last-Modified", taken.(time.Time).UTC().Format(http.TimeFormat))
		}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.denied.Load() {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s.Stage = stage.Start(t, stage.Options{S3: rig.S3{URL: front.URL}})
	if len(past) > 0 {
		s.restartWith(past)
	}
	return s
}

// restartWith gives the daemon a new store, whose history is past.
func (s *fixture) restartWith(past []*pb.Event) {
	s.StopDaemon()
	rig.Must(s.t, os.RemoveAll(s.DataDir))
	db, err := store.Open(s.DataDir)
	rig.Must(s.t, err)
	rig.Must(s.t, db.Update(func(tx *store.Tx) error { return tx.Append(past...) }))
	rig.Must(s.t, db.Close())
	s.StartDaemon()
	token, err := os.ReadFile(filepath.Join(s.DataDir, "admin.token"))
	rig.Must(s.t, err)
	s.Admin = s.WithToken("admin", strings.TrimSpace(string(token)))
}

func key(name string) string { return name + "/terraform.tfstate" }

func state(name string) string { return stage.State(key(name)) }

// row selects a lock's row in the list.
func row(lock *pb.Lock) string { return fmt.Sprintf("[data-key='%s']", lock.GetName()) }

// lock writes a lock file as an engine would have, age ago.
func (s *fixture) lock(name, who string, age time.Duration) *pb.Lock {
	s.t.Helper()
	created, sum := time.Now().Add(-age), sha256.Sum256([]byte(name+who))
	payload, err := json.Marshal(map[string]string{
		"ID": fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]), "Operation": "OperationTypeApply",
		"Who": who, "Version": "1.15.5", "Created": created.Format(time.RFC3339Nano), "Path": rig.Bucket + "/" + key(name),
	})
	rig.Must(s.t, err)
	s.taken.Store("/"+rig.Bucket+"/"+key(name)+".tflock", created)
	s.bucket.Put(s.t, key(name)+".tflock", payload)
	return s.Admin.AwaitLock(state(name), "seen", func(lock *pb.Lock) bool { return lock.GetWho() == who })
}

func (s *fixture) unlock(name string) { s.bucket.Delete(s.t, key(name)+".tflock") }

func (s *fixture) locked(name string) bool {
	_, found := s.bucket.Get(s.t, key(name)+".tflock")
	return found
}

// apply reports an apply that holds lock, at its prompt unless resources are in flight.
func (s *fixture) apply(person stage.Person, lock *pb.Lock, branch string, inFlight ...string) *scripted.Witness {
	s.t.Helper()
	first := scripted.Holding(s.S3, "", scripted.Lock{Who: lock.GetWho(), Operation: lock.GetOperation(), Created: lock.GetCreateTime().AsTime()})
	first.Info.State, first.Info.Directory = lock.GetState(), "/home/"+person.Name+"/infra"
	first.Info.GitBranch, first.Info.GitCommit = branch, "4f9c2d71b8e0"
	if first.Status.Phase = pb.Phase_PHASE_PROMPT; len(inFlight) > 0 {
		first.Status.Phase, first.Status.Resources = pb.Phase_PHASE_APPLYING, &pb.Resources{InFlight: inFlight, InFlightCount: int32(len(inFlight))}
	}
	witness := scripted.StartWitness(s.t.Context(), person.Conn, first)
	s.Admin.AwaitBound(lock.GetState())
	return witness
}

func die(run *scripted.Witness) {
	run.Change(func(status *pb.RunStatus) { status.StateMayBeIncomplete = status.GetPhase() == pb.Phase_PHASE_APPLYING })
	run.Die()
}
