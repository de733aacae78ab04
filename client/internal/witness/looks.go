package witness

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/client/internal/look"
	"github.com/tfwho/tfwho/client/internal/proc"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// lookEvery is how often a witness looks again at a machine that has rivals.
const lookEvery = 2 * time.Second

// looker takes the looks at this machine that the daemon asks for.
type looker struct {
	here proc.Machine
	link *link
	// locks are those of the latest look, begun at began.
	locks []string
	began time.Time
	// done is closed when that look has been handed to the link.
	done chan struct{}
}

// answer begins a look if one is due. It does not wait, since a look can be slow.
func (l *looker) answer(outlook *pb.Outlook) {
	locks := outlook.GetLookAt()
	if len(locks) == 0 || l.busy() || slices.Equal(locks, l.locks) && time.Since(l.began) < lookEvery {
		return
	}
	done := make(chan struct{})
	l.locks, l.began, l.done = locks, time.Now(), done
	go func() {
		defer close(done)
		l.link.sendLook(look.Take(look.Describe(l.here), locks))
	}()
}

func (l *looker) busy() bool {
	select {
	case <-l.done:
		return false
	default:
		return l.done != nil
	}
}
