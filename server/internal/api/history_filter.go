package api

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/report"
	"github.com/tfwho/tfwho/store"
)

// eventFilter picks the events that a request asks for.
type eventFilter struct {
	*pb.ListEventsRequest
	person string
	words  []string
}

func filterOf(request *pb.ListEventsRequest) eventFilter {
	return eventFilter{
		ListEventsRequest: request,
		person:            strings.ToLower(strings.TrimSpace(request.GetPerson())),
		words:             strings.Fields(strings.ToLower(request.GetQuery())),
	}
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
	if f.GetRef() == "" {
		return tx.EventsBefore(before)
	}
	return tx.EventsAbout(f.GetRef(), before)
}

// passes reports whether a candidate is wanted.
func (f eventFilter) passes(event *pb.Event) bool {
	kind := f.GetIncludeRoutine() || !routine(event)
	if len(f.GetKinds()) > 0 {
		kind = slices.Contains(f.GetKinds(), event.GetKind())
	}
	time := event.GetTime().AsTime()
	return kind &&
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
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

// routine reports whether healthy locks cause such an event.
func routine(event *pb.Event) bool {
	switch event.GetKind() {
	case pb.EventKind_EVENT_KIND_LOCK_TAKEN, pb.EventKind_EVENT_KIND_LOCK_FREED, pb.EventKind_EVENT_KIND_VERDICT_CHANGED:
		return !plain.RunEnded(event.GetVerdict()) && event.GetPerson() == ""
	case pb.EventKind_EVENT_KIND_BLOCKED, pb.EventKind_EVENT_KIND_JOB_SIGNED_IN:
		return true
	default:
		return false
	}
}
