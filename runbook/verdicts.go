package runbook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/plain"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook/internal/match"
)

// schemes start the addresses of the states whose lock errors can lack the holder's ID.
var schemes = map[pb.LockKind]string{
	pb.LockKind_LOCK_KIND_POSTGRES: "postgres://", pb.LockKind_LOCK_KIND_AZURE: "azurerm://", pb.LockKind_LOCK_KIND_LOCAL: "file://",
}

// AddVerdicts gives each match of a lock error the daemon's account of that
// lock, and a fix that goes by it. Here is the state of the caller's folder, if
// it has one. List answers as ListLocks does for a ref, or with nil.
func AddVerdicts(matches []*pb.Match, here string, list func(ref string) *pb.ListLocksResponse) {
	for _, m := range matches {
		switch {
		case m.GetBlocker() == nil:
			continue
		case m.GetLock().GetId() != "":
			findByID(m, here, list)
		default:
			findByBackend(m, here, list)
		}
		if m.GetBlocker().GetUnwatched() {
			m.Remarks = append(m.Remarks, "The daemon does not watch where this state is locked, so tfwho can neither judge nor release the lock.")
		}
		match.Advise(m)
	}
}

// MarkUnwatched gives a match of a lock error the advice for a lock that the daemon cannot see.
func MarkUnwatched(m *pb.Match) {
	if m.GetBlocker() != nil {
		m.Blocker.Unwatched = true
		match.Advise(m)
	}
}

func findByID(m *pb.Match, here string, list func(string) *pb.ListLocksResponse) {
	id, path := m.GetLock().GetId(), m.GetLock().GetPath()
	answer := list(id)
	known := slices.DeleteFunc(slices.Concat(answer.GetLocks(), answer.GetResolution().GetGone()),
		func(lock *pb.Lock) bool { return !strings.EqualFold(lock.GetId(), id) })
	var successors []*pb.Lock
	switch {
	case len(known) == 1 && known[0].GetEnd() != nil && len(list(known[0].GetState()).GetUnwatchedLocks()) > 0:
		// Only the part that the daemon watches is known to have gone.
		m.Blocker.Unwatched = true
	case len(known) == 1:
		m.Lock, successors = known[0], answer.GetResolution().GetRelated()
	case len(known) == 0 && strings.HasPrefix(here, "s3://") && here == "s3://"+path, len(known) == 0 && strings.HasPrefix(path, "gs://"):
		// It came and went between two polls, if its state now has another lock or none.
		if strings.HasPrefix(path, "gs://") {
			here = path
		}
		unnamed := func(lock *pb.Lock) bool { return lock.GetId() == "" || lock.GetId() == id }
		if answer = list(here); isWhole(answer) && !slices.ContainsFunc(answer.GetLocks(), unnamed) {
			m.Lock.End, successors = &pb.LockEnd{}, answer.GetLocks()
		}
		m.Blocker.Unwatched = answer.GetUnwatched()
	case len(known) == 0 && here != "" && !strings.HasPrefix(here, "s3://"):
		m.Blocker.Unwatched = list(here).GetUnwatched()
	case len(known) == 0 && path != "":
		// The Path may not be S3's, so only what the daemon remembers of such a state counts.
		m.Blocker.Unwatched = len(list("s3://"+path).GetUnwatchedLocks()) > 0
	}
	for _, line := range plain.LockLines(successors) {
		m.Remarks = append(m.Remarks, "Another lock has taken its place: "+line)
	}
}

// findByBackend is for an error that does not say whose lock was in the way.
func findByBackend(m *pb.Match, here string, list func(string) *pb.ListLocksResponse) {
	scheme, workspace := schemes[m.GetBlocker().GetKind()], m.GetBlocker().GetWorkspace()
	fits := func(state string) bool {
		return scheme != "" && strings.HasPrefix(state, scheme) && (workspace == "" || strings.HasSuffix(state, "/"+workspace))
	}
	if !fits(here) {
		here = ""
	}
	// Only PostgreSQL's error says enough to look beyond the caller's folder.
	if here == "" && workspace == "" {
		return
	}
	search := func(ref string, wanted func(*pb.Lock) bool) (*pb.ListLocksResponse, []*pb.Lock) {
		answer := list(ref)
		return answer, slices.DeleteFunc(slices.Concat(answer.GetLocks(), answer.GetResolution().GetBlocking()), func(lock *pb.Lock) bool { return !wanted(lock) })
	}
	wanted, anywhere := func(lock *pb.Lock) bool { return fits(lock.GetState()) }, workspace
	if m.GetBlocker().GetCreation() {
		// The error has the caller's workspace. The lock is shown on the default one of any schema.
		wanted, anywhere = func(lock *pb.Lock) bool { return lock.GetCreation() != nil }, "default"
	}
	answer, locks := search(cmp.Or(here, anywhere), wanted)
	if len(locks) == 0 && here != "" && answer.GetUnwatched() {
		m.Blocker.Unwatched = true
		return
	}
	// The output may be from another folder, so a free state here proves nothing.
	if len(locks) == 0 && here != "" && workspace != "" {
		answer, locks = search(anywhere, wanted)
	}
	switch {
	case len(locks) == 1:
		m.Lock = locks[0]
		m.Remarks = append(m.Remarks, "The error does not name the lock. The verdict is on the one that is now on "+locks[0].GetState()+".")
	case len(locks) > 1:
		for _, line := range plain.LockLines(locks) {
			m.Remarks = append(m.Remarks, "It may be this lock: "+line)
		}
	case !isWhole(answer):
	case workspace == "":
		m.Remarks = append(m.Remarks, "The error does not name its state. No lock is on "+here+" now, so if it came from this folder, run your command again.")
	case slices.ContainsFunc(answer.GetSources(), func(source *pb.Source) bool { return strings.HasPrefix(source.GetName(), scheme) }):
		m.Remarks = append(m.Remarks, "No watched database has such a lock now. If yours is watched, run your command again.")
	}
}

// isWhole reports whether a list has every lock that was asked for.
func isWhole(list *pb.ListLocksResponse) bool {
	return list != nil && !list.GetUnwatched() && len(plain.StaleSources(list)) == 0
}
