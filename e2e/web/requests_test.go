package web

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestSendingARequestNeverReleases(t *testing.T) {
	s := newFixture(t)
	ana, bo, raj := s.Person("ana", "member"), s.Person("bo", "member"), s.Person("raj", "approver")
	asked, dying := s.lock("prod/net", "ci@runner", time.Minute), s.lock("prod/db", "ana@mbp", time.Minute)
	b := signedIn(t, s.URL, raj)

	b.press(row(asked), "Ask to release")
	b.enter("dialog [name=reason]", "job was cancelled")
	bo.Run("unlock", asked.GetId(), "--reason", "looks stuck", "--yes").Want(3)
	b.press("dialog", "Send request")
	b.awaitCount("dialog", 0)
	if !s.locked("prod/net") {
		t.Fatal("a request released the lock, as someone else had asked")
	}
	b.await("#toast", "bo's request was open already")
	b.await(row(asked), "looks stuck", "raj also asks", "job was cancelled", "Withdraw")

	b.press(row(dying), "Ask to release")
	b.enter("dialog [name=reason]", "no answer")
	die(s.apply(ana, dying, "main"))
	s.Admin.AwaitVerdict(dying.GetState(), pb.Verdict_VERDICT_DEAD)
	b.press("dialog", "Send request")
	b.awaitCount("dialog", 0)
	if !s.locked("prod/db") {
		t.Fatal("a request released the lock, as its run had died")
	}

	s.Admin.Run("deny", asked.GetId(), "--reason", "it is still running").Want(0)
	b.await(row(asked), "admin denied your request", "it is still running")
	other := s.lock("prod/dns", "ana@mbp", time.Minute)
	raj.Run("unlock", other.GetId(), "--reason", "looks stuck", "--yes").Want(3)
	s.apply(ana, other, "main")
	b.do(chromedp.Reload())
	b.await(row(other), "Your request lapsed", "was heard from")
}

// point is a place in the window.
type point struct{ X, Y float64 }

// placeOf returns the middle of the button with this label inside scope.
func (b *tab) placeOf(scope, label string) point {
	b.t.Helper()
	b.await(scope+" button", label)
	return eval[point](b, `{
		const box = [...document.querySelectorAll(%q + " button")].find((e) => e.innerText.includes(%q)).getBoundingClientRect();
		({ X: box.x + box.width / 2, Y: box.y + box.height / 2 });
	}`, scope, label)
}

// tap clicks at a place. The page is told that it happened at this time, however slow the test is.
func (b *tab) tap(place point, at time.Time) {
	b.t.Helper()
	for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{
			Type: kind, X: place.X, Y: place.Y, Button: input.MouseButtonLeft, ClickCount: 1, Timestamp: input.TimeSinceEpoch(float64(at.UnixMilli()) / 1000),
		})
		rig.Must(b.t, err)
	}
}

func TestADoubleTapActsOnce(t *testing.T) {
	s := newFixture(t)
	s.lock("prod/aaa", "ci@runner", time.Hour)
	lock, bo := s.lock("prod/bbb", "ci@runner", time.Minute), s.Person("bo", "member")
	b := signedIn(t, s.URL, bo)
	eval[bool](b, `{
		const send = fetch;
		window.fetch = (path, options) => { if (options.method === "POST") acts.push(path); return send(path, options); };
		true;
	}`)
	// On a phone the rows could change places. On a wide screen the button turns into its opposite.
	clock := time.Now()
	for _, width := range []int64{360, 1160} {
		b.do(chromedp.EmulateViewport(width, 1000))
		eval[[]string](b, "window.acts = []")
		place := b.placeOf(row(lock), "I'm waiting")
		b.tap(place, clock)
		b.await(row(lock), "Waiting: bo")
		b.tap(place, clock.Add(200*time.Millisecond))
		if acts := eval[[]string](b, "acts"); len(acts) != 1 {
			t.Fatalf("at a width of %d, a double tap sent %q", width, acts)
		}
		b.lacks(".lock:first-child", "prod/bbb")

		b.tap(b.placeOf(row(lock), "Stop waiting"), clock.Add(time.Second))
		b.awaitCount(".waiting", 0)
		clock = clock.Add(2 * time.Second)
	}
	bo.Run("ping", lock.GetId()).Want(0)
	b.awaitCount(".waiting", 1)
	bo.Run("ping", lock.GetId(), "--cancel").Want(0, "do not count as blocked")
	b.awaitCount(".waiting", 0)
}
