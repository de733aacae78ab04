package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Rules of thumb for when a state is worth splitting.
const (
	// enoughToTell is the fewest runs, and the fewest collisions, that advice rests on.
	enoughToTell     = 5
	crowdAccounts    = 4
	runsPerCollision = 10
	slowRun          = 10 * time.Minute
)

func (s *stateTally) report() *pb.StateReport {
	report := &pb.StateReport{State: s.address, Contention: s.sums.proto(), HolderCount: int32(len(s.accounts))}
	if len(s.runs) == 0 {
		return report
	}
	slices.Sort(s.runs)
	median := (s.runs[(len(s.runs)-1)/2] + s.runs[len(s.runs)/2]) / 2
	report.MedianDuration = durationpb.New(median.Round(time.Second))
	report.Crowded = len(s.accounts) >= crowdAccounts && s.collisions >= enoughToTell && s.collisions*runsPerCollision >= len(s.runs)
	report.Slow = len(s.runs) >= enoughToTell && median >= slowRun

	var advice []string
	if report.Crowded {
		advice = append(advice, fmt.Sprintf("%d accounts share it, and %s blocked someone %d times. Consider splitting it by team.",
			len(s.accounts), plain.Count(len(s.runs), "run"), s.collisions))
	}
	if report.Slow {
		advice = append(advice, fmt.Sprintf("Its usual run holds the lock for %s. Consider moving out what rarely changes.", plain.Age(median)))
	}
	report.Advice = strings.Join(advice, " ")
	return report
}
