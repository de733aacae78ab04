package faults

import (
	"flag"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/tfwho/tfwho/client"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/scripted"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

var runs = flag.Int("runs", 300, "how many runs reconnect at once")

// outage is longer than the silence that makes a run SILENT.
const outage = 21 * time.Second

// countHeard counts the locks that are ALIVE and bound to a run that was heard after since.
func (s *fixture) countHeard(t *testing.T, since time.Time) (heard int) {
	t.Helper()
	for request := (&pb.ListLocksRequest{PageSize: 1000}); ; {
		page, err := locksOf(s.Admin).ListLocks(t.Context(), request, grpc.WaitForReady(true))
		rig.Must(t, err)
		for _, lock := range page.GetLocks() {
			if lock.GetVerdict() == pb.Verdict_VERDICT_SILENT {
				t.Fatalf("a live run is SILENT: %v", lock)
			}
			if lock.GetVerdict() == pb.Verdict_VERDICT_ALIVE && lock.GetBound() && lock.GetRun().GetHeardTime().AsTime().After(since) {
				heard++
			}
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return heard
		}
	}
}

// awaitCrowd waits for every run, for as long as more of them keep coming.
func (s *fixture) awaitCrowd(t *testing.T, since time.Time) {
	t.Helper()
	for heard := 0; heard < *runs; {
		before := heard
		rig.Eventually(t, fmt.Sprintf("more than %d runs are heard", before), func() bool {
			// Listing without a pause would be most of the load.
			time.Sleep(time.Duration(*runs) * 200 * time.Microsecond)
			heard = s.countHeard(t, since)
			return heard > before
		})
	}
}

func TestACrowdReconnectsWithNoFalseSilence(t *testing.T) {
	// Reports prompt the reads, so the default interval will do.
	s := newSceneWith(t, stage.Options{Config: "sources: [{url: s3://" + rig.Bucket + "}]"})
	var conns []*grpc.ClientConn
	for i := range *runs {
		conn, err := client.Dial(s.URL, s.Admin.Token)
		rig.Must(t, err)
		t.Cleanup(func() { conn.Close() })
		conns = append(conns, conn)
		key, lock := fmt.Sprint("state", i), scripted.NewLock()
		s.bucket.Lock(t, key, lock)
		scripted.StartWitness(t.Context(), conn, scripted.Holding(s.S3, key, lock))
	}
	s.awaitCrowd(t, time.Time{})

	s.KillDaemon()
	due := time.Now().Add(outage)
	// Other tests run during the outage, and must not be given the daemon's port.
	placeholder, err := net.Listen("tcp", strings.TrimPrefix(s.URL, "http://"))
	rig.Must(t, err)
	t.Parallel()
	time.Sleep(time.Until(due))
	rig.Must(t, placeholder.Close())
	back := time.Now()
	s.comeBack()
	// Real witnesses spread out over 3 s. These all call at once.
	for _, conn := range conns {
		conn.ResetConnectBackoff()
	}
	s.awaitCrowd(t, back)
	t.Logf("%d runs were heard within %v of the restart", *runs, time.Since(back).Round(100*time.Millisecond))
	for _, event := range s.history(t, "", pb.EventKind_EVENT_KIND_VERDICT_CHANGED) {
		if event.GetVerdict() != pb.Verdict_VERDICT_ALIVE && event.GetTime().AsTime().After(back) {
			t.Fatalf("a live run's verdict changed: %v", event)
		}
	}
}
