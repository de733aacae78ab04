package api

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/history/report"
	"github.com/tfwho/tfwho/store"
)

// eventFilter picks the events that a request asks for.
type eventFilter struct {
	*pb.ListEventsRequest
	person string
	words  []string
	// state, if set, is the one state whose address is a word of the query.
	state string
}

func filterOf(request *pb.ListEventsRequest) eventFilter {
	return eventFilter{
		ListEventsRequest: request,
		person:            strings.ToLower(strings.TrimSpace(request.GetPerson())),
		words:             strings.Fields(strings.ToLower(request.GetQuery())),
	}
}

// narrowed takes a word of the query that is a state's whole address to mean that
// state. As a word, it would also find longer addresses, and reasons that name it.
func (f eventFilter) narrowed(tx *store.Tx) (eventFilter, error) {
	for _, word := range strings.Fields(f.GetQuery()) {
		if !strings.Contains(word, "://") {
			continue
		}
		// The index also has lock IDs, and one of those can look like an address.
		for event, err := range tx.EventsAbout(word, math.MaxUint64) {
			if err != nil || event.GetState() == word {
				f.state = word
				return f, err
			}
		}
	}
	return f, nil
}

// span returns the sequence numbers between which, both left out, the wanted times lie.
func (f eventFilter) span(tx *store.Tx) (after, until uint64, err error) {
	if start := f.GetStartTime(); start != nil {
		if after, err = report.LastBefore(tx, start.AsTime().Add(-report.Disorder)); err != nil {
			return 0, 0, err
		}
	}
	if end := f.GetEndTime(); end != nil {
		until, err = report.LastBefore(tx, end.AsTime().Add(report.Disorder))
		return after, until + 1, err
	}
	return after, math.MaxUint64, nil
}

// candidates yields the events that have the wanted ref, newest first.
func (f eventFilter) candidates(tx *store.Tx, before uint64) iter.Seq2[*pb.Event, error] {
	if ref := cmp.Or(f.GetRef(), f.state); ref != "" {
		return tx.EventsAbout(ref, before)
	}
	return tx.EventsBefore(before)
}

// passes reports whether a candidate is wanted.
func (f eventFilter) passes(event *pb.Event) bool {
	kind := f.GetIncludeRoutine() || !routine(event)
	if len(f.GetKinds()) > 0 {
		kind = slices.Contains(f.GetKinds(), event.GetKind())
	}
	time := event.GetTime().AsTime()
	return kind && (f.state == "" || event.GetState() == f.state) &&
		slices.Contains([]string{"", event.GetPerson(), event.GetRequester()}, f.person) &&
		(f.GetStartTime() == nil || !time.Before(f.GetStartTime().AsTime())) &&
		(f.GetEndTime() == nil || time.Before(f.GetEndTime().AsTime())) &&
		f.hasWords(event)
}

func (f eventFilter) hasWords(event *pb.Event) bool {
	if len(f.words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{
		event.GetState(), event.GetWho(), event.GetLock(), event.GetLockId(), event.GetReason(), event.GetDetail(),
	}, " "))
	return !slices.ContainsFunc(f.words, func(word string) bool { return !holds(text, word) })
}

// holds reports whether text has word. An address must not end in the middle of
// a name, or one without a history would find s3://b/app2 for s3://b/app.
func holds(text, word string) bool {
	if !strings.Contains(word, "://") || strings.HasSuffix(word, "/") {
		return strings.Contains(text, word)
	}
	return slices.ContainsFunc([]string{"/", " ", ". ", ", ", ")"}, func(end string) bool { return strings.Contains(text+" ", word+end) })
}

// routine reports whether healthy locks cause such an event.
func routine(event *pb.Event) bool {
	switch event.GetKind() {
	case pb.EventKind_EVENT_KIND_LOCK_TAKEN, pb.EventKind_EVENT_KIND_LOCK_FREED, pb.EventKind_EVENT_KIND_VERDICT_CHANGED:
		return !plain.RunEnded(event.GetVerdict()) && event.GetPerson() == ""
	case pb.EventKind_EVENT_KIND_BLOCKED, pb.EventKind_EVENT_KIND_STOPPED_WAITING, pb.EventKind_EVENT_KIND_JOB_SIGNED_IN:
		return true
	default:
		return false
	}
}
