//go:build linux

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/slacktest"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const latencySamples = 100

// The baseline is one read of the lock, straight from the backend.
func BenchmarkKillToDead(b *testing.B) {
	// Slack takes one message a second for each person, and the daemon keeps to that.
	const slackID, postGap = "U0ANA", time.Second
	slack := slacktest.Start(b, slacktest.HTTP, slacktest.User{ID: slackID})
	ana := newLaptop(b, stage.Options{
		S3: rig.MemoryS3(b), Env: slack.Env(),
		Config: watchSlowly + fmt.Sprintf("slack: {api_url: %q}\npeople: [{name: ana, role: member, slack: %s, who: [%q]}]\n", slack.APIURL(), slackID, stage.Who(b)),
	})
	locks := pb.NewLockServiceClient(ana.Conn)

	var reads, toDead, toSlack samples
	var posted time.Time
	for sample := range latencySamples {
		run := ana.atPrompt()
		request := &pb.GetLockRequest{Name: ana.Lock(appState).GetName()}
		reads = append(reads, timed(func() { ana.daemon.S3.Get(b, appLock) }))
		time.Sleep(time.Until(posted.Add(postGap)))

		killed := time.Now()
		run.SignalGroup(syscall.SIGKILL)
		toDead = append(toDead, timeUntil(b, killed, "the lock is dead", func() bool {
			lock, err := locks.GetLock(b.Context(), request)
			rig.Must(b, err)
			return lock.GetVerdict() == pb.Verdict_VERDICT_DEAD
		}))
		toSlack = append(toSlack, timeUntil(b, killed, "Slack has a message", func() bool { return len(slack.Messages(slackID)) > sample }))
		posted = time.Now()
		slack.WaitMessage(slackID, "Your run is dead", ana.Lock(appState).GetId())

		ana.daemon.S3.Delete(b, appLock)
		ana.AwaitLock(appState, "gone", nil)
	}
	reportMillis(b, "read", reads.median())
	for name, times := range map[string]samples{"dead": toDead, "slack": toSlack} {
		reportMillis(b, name+"-p50", times.median())
		reportMillis(b, name+"-p99", times.p99())
		reportRatio(b, name+"-p99-x-read", times.p99(), reads.median())
	}
}

// timeUntil looks every millisecond, where rig.Eventually would back off.
func timeUntil(b *testing.B, since time.Time, what string, done func() bool) time.Duration {
	for !done() {
		if time.Since(since) > time.Minute {
			b.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(time.Millisecond)
	}
	return time.Since(since)
}

// The baseline is a bare engine with -lock-timeout. Its pauses double up to 16 s,
// so the short waits here are its best case.
func BenchmarkFreedToNextRun(b *testing.B) {
	const baselineEvery, longestHold = 10, 3 * time.Second
	s3, lock := watchLockFile(b)
	ana := newLaptop(b, stage.Options{S3: s3, Config: watchSlowly})
	// handOver returns when next has the lock, with the time at which holder let go of it.
	handOver := func(holder, next *stage.Process) (freed time.Time) {
		holder.Type("no\n")
		holder.Wait()
		next.Await(approvalPrompt)
		return *lock.freed.Load()
	}

	var toStart, toLock, baseline samples
	holder := ana.atPrompt()
	for sample := range latencySamples {
		waiter := ana.Start("--wait", "tofu", "apply")
		waiter.Await("number 1 in the queue")
		freed := handOver(holder, waiter)
		started := ana.AwaitBound(appState).GetRun().GetStatus().GetStartTime().AsTime()
		toStart, toLock = append(toStart, started.Sub(freed)), append(toLock, lock.taken.Load().Sub(freed))
		if holder = waiter; sample%baselineEvery != baselineEvery/2 {
			continue
		}

		refusals := lock.refusals.Load()
		bare := stage.Launch(b, ana.Bare(ana.engine, "apply", "-lock-timeout=1m"))
		timeUntil(b, time.Now(), "the engine finds the state locked", func() bool { return lock.refusals.Load() > refusals })
		time.Sleep(longestHold * time.Duration(sample) / latencySamples)
		freed = handOver(holder, bare)
		baseline = append(baseline, lock.taken.Load().Sub(freed))
		bare.Type("no\n")
		bare.Wait()
		holder = ana.atPrompt()
	}
	reportMillis(b, "start-p50", toStart.median())
	reportMillis(b, "start-p99", toStart.p99())
	reportMillis(b, "locked-p50", toLock.median())
	reportMillis(b, "locked-p99", toLock.p99())
	reportMillis(b, "timeout-locked-p50", baseline.median())
	reportRatio(b, "x-timeout", toLock.median(), baseline.median())
}

// lockFile is what the backend has seen happen to the lock.
type lockFile struct {
	taken, freed atomic.Pointer[time.Time]
	refusals     atomic.Int64
}

func watchLockFile(b *testing.B) (rig.S3, *lockFile) {
	backend, err := url.Parse(rig.MemoryS3(b).URL)
	rig.Must(b, err)
	lock, proxy := &lockFile{}, rig.Proxy(backend)
	proxy.ModifyResponse = func(response *http.Response) error {
		switch request := response.Request; {
		case path.Base(request.URL.Path) != appLock:
		case request.Method == http.MethodDelete:
			lock.freed.Store(new(time.Now()))
		case request.Method == http.MethodPut && response.StatusCode == http.StatusOK:
			lock.taken.Store(new(time.Now()))
		case request.Method == http.MethodPut:
			lock.refusals.Add(1)
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	b.Cleanup(server.Close)
	return rig.S3{URL: server.URL}, lock
}
