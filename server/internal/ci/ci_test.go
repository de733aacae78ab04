package ci

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
	"github.com/tfwho/tfwho/server/internal/policy/verdict"
)

const web, api = "https://ci.test", "https://ci.test/api"

// object is JSON as a CI system sends it.
type object map[string]any

func (o object) with(changes object) object {
	changed := maps.Clone(o)
	maps.Copy(changed, changes)
	return changed
}

// mock is both the CI system, reached without a socket, and the daemon's runs.
type mock struct {
	serve     http.HandlerFunc
	questions []lockstate.JobQuestion

	mu       sync.Mutex
	requests []time.Time
	proven   bool
	sentence string
}

func (m *mock) RoundTrip(request *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, time.Now())
	recorder := httptest.NewRecorder()
	if request.Header.Get("Authorization") != "Bearer secret" && request.Header.Get("Private-Token") != "secret" {
		recorder.WriteHeader(http.StatusUnauthorized)
	} else {
		m.serve(recorder, request)
	}
	return recorder.Result(), nil
}

func (m *mock) JobQuestions() []lockstate.JobQuestion { return m.questions }

func (m *mock) AnswerJob(question lockstate.JobQuestion, job verdict.Job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := &pb.RunStatus{StartTime: timestamppb.New(question.Start), EngineVerified: true}
	info := &pb.RunInfo{CiJob: &pb.CiJob{OnRunner: true}}
	m.proven, m.sentence = verdict.WeighJob(verdict.Run{Info: info, Status: status, Trusted: true, Heard: question.Heard}, job)
}

// epoch is where synctest's clock starts.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func ago(minutes float64) time.Time { return epoch.Add(-time.Duration(minutes * float64(time.Minute))) }

func systems(transport http.RoundTripper) (all Systems) {
	for _, kind := range []pb.CiSystem{pb.CiSystem_CI_SYSTEM_GITHUB, pb.CiSystem_CI_SYSTEM_GITLAB} {
		all = append(all, &System{
			Kind: kind, APIURL: api, WebURL: web, Token: "secret", Repositories: []string{"Acme/*"}, Transport: transport,
			DiscardedRunners: []string{"once-*", "77"}, DiscardedGroups: []string{"pods"},
		})
	}
	return all
}

// inquire follows, for span, two runs of job that began 20 minutes ago and were last heard 10 minutes ago.
func inquire(t *testing.T, job *pb.CiJob, span time.Duration, serve http.HandlerFunc) *mock {
	m := &mock{serve: serve}
	for _, id := range []string{"a", "b"} {
		m.questions = append(m.questions, lockstate.JobQuestion{RunID: id, Job: job, Start: ago(20), Heard: ago(10)})
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), span+time.Millisecond)
		defer cancel()
		(&Inquirer{Systems: systems(m), Runs: m, Log: slog.New(slog.DiscardHandler)}).Run(ctx)
	})
	return m
}

const proof = "on a runner that is discarded"

func (m *mock) want(t *testing.T, name, says string) {
	t.Helper()
	if m.proven != (says == proof) || !strings.Contains(m.sentence, says) {
		t.Errorf("%s: proven is %t: %s", name, m.proven, m.sentence)
	}
}

func onGitHub(id uint64, runner string) *pb.CiJob {
	return &pb.CiJob{System: pb.CiSystem_CI_SYSTEM_GITHUB, ServerUrl: web, Repository: "acme/infra", PipelineId: 5, Attempt: 2, JobId: id, Runner: runner}
}

const hostedRunner = "GitHub Actions 1000000001"

var (
	ended = object{
		"id": 9, "run_id": 5, "run_attempt": 2, "status": "completed", "conclusion": "cancelled", "started_at": ago(21), "completed_at": ago(1),
		"labels": []string{"ubuntu-latest"}, "runner_name": hostedRunner, "runner_group_id": 0, "runner_group_name": "GitHub Actions",
		"steps": []object{{"status": "completed"}},
	}
	running = ended.with(object{"status": "in_progress", "conclusion": nil, "completed_at": nil})
	own     = ended.with(object{"runner_name": "box", "runner_group_id": 1, "runner_group_name": "Default"})
)

func attemptOf(jobs ...object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/repos/acme/infra/actions/runs/5/attempts/2/jobs" {
			http.NotFound(w, r)
			return
		}
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.NewEncoder(w).Encode(object{"total_count": len(jobs), "jobs": jobs[min(100*(page-1), len(jobs)):min(100*page, len(jobs))]})
	}
}

func TestGitHub(t *testing.T) {
	var matrix []object
	for i := range 250 {
		matrix = append(matrix, ended.with(object{"id": 100 + i, "runner_name": fmt.Sprint("GitHub Actions ", i)}))
	}
	byID, byRunner := onGitHub(9, ""), onGitHub(0, hostedRunner)
	for _, c := range []struct {
		name, says string
		job        *pb.CiJob
		jobs       []object
	}{
		{"by ID", proof, byID, []object{ended}},
		{"by runner, last in a large matrix", proof, byRunner, append(slices.Clone(matrix), ended)},
		{"a success", "succeeded", byID, []object{ended.with(object{"conclusion": "success"})}},
		{"only its siblings have ended", "has not ended", byRunner, append(slices.Clone(matrix), running)},
		{"after another job on the same runner", "has not ended", byRunner, []object{ended.with(object{"id": 8, "started_at": ago(40), "completed_at": ago(30)}), running}},
		{"two runners of one name", "several jobs", byRunner, []object{ended, running.with(object{"id": 8})}},
		{"a job whose runner is not listed yet", "several jobs", byRunner, []object{ended, running.with(object{"id": 8, "runner_name": nil})}},
		{"another attempt's job", "no job", byID, []object{ended.with(object{"run_attempt": 1})}},
		{"another runner's job", "no job", onGitHub(9, "box"), []object{ended}},
		{"not listed", "no job", byID, matrix},
		{"listed twice", "changed while", byID, []object{ended, ended}},
		{"nothing to tell it by", "did not say", onGitHub(0, ""), []object{ended}},
		{"a runner that lost contact", "up to 7m", byID, []object{ended.with(object{"steps": []object{{"status": "in_progress"}}})}},
		{"a runner that never cleaned up", "up to 7m", byID, []object{ended.with(object{"steps": []object{{"status": "completed", "conclusion": "skipped"}}})}},
		{"a runner that reported no step", "up to 7m", byID, []object{ended.with(object{"steps": []object{}})}},
		{"self-hosted with a hosted label", "not known to be discarded", byID, []object{own}},
		{"a group that is named like GitHub's", "not known to be discarded", byID, []object{own.with(object{"runner_group_name": "GitHub Actions"})}},
		{"a marked runner", proof, byID, []object{own.with(object{"runner_name": "once-3"})}},
		{"a marked group", proof, byID, []object{own.with(object{"runner_group_name": "Pods"})}},
		{"only the run says that it is marked", "no job", onGitHub(9, "once-3"), []object{own}},
	} {
		inquire(t, c.job, time.Second, attemptOf(c.jobs...)).want(t, c.name, c.says)
	}
}

func TestGitLab(t *testing.T) {
	job := &pb.CiJob{System: pb.CiSystem_CI_SYSTEM_GITLAB, ServerUrl: web + "/", Repository: "acme/ops/infra", PipelineId: 5, JobId: 9}
	cancelled := object{"id": 9, "status": "canceled", "started_at": ago(21), "finished_at": ago(2), "pipeline": object{"id": 5}, "runner": object{"id": 77}}
	for _, c := range []struct {
		says   string
		change object
	}{
		{proof, nil},
		{proof, object{"status": "failed", "failure_reason": "script_failure", "finished_at": ago(0.5)}},
		{"succeeded", object{"status": "success"}},
		{"up to 1m", object{"finished_at": ago(1)}},
		{"up to 7m", object{"status": "failed", "failure_reason": "stuck_or_timeout_failure"}},
		{"has not ended", object{"status": "canceling"}},
		{"not known to be discarded", object{"runner": object{"id": 78, "is_shared": true, "description": "once-1"}}},
		{"not known to be discarded", object{"runner": nil}},
		{"when it started", object{"started_at": nil}},
		{"does not fit", object{"id": 10}},
		{"does not fit", object{"pipeline": object{"id": 6}}},
	} {
		inquire(t, job, time.Second, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.EscapedPath() == "/api/projects/acme%2Fops%2Finfra/jobs/9" {
				_ = json.NewEncoder(w).Encode(cancelled.with(c.change))
			}
		}).want(t, fmt.Sprint(c.change), c.says)
	}
	const hostedSite = "https://gitlab.com"
	if !(gitLabRunner{IsShared: true}).hosted(hostedSite) || (gitLabRunner{}).hosted(hostedSite) {
		t.Error("only GitLab.com's shared runners are hosted")
	}
}

func TestTroubleProvesNothing(t *testing.T) {
	for _, c := range []struct {
		code     int
		header   http.Header
		says     string
		requests int
	}{
		{http.StatusInternalServerError, nil, "answers 500", 4},
		{http.StatusNotFound, nil, "token can read", 4},
		{http.StatusMovedPermanently, http.Header{"Location": {api + "/elsewhere"}}, "answers 301", 4},
		{http.StatusTooManyRequests, http.Header{"Retry-After": {"40"}}, "rate limit", 2},
		{http.StatusForbidden, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(ago(-30).Unix())}}, "rate limit", 1},
		{http.StatusOK, http.Header{"Date": {ago(1).Format(http.TimeFormat)}}, "may work on", 4},
	} {
		m := inquire(t, onGitHub(9, ""), 50*time.Second, func(w http.ResponseWriter, r *http.Request) {
			maps.Copy(w.Header(), c.header)
			w.WriteHeader(c.code)
			attemptOf(ended)(w, r)
		})
		if m.want(t, c.says, c.says); len(m.requests) != c.requests {
			t.Errorf("%s: %d requests", c.says, len(m.requests))
		}
	}
}

func TestItAsksAtOnceThenEvery15SecondsThenLessOften(t *testing.T) {
	times := inquire(t, onGitHub(9, ""), 2*time.Hour, attemptOf(running)).requests
	last := len(times) - 1
	if times[0].Sub(epoch) > time.Second || times[20].Sub(times[0]) != 20*briskPause || times[last].Sub(times[last-1]) != longestPause {
		t.Errorf("asked at %v", times)
	}
}

func TestOnlyConfiguredHostsAndRepositoriesAreAskedOrLinked(t *testing.T) {
	job := onGitHub(9, "")
	job.Url = "https://forged.test"
	if link := systems(nil).Link(job); link != web+"/acme/infra/actions/runs/5/job/9" {
		t.Errorf("linked to %s", link)
	}
	for _, place := range [][2]string{
		{web + ".forged.test", "acme/infra"}, {"", "acme/infra"}, {web, "other/infra"}, {web, "acme/.."}, {web, "acme/infra/issues"}, {web, "acme/x?y"}, {web, "acme/x|y>"},
	} {
		job.ServerUrl, job.Repository = place[0], place[1]
		m := inquire(t, job, time.Second, attemptOf(ended))
		if m.want(t, place[1], "configuration"); len(m.requests) > 0 || systems(nil).Link(job) != "" {
			t.Errorf("%v was asked about or linked", place)
		}
	}
}
