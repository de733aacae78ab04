package backend

import (
	"slices"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Upgrade returns stored locks with the properties that their backends set, and that
// earlier releases did not store. Without them, a lock that outlasts an upgrade of the
// daemon would be judged by the wrong rules.
func Upgrade(stored ...Lock) []Lock {
	locks := slices.Clone(stored)
	for i := range locks {
		switch lock := &locks[i]; lock.Kind {
		case pb.LockKind_LOCK_KIND_CONSUL, pb.LockKind_LOCK_KIND_POSTGRES:
			lock.Retakable = true
		case pb.LockKind_LOCK_KIND_LOCAL:
			lock.ProvesHolder = true
		default:
		}
	}
	return locks
}
