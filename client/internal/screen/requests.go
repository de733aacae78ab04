package screen

import (
	"fmt"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// otherRequests tells of the requests behind the open one, and of how the last
// request ended for each person who has not asked again.
func (s Screen) otherRequests(lock *pb.Lock) (notes []string) {
	for _, later := range lock.GetLaterRequests() {
		notes = append(notes, fmt.Sprintf("%s also asked %s ago: %s", later.GetPerson(), s.ago(later.GetCreateTime()), later.GetReason()))
	}
	for _, closed := range lock.GetClosedRequests() {
		asker := closed.GetRequest().GetPerson()
		var note string
		switch outcome := closed.GetOutcome(); {
		case plain.HasAsked(lock, asker), outcome == pb.RequestOutcome_REQUEST_OUTCOME_WITHDRAWN:
			continue
		case outcome == pb.RequestOutcome_REQUEST_OUTCOME_DENIED:
			note = fmt.Sprintf("%s denied %s's request %s ago", closed.GetPerson(), asker, s.ago(closed.GetCloseTime()))
		default:
			note = fmt.Sprintf("%s's request lapsed %s ago", asker, s.ago(closed.GetCloseTime()))
		}
		if closed.GetReason() == "" {
			notes = append(notes, note+".")
		} else {
			notes = append(notes, note+": "+closed.GetReason())
		}
	}
	return notes
}
