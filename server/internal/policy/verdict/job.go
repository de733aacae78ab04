package verdict

import (
	"fmt"
	"time"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// jobClockSlack allows for a CI system's times being in whole seconds, and for
// its runner's clock being a little off.
const jobClockSlack = 2 * time.Second

// Job is a CI system's answer about the one job that a run says it is part of.
// Nothing in it comes from the run's own report.
type Job struct {
	// Unknown, if set, says why there is no such answer, and the rest is empty.
	Unknown string
	// Outcome is the CI system's word for how the job ended. It is empty until then.
	Outcome string
	// Succeeded says that the outcome is a success.
	Succeeded bool
	// Start and End are zero where the CI system gives none.
	Start, End time.Time
	// AsOf is a time that had passed when the CI system answered.
	AsOf time.Time
	// Discarded says that its runner's machine is destroyed after each job.
	Discarded bool
	// Linger is how long after End that machine may still be at work.
	Linger time.Duration
}

// Settles returns when the machine of a job that has ended can be taken for gone.
func (j Job) Settles() time.Time { return j.End.Add(j.Linger) }

// Spans reports whether the job may have been running at that time.
func (j Job) Spans(moment time.Time) bool {
	return !moment.Before(j.Start.Add(-jobClockSlack)) && (j.End.IsZero() || !moment.After(j.End.Add(jobClockSlack)))
}

// AwaitsJob reports whether the CI system should be asked about the run's job.
func AwaitsJob(lock Lock, run Run, now time.Time) bool {
	return run.Info.GetCiJob() != nil && lock.BoundRun == run.Info.GetId() && run.Silent(now)
}

// WeighJob says whether job proves that the machine of a run that AwaitsJob is
// gone, and gives the reason as a sentence. The lock is DEAD only once it has
// been read again, and until the run is next heard.
func WeighJob(run Run, job Job) (vanished bool, sentence string) {
	ended := fmt.Sprintf("Its CI job has ended (%s)", job.Outcome)
	start := run.Status.GetStartTime()
	switch {
	case job.Unknown != "":
		return false, "Nothing is known of its CI job: " + job.Unknown + "."
	case job.Outcome == "":
		return false, "Its CI job has not ended."
	case job.Start.IsZero() || job.End.IsZero() || start == nil || !job.Spans(start.AsTime()):
		return false, "The CI job that it names is not known to have been running when it started, so that job's end proves nothing."
	case !run.Info.GetCiJob().GetOnRunner():
		return false, ended + ", but the run did not show that it is on the job's own machine, so it may go on elsewhere."
	case job.Succeeded:
		return false, "Its CI job succeeded, so the job did not wait for this run, which may go on elsewhere."
	case run.Heard.After(job.Settles()):
		return false, ended + ", but the run was heard well after that, so it has outlived the job."
	case !job.Discarded:
		return false, ended + ", but its runner is not known to be discarded after each job, so the run may go on there."
	case !run.Trusted:
		return false, ended + ", but the run is no longer trusted."
	case !run.Status.GetEngineVerified():
		return false, ended + ", but tfwho watched a launcher, which may have started the engine on another machine."
	case job.AsOf.Before(job.Settles()):
		return false, ended + ", but its machine may work on for up to " + plain.Age(job.Linger) + " after that."
	}
	return true, ended + ", on a runner that is discarded after each job."
}

// MayBeIncomplete reports whether a run that has ended may have changed
// resources without saving that in the state.
func (r Run) MayBeIncomplete() bool {
	// An apply whose machine vanished may have changed more than its last report showed.
	cutShort := r.Vanished && r.Applies() && r.Status.GetProcess() != pb.ProcessState_PROCESS_STATE_EXITED
	return cutShort || r.Status.GetStateMayBeIncomplete()
}
