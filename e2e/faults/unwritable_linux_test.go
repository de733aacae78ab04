package faults

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tfwho/tfwho/internal/fault"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// refuseWrites makes each of the daemon's writes to a file fail, until mend is called.
func (s *fixture) refuseWrites(t *testing.T) (mend func()) {
	var usual unix.Rlimit
	rig.Must(t, unix.Prlimit(s.Daemon.PID, unix.RLIMIT_FSIZE, nil, &usual))
	rig.Must(t, unix.Prlimit(s.Daemon.PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	return func() { rig.Must(t, unix.Prlimit(s.Daemon.PID, unix.RLIMIT_FSIZE, &usual, nil)) }
}

func (s *fixture) probe(path string) int {
	code, _ := s.Admin.REST(http.MethodGet, path, "")
	return code
}

func (s *fixture) wantReleaseRefused(t *testing.T, key string, lock *pb.Lock) {
	t.Helper()
	if _, err := unlock(t, s.Admin, lock); fault.Reason(err) != pb.ErrorReason_ERROR_REASON_STORE_FAILED {
		t.Fatalf("the release gave %v, want STORE_FAILED", err)
	}
	if s.bucket.Holder(key) != lock.GetId() {
		t.Fatal("the lock was removed with no audit record")
	}
	if ready, healthy := s.probe("/readyz"), s.probe("/healthz"); ready != http.StatusServiceUnavailable || healthy != http.StatusOK {
		t.Fatalf("/readyz gave %d and /healthz %d, want 503 and 200", ready, healthy)
	}
}

func TestVerdictsGoOnWhileTheStoreCannotBeWritten(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	w, _ := s.liveRun(t, "dying")
	mend := s.refuseWrites(t)

	w.Die()
	lock := s.await(t, "dying", "DEAD", isDead)
	s.liveRun(t, "new")
	s.wantReleaseRefused(t, "dying", lock)
	if w.Acknowledged() {
		t.Fatal("a death that could not be stored was acknowledged")
	}

	mend()
	w.QuitOnceStored(t)
	rig.Eventually(t, "the daemon is ready", func() bool { return s.probe("/readyz") == http.StatusOK })
	s.KillDaemon()
	s.comeBack()
	s.await(t, "dying", "still DEAD", isDead)
	s.release(t, "dying", lock)
	s.wantReleaseHistory(t, lock, started, released)
}

// A refused release leaves nothing to be saved later, so no retry shows that
// the store is broken, or that it is mended.
func TestReadinessFollowsTheStoreWhenNothingIsUnsaved(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	lock := s.deadRun(t, "app")
	mend := s.refuseWrites(t)
	s.wantReleaseRefused(t, "app", lock)

	mend()
	rig.Eventually(t, "the daemon is ready", func() bool { return s.probe("/readyz") == http.StatusOK })
	s.release(t, "app", lock)
	s.wantReleaseHistory(t, lock, started, released)
}
