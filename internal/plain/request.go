package plain

import (
	"slices"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Requests returns a lock's open request, followed by those that wait behind it.
func Requests(lock *pb.Lock) []*pb.UnlockRequest {
	if lock.GetRequest() == nil {
		return nil
	}
	return append([]*pb.UnlockRequest{lock.GetRequest()}, lock.GetLaterRequests()...)
}

// HasAsked reports whether the person has a request on the lock, open or later.
func HasAsked(lock *pb.Lock, person string) bool {
	return slices.ContainsFunc(Requests(lock), func(request *pb.UnlockRequest) bool { return request.GetPerson() == person })
}

// ApproveCommand returns the command that approves the lock's open request and no other.
func ApproveCommand(lock *pb.Lock) string {
	return "tfwho approve " + LockRef(lock) + " --request " + lock.GetRequest().GetId()
}
