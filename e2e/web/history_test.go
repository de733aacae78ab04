package web

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func (b *tab) export(format string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	rig.Must(b.t, err)
	b.press("main", "Export "+format)
	var content []byte
	b.until("the file is saved", func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, "tfwho-history."+strings.ToLower(format)))
		return len(content) > 0
	})
	return string(content)
}

func TestHistoryIsFilteredAndExported(t *testing.T) {
	long := time.Now().AddDate(0, 0, -10)
	past := []*pb.Event{{
		Time: timestamppb.New(long), Kind: pb.EventKind_EVENT_KIND_RELEASED, Person: "raj", State: state("prod/db"),
		Who: "=1+1", LockId: "1766660292569868", Reason: "said \"déjà\", twice;@SUM(A1)\nand left", Detail: " -2",
	}}
	for i := range 1100 {
		past = append(past, &pb.Event{
			Time: timestamppb.New(time.Now().AddDate(0, 0, -2)), Kind: pb.EventKind_EVENT_KIND_REFUSED, Person: "bo", Detail: fmt.Sprint("try ", i),
		})
	}
	s := newFixture(t, past...)
	b := signedIn(t, s.URL, s.Admin)
	b.open("/history?person=Bo")
	b.awaitCount("tbody tr", 100)
	b.press("main", "Show older")
	b.awaitCount("tbody tr", 200)
	var all pb.ListEventsResponse
	if rig.Must(t, protojson.Unmarshal([]byte(b.export("JSON")), &all)); len(all.GetEvents()) != 1100 {
		t.Errorf("the export has %d events, want 1100", len(all.GetEvents()))
	}

	day := long.Format(time.DateOnly)
	for _, filter := range []string{"q=PROD/db+twice", "kind=EVENT_KIND_RELEASED", "from=" + day + "&to=" + day} {
		b.open("/history?q=no-such-words")
		b.await("main", "No event matches")
		b.open("/history?" + filter)
		b.await("tbody", "Released")
		b.awaitCount("tbody tr", 1)
	}
	text, marked := strings.CutPrefix(b.export("CSV"), "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if rig.Must(t, err); !marked || len(rows) != 2 {
		t.Fatalf("the CSV is:\n%s", text)
	}
	for column, want := range map[string]string{
		"who": "'=1+1", "lockId": "'1766660292569868", "detail": "' -2", "person": "raj", "reason": "said \"déjà\", twice;'@SUM(A1)\nand left",
	} {
		if got := rows[1][slices.Index(rows[0], column)]; got != want {
			t.Errorf("%s is %q, want %q", column, got, want)
		}
	}
}

func TestHistoryOfOneStateHasNoOthersEvents(t *testing.T) {
	var past []*pb.Event
	for _, address := range []string{state("prod/db"), state("prod/db") + ".old", state("prod/db-replica")} {
		past = append(past, &pb.Event{Time: timestamppb.Now(), Kind: pb.EventKind_EVENT_KIND_RELEASED, State: address, Reason: "blocked " + state("prod/db")})
	}
	s := newFixture(t, past...)
	b := signedIn(t, s.URL, s.Admin)
	wantOneState := func() {
		t.Helper()
		b.awaitCount("tbody tr", 1)
		var exported pb.ListEventsResponse
		rig.Must(t, protojson.Unmarshal([]byte(b.export("JSON")), &exported))
		if events := exported.GetEvents(); len(events) != 1 || events[0].GetState() != state("prod/db") {
			t.Errorf("the export has %v", events)
		}
	}
	b.open("/history?q=" + state("prod/db"))
	wantOneState()

	b.enter("[name=q]", "prod/db")
	b.awaitCount("tbody tr", 3)
	b.press(".choices", state("prod/db"))
	wantOneState()
	b.do(chromedp.Reload())
	if got := b.value("[name=ref]"); got != state("prod/db") {
		t.Errorf("after a reload, the state is %q", got)
	}
	b.enter("[name=ref]", "prod/db")
	b.await("main", "State takes a whole address")
}
