package poll

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// minOverdue makes a source that hangs stale within 20 s at the default interval.
const minOverdue = 8 * time.Second

// Health says when the source was last read whole, and why it is stale if it is.
func (p *Poller) Health() *pb.Source {
	p.mu.Lock()
	defer p.mu.Unlock()
	health := &pb.Source{Name: p.Name, ReadOnly: p.Rules.ReadOnly, NoStateFound: p.states == noneFound}
	if p.readTime.IsZero() {
		health.Stale, health.Error = true, "the first read has not finished"
	} else {
		health.ReadTime = timestamppb.New(p.readTime)
	}
	if waited := time.Since(p.pollStart); p.polling && waited >= p.overdueAfter() {
		health.Stale, health.Error = true, "it has not answered a poll that began "+plain.Age(waited)+" ago"
	}
	if p.failure != nil {
		MarkFailed(health, p.failure)
	}
	return health
}

// MarkFailed shows a source as stale because of failure.
func MarkFailed(health *pb.Source, failure error) {
	health.Stale, health.Error = true, inert.Clip(failure.Error(), 1024)
}

// overdueAfter is how long a poll may take before its source is stale. A source
// that is slow to list is given more by a longer interval.
func (p *Poller) overdueAfter() time.Duration { return max(minOverdue, p.Interval/2) }

// LastFailure returns the latest poll's error, unless the source has answered since.
func (p *Poller) LastFailure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listed {
		return nil
	}
	return p.failure
}

// FailedPolls counts the polls that have failed.
func (p *Poller) FailedPolls() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failedPolls
}
