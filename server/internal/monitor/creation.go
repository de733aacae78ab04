package monitor

import (
	"slices"
	"strings"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
)

// blocking returns the locks for creating other states that block runs on this one.
func (m *Monitor) blocking(state string, viewer *auth.Person) []*pb.Lock {
	if !strings.HasPrefix(state, "postgres://") {
		return nil
	}
	// A lock for creating a state is always shown on the default workspace.
	others := only(m.sortedHeld(), func(h *HeldLock) bool {
		return h.state.address != state && strings.HasPrefix(h.state.address, "postgres://") && strings.HasSuffix(h.state.address, "/default")
	})
	return slices.DeleteFunc(showAll(others, viewer), func(lock *pb.Lock) bool {
		return lock.GetCreation() == nil || !strings.HasPrefix(state, lock.GetCreation().GetStatePrefix())
	})
}
