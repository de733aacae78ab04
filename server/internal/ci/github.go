package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const (
	jobsPerPage, maxJobs = 100, 2000
	completed            = "completed"
	// success is both systems' word.
	success = "success"
	// hostedGroup is the runner group that GitHub gives for its standard runners.
	hostedGroup = "GitHub Actions"
)

type gitHubJob struct {
	ID          uint64       `json:"id"`
	RunID       uint64       `json:"run_id"`
	RunAttempt  uint32       `json:"run_attempt"`
	Status      string       `json:"status"`
	Conclusion  string       `json:"conclusion"`
	StartedAt   time.Time    `json:"started_at"`
	CompletedAt time.Time    `json:"completed_at"`
	Labels      []string     `json:"labels"`
	RunnerName  string       `json:"runner_name"`
	GroupID     uint64       `json:"runner_group_id"`
	GroupName   string       `json:"runner_group_name"`
	Steps       []gitHubStep `json:"steps"`
}

type gitHubStep struct {
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
}

func gitHubPage(webURL string, job *pb.CiJob) string {
	page := fmt.Sprintf("%s/%s/actions/runs/%d", webURL, job.GetRepository(), job.GetPipelineId())
	if job.GetJobId() != 0 {
		return fmt.Sprintf("%s/job/%d", page, job.GetJobId())
	}
	return fmt.Sprintf("%s/attempts/%d", page, job.GetAttempt())
}

// askGitHub lists the jobs of one attempt. The workflow run's own status would
// not do: it is that of the latest attempt.
func (s *System) askGitHub(ctx context.Context, job *pb.CiJob) (finder, error) {
	if job.GetPipelineId() == 0 || job.GetAttempt() == 0 || job.GetJobId() == 0 && job.GetRunner() == "" {
		return nil, errors.New("the run did not say which job of which attempt it is")
	}
	var jobs []gitHubJob
	var asOf time.Time
	listed := map[uint64]bool{}
	for page := 1; ; page++ {
		var answer struct {
			Total int         `json:"total_count"`
			Jobs  []gitHubJob `json:"jobs"`
		}
		answered, err := s.get(ctx, fmt.Sprintf("/repos/%s/actions/runs/%d/attempts/%d/jobs?per_page=%d&page=%d",
			job.GetRepository(), job.GetPipelineId(), job.GetAttempt(), jobsPerPage, page), &answer)
		if err != nil {
			return nil, err
		}
		asOf, jobs = cmp.Or(asOf, answered), append(jobs, answer.Jobs...)
		for _, one := range answer.Jobs {
			listed[one.ID] = true
		}
		switch {
		case answer.Total > maxJobs:
			return nil, fmt.Errorf("that attempt has more than %d jobs", maxJobs)
		case len(listed) != len(jobs), len(jobs) < answer.Total && len(answer.Jobs) == 0:
			// The job that is missing could be the run's.
			return nil, errors.New("the list of that attempt's jobs changed while it was read")
		case len(jobs) >= answer.Total:
			return func(start time.Time) verdict.Job { return s.findGitHubJob(jobs, job, start, asOf) }, nil
		}
	}
}

func (s *System) findGitHubJob(jobs []gitHubJob, reported *pb.CiJob, start, asOf time.Time) verdict.Job {
	var candidates []gitHubJob
	for _, job := range jobs {
		if job.mayBe(reported, start) {
			candidates = append(candidates, job)
		}
	}
	if len(candidates) > 1 {
		return verdict.Job{Unknown: "several jobs of that attempt could be the run's; tfwho's GitHub action would tell them apart"}
	}
	if len(candidates) == 0 || !candidates[0].is(reported) {
		return verdict.Job{Unknown: "no job of that attempt fits the run"}
	}
	job := candidates[0]
	answer := verdict.Job{
		Start: job.StartedAt, End: job.CompletedAt, AsOf: asOf, Linger: lingerReported,
		Discarded: job.hosted() || matches(s.DiscardedRunners, job.RunnerName) || matches(s.DiscardedGroups, job.GroupName),
	}
	if job.Status == completed {
		answer.Outcome, answer.Succeeded = cmp.Or(job.Conclusion, completed), job.Conclusion == success
	}
	if job.abandoned() {
		answer.Linger = lingerAbandoned
	}
	return answer
}

// mayBe reports whether the job cannot be ruled out as the reported one. Names
// are no help: a matrix's jobs share theirs, and the API has display names.
func (j gitHubJob) mayBe(reported *pb.CiJob, start time.Time) bool {
	if reported.GetJobId() != 0 {
		return j.ID == reported.GetJobId()
	}
	onItsRunner := j.RunnerName == reported.GetRunner() || j.RunnerName == "" && j.Status == "in_progress"
	return onItsRunner && verdict.Job{Start: j.StartedAt, End: j.CompletedAt}.Spans(start)
}

// is reports whether all that both say agrees.
func (j gitHubJob) is(reported *pb.CiJob) bool {
	return agree(j.RunID, reported.GetPipelineId()) && agree(j.RunAttempt, reported.GetAttempt()) && agree(j.RunnerName, reported.GetRunner())
}

func agree[T comparable](a, b T) bool {
	var unstated T
	return a == b || a == unstated || b == unstated
}

// abandoned reports whether GitHub ended the job without its runner, which would
// have finished each step and run a last one of its own.
func (j gitHubJob) abandoned() bool {
	if len(j.Steps) == 0 {
		// An empty list says that no step was reported; an answer without one says nothing.
		return j.Steps != nil && j.Conclusion != success
	}
	return j.Steps[len(j.Steps)-1].Conclusion == "skipped" ||
		slices.ContainsFunc(j.Steps, func(step gitHubStep) bool { return step.Status != completed })
}

// hosted does not go by labels such as ubuntu-latest, which any runner can take.
func (j gitHubJob) hosted() bool {
	selfHosted := slices.ContainsFunc(j.Labels, func(label string) bool { return strings.EqualFold(label, "self-hosted") })
	return !selfHosted && j.GroupName == hostedGroup && (j.GroupID == 0 || strings.HasPrefix(j.RunnerName, hostedGroup+" "))
}
