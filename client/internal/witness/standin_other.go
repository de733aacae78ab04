//go:build !unix

package witness

import "github.com/tfwho/tfwho/client/internal/proc"

// standIn does nothing on this system, where one process cannot interrupt another.
type standIn struct{}

func startStandIn(proc.ID) *standIn { return &standIn{} }

func (*standIn) want(bool) {}

func interruptRun(_, _ string) {}
