// Package cijob reads, from its environment, which CI job a command is part of,
// and looks for signs that the command is on that job's own machine.
package cijob

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// The API's limits. A report past one would be refused whole.
const maxName, maxAddress, maxURL = 256, 512, 2048

// Read returns the GitHub Actions or GitLab CI job that getenv describes, or nil.
func Read(getenv func(string) string) *pb.CiJob {
	switch env := environment(getenv); {
	case getenv("GITHUB_ACTIONS") == "true":
		return env.gitHub()
	case getenv("GITLAB_CI") == "true":
		return env.gitLab()
	}
	return nil
}

type environment func(string) string

func (e environment) text(name string, limit int) string { return inert.Clip(e(name), limit) }

// number returns 0 for anything else.
func number(text string, bits int) uint64 {
	if n, err := strconv.ParseUint(text, 10, bits); err == nil {
		return n
	}
	return 0
}

func (e environment) gitHub() *pb.CiJob {
	job := &pb.CiJob{
		System:     pb.CiSystem_CI_SYSTEM_GITHUB,
		ServerUrl:  e.text("GITHUB_SERVER_URL", maxAddress),
		ApiUrl:     e.text("GITHUB_API_URL", maxAddress),
		Repository: e.text("GITHUB_REPOSITORY", maxAddress),
		PipelineId: number(e("GITHUB_RUN_ID"), 64),
		Attempt:    uint32(number(e("GITHUB_RUN_ATTEMPT"), 32)),
		// GitHub has no variable for this. tfwho's action sets it.
		JobId:  number(e("TFWHO_GITHUB_JOB_ID"), 64),
		Name:   e.text("GITHUB_JOB", maxName),
		Runner: e.text("RUNNER_NAME", maxName),
		// On a re-run, GITHUB_ACTOR is still whoever started the first attempt.
		Actor: cmp.Or(e.text("GITHUB_TRIGGERING_ACTOR", maxName), e.text("GITHUB_ACTOR", maxName)),

		OnRunner: e.onGitHubRunner(thisMachine()),
	}
	if rest, found := strings.CutPrefix(e("GITHUB_REF"), "refs/pull/"); found {
		request, _, _ := strings.Cut(rest, "/")
		job.PullRequest = number(request, 64)
	}
	// The action also sets this, for events whose ref is not the pull request's.
	job.PullRequest = cmp.Or(job.PullRequest, number(e("TFWHO_PULL_REQUEST"), 64))
	job.Url = fmt.Sprintf("%s/%s/actions/runs/%d/attempts/%d", job.ServerUrl, job.Repository, job.PipelineId, job.Attempt)
	return job
}

func (e environment) gitLab() *pb.CiJob {
	return &pb.CiJob{
		System:      pb.CiSystem_CI_SYSTEM_GITLAB,
		ServerUrl:   e.text("CI_SERVER_URL", maxAddress),
		ApiUrl:      e.text("CI_API_V4_URL", maxAddress),
		Repository:  e.text("CI_PROJECT_PATH", maxAddress),
		PipelineId:  number(e("CI_PIPELINE_ID"), 64),
		JobId:       number(e("CI_JOB_ID"), 64),
		Name:        e.text("CI_JOB_NAME", maxName),
		Runner:      e.text("CI_RUNNER_ID", maxName),
		PullRequest: number(e("CI_MERGE_REQUEST_IID"), 64),
		Actor:       e.text("GITLAB_USER_LOGIN", maxName),
		Url:         e.text("CI_JOB_URL", maxURL),
		OnRunner:    e.onGitLabRunner(thisMachine()),
	}
}
