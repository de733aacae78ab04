package monitor

import (
	"os"
	"runtime/debug"
)

// exitOnPanic, when deferred around a change to a state or a use of its backend,
// stops the daemon on a panic there. If the API recovered it, a half-changed state
// could be stored and judged, or a release could stay begun for good. A restart
// loads the last whole record, as after any crash.
func (s *state) exitOnPanic() {
	if value := recover(); value != nil {
		s.monitor.log.Error("stopping, because a panic may have left a state half changed; please report this bug",
			"state", s.address, "panic", value, "stack", string(debug.Stack()))
		os.Exit(2)
	}
}
