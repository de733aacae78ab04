package faults

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func (s *fixture) limitDescriptors(t *testing.T, descriptors uint64) {
	rig.Must(t, unix.Prlimit(s.Daemon.PID, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: descriptors, Max: descriptors}, nil))
}

func TestTheDaemonOutlastsAShortageOfDescriptors(t *testing.T) {
	t.Parallel()
	const descriptors = 64
	s := newFixture(t)
	run, _ := s.liveRun(t, "app")
	s.limitDescriptors(t, descriptors)
	// Only connections with a token can use them up.
	crowd := s.stall(t, 2*descriptors, fmt.Sprintf("GET /v1/caller HTTP/1.1\r\nHost: tfwho\r\nAuthorization: Bearer %s\r\n\r\n", s.member.Token))
	s.Daemon.Await("too many open files")
	run.Die()
	run.QuitOnceStored(t)

	hangUp(crowd)
	s.release(t, "app", s.await(t, "app", "DEAD", isDead))
	s.wantServed(t, "next")
}

func TestConnectionsWithoutATokenLeaveRoomForThoseWithOne(t *testing.T) {
	t.Parallel()
	const descriptors, each = 512, 400
	s := newFixture(t)
	s.limitDescriptors(t, descriptors)
	locks, err := locksOf(s.member).WatchLocks(t.Context(), &pb.WatchLocksRequest{})
	rig.Must(t, err)
	_, err = locks.Recv()
	rig.Must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/v1/locks:watch", nil)
	rig.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+s.member.Token)
	page, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	defer page.Body.Close()

	// The second is a whole gRPC greeting, with its empty settings.
	for _, text := range []string{"", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00", "GET /healthz HTTP/1.1\r\nHost: tfwho\r\n\r\n"} {
		s.stall(t, each, text)
	}
	s.WithToken("sam", s.member.Token).Run("locks").Want(0)
	s.Daemon.Await("have shown no token")
	_, lock := s.liveRun(t, "live")
	s.wantServed(t, "app")

	for seen := ""; !strings.Contains(seen, lock.GetId()); {
		message, err := locks.Recv()
		rig.Must(t, err)
		seen = message.String()
	}
	for seen := new(strings.Builder); !strings.Contains(seen.String(), lock.GetId()); {
		_, err := io.CopyN(seen, page.Body, 1)
		rig.Must(t, err)
	}
	if strings.Contains(s.Daemon.Output(), "too many open files") {
		t.Errorf("the daemon ran out of descriptors:\n%s", s.Daemon.Output())
	}
}
