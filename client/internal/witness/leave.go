package witness

import (
	"time"

	"github.com/tfwho/tfwho/client/internal/phase"
)

// How long a witness whose run is over goes on calling a daemon that does not
// answer. After that the journal has the news, for the next tfwho command.
const (
	// The run may have left its lock, or its state incomplete.
	callAfterDeath = time.Hour
	// It ended well, but the daemon takes it for running.
	callAfterEnd = 30 * time.Second
	// It ended well, and the daemon never knew of it.
	callUnknown = 2 * time.Second
)

// leave reports whether the witness's work is done, and if so ends the entry.
func (w *witness) leave(progress *phase.Tracker) bool {
	if w.status == nil && w.started == nil {
		w.entry.Settle(false, false)
		return true
	}
	if w.endSequence == 0 || w.outputOpen() {
		return false
	}
	incomplete := w.status.GetStateMayBeIncomplete()
	leftLock := w.started != nil && progress.MayHaveLeftLock(*w.exit)
	if w.stored >= w.status.GetSequence() {
		// Leftovers matter only while there is a lock that they keep from being DEAD.
		outlook := w.news.Outlook
		lockGone := w.news.EndRead && !outlook.GetStale() && !outlook.GetOwnLock()
		// The daemon asks for a look once it has read the lock that the run may have left.
		looking := w.news.Contact == Online && time.Since(w.exitedAt) < callAfterDeath &&
			(len(outlook.GetLookAt()) > 0 || leftLock && !w.news.EndRead && time.Since(w.exitedAt) < callAfterEnd)
		if !looking && (!leftLock || w.status.GetNothingLeft() || lockGone) {
			w.entry.Settle(incomplete, true)
			return true
		}
		if w.news.Contact == Online {
			// Leftovers can last for days. The time for calling starts when contact is lost.
			w.reportedAt = time.Now()
			return false
		}
	}
	waited := time.Since(w.reportedAt)
	switch matters := leftLock || incomplete; {
	case w.link.settings.Token == "", !matters && !w.known && (w.news.Contact == Offline || waited > callUnknown):
		w.entry.Settle(incomplete, false)
	case w.unwelcome, w.entry.Removed() && w.news.Contact != Online, !matters && waited > callAfterEnd, waited > callAfterDeath:
		w.entry.Close()
	default:
		return false
	}
	return true
}
