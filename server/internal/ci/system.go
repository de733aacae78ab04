// Package ci asks the CI systems that the operator named what became of a silent
// run's job. It gathers facts; package verdict decides what they prove.
//
// A run's report only picks which job to ask about. Every address, and whether
// a runner is discarded, comes from the configuration and the CI system.
package ci

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ryanuber/go-glob"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

// How long a discarded machine is given to stop working once its job has ended.
// Neither vendor promises a time. These follow JobExtension.cs and JobDispatcher.cs in
// actions/runner, and Gitlab::Ci::Trace and StuckBuilds::DropRunningService in GitLab.
const (
	// The runner itself reported the end.
	lingerReported = 20 * time.Second
	// The runner may hear of the end only when it next calls.
	lingerCancelled = 90 * time.Second
	// The CI system gave up on the runner.
	lingerAbandoned = 7 * time.Minute
)

// System is one configured GitHub or GitLab.
type System struct {
	Kind pb.CiSystem
	// APIURL and WebURL have no slash at the end.
	APIURL, WebURL string
	Token          string
	// Repositories has the patterns of those that may be asked about.
	Repositories []string
	// DiscardedRunners and DiscardedGroups have the patterns of the team's own
	// runners that are destroyed after each job.
	DiscardedRunners, DiscardedGroups []string
	// Transport is the default one if nil.
	Transport http.RoundTripper

	// quietUntil is when a rate limit ends, in Unix seconds.
	quietUntil atomic.Int64
}

// Systems is all that are configured.
type Systems []*System

// A repository's name goes into addresses, so no part of it may be "..".
var repositoryName = regexp.MustCompile(`^[\w-][\w.-]*(/\.?[\w-][\w.-]*)+$`)

// of returns the system that may be asked about job, or nil.
func (all Systems) of(job *pb.CiJob) *System {
	repository := job.GetRepository()
	if !repositoryName.MatchString(repository) || job.GetSystem() == pb.CiSystem_CI_SYSTEM_GITHUB && strings.Count(repository, "/") != 1 {
		return nil
	}
	for _, s := range all {
		sameHost := sameURL(job.GetServerUrl(), s.WebURL) || sameURL(job.GetApiUrl(), s.APIURL)
		if s.Kind == job.GetSystem() && sameHost && matches(s.Repositories, repository) {
			return s
		}
	}
	return nil
}

// Link returns the page of a job in a configured repository, or nothing. It is
// put together here, so a forged report cannot lead anywhere else.
func (all Systems) Link(job *pb.CiJob) string {
	switch s := all.of(job); {
	case s == nil:
		return ""
	case s.Kind == pb.CiSystem_CI_SYSTEM_GITHUB:
		return gitHubPage(s.WebURL, job)
	default:
		return gitLabPage(s.WebURL, job)
	}
}

// finder picks out, from one answer, the job of a run that started at start.
type finder func(start time.Time) verdict.Job

func (s *System) ask(ctx context.Context, job *pb.CiJob) (finder, error) {
	if s.Kind == pb.CiSystem_CI_SYSTEM_GITHUB {
		return s.askGitHub(ctx, job)
	}
	return s.askGitLab(ctx, job)
}

func sameURL(reported, configured string) bool {
	return strings.EqualFold(strings.TrimRight(reported, "/"), configured)
}

func matches(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		return glob.Glob(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(name))
	})
}
