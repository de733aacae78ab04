package recovery

import (
	"github.com/tfwho/tfwho/client/internal/journal"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Search is what was found for a state or a lock.
type Search struct {
	// Open are the deaths that nobody has acknowledged.
	Open []Death
	// Closed were acknowledged at the daemon, and their IDs are still in the journal.
	Closed []Closed
	// Asked says that the daemon answered. Otherwise only the journal was read.
	Asked bool
	// Unmatched says that the name is of no known state or lock.
	Unmatched bool
	// Related, Similar and Local are open on other states: on the root's other
	// workspaces, on states with a like name, and in this machine's journal alone.
	Related, Similar, Local []*pb.Run
}

// Closed is a journal's entry, and the person who acknowledged it at the daemon.
type Closed struct {
	Entry  *journal.Entry
	Person string
}
