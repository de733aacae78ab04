package ci

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

type gitLabJob struct {
	ID            uint64    `json:"id"`
	Status        string    `json:"status"`
	FailureReason string    `json:"failure_reason"`
	StartedAt     time.Time `json:"started_at"`
	FinishedAt    time.Time `json:"finished_at"`
	Pipeline      struct {
		ID uint64 `json:"id"`
	} `json:"pipeline"`
	Runner gitLabRunner `json:"runner"`
}

type gitLabRunner struct {
	ID       uint64 `json:"id"`
	IsShared bool   `json:"is_shared"`
}

func gitLabPage(webURL string, job *pb.CiJob) string {
	return fmt.Sprintf("%s/%s/-/jobs/%d", webURL, job.GetRepository(), job.GetJobId())
}

// askGitLab reads one job. A retry is another job, with an ID of its own.
func (s *System) askGitLab(ctx context.Context, reported *pb.CiJob) (finder, error) {
	if reported.GetJobId() == 0 {
		return nil, errors.New("the run did not say which job it is")
	}
	var job gitLabJob
	asOf, err := s.get(ctx, fmt.Sprintf("/projects/%s/jobs/%d", url.PathEscape(reported.GetRepository()), reported.GetJobId()), &job)
	if err != nil {
		return nil, err
	}
	if job.ID != reported.GetJobId() || !agree(job.Pipeline.ID, reported.GetPipelineId()) || !agree(job.Runner.name(), reported.GetRunner()) {
		return nil, errors.New("the job with that ID does not fit the run")
	}
	answer := verdict.Job{
		Start: job.StartedAt, End: job.FinishedAt, AsOf: asOf, Succeeded: job.Status == success,
		Discarded: job.Runner.hosted(s.WebURL) || matches(s.DiscardedRunners, job.Runner.name()),
	}
	switch {
	case answer.Succeeded, job.Status == "failed" && job.FailureReason == "script_failure":
		answer.Outcome, answer.Linger = job.Status, lingerReported
	case job.Status == "canceled":
		answer.Outcome, answer.Linger = job.Status, lingerCancelled
	case job.Status == "failed":
		// Any other reason can mean that GitLab or the runner lost the machine.
		answer.Outcome, answer.Linger = job.Status, lingerAbandoned
	}
	return func(time.Time) verdict.Job { return answer }, nil
}

// name is the ID: any project's maintainer can choose a runner's description.
func (r gitLabRunner) name() string {
	if r.ID == 0 {
		return ""
	}
	return strconv.FormatUint(r.ID, 10)
}

// hosted holds only on GitLab.com. Elsewhere a shared runner is the team's own.
func (r gitLabRunner) hosted(webURL string) bool {
	_, host, _ := strings.Cut(webURL, "://")
	return r.IsShared && strings.EqualFold(host, "gitlab.com")
}
