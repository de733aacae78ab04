package witness

import (
	"syscall"
	"time"

	"github.com/tfwho/tfwho/client/internal/proc"
)

// resumeFor is how long an interrupted run is kept going. One that reads its
// terminal from the background stops again each time.
const resumeFor = 30 * time.Second

func (s *subject) stop(kill bool) {
	switch {
	case s.started == nil:
	case kill:
		s.kill()
	default:
		s.interrupt()
	}
}

// interrupt asks the engine to stop with care, unless someone already has: a
// second interrupt makes it leave without saving.
func (s *subject) interrupt() {
	engine, there := s.run.Worker(s.heirs()...)
	if !there {
		return
	}
	if progress, _ := s.view.look(); !s.signalled && progress.LastInterrupt().IsZero() {
		engine.Signal(syscall.SIGINT)
	}
	s.signalled, s.resumeUntil = true, time.Now().Add(resumeFor)
	if engine.Stopped {
		engine.Resume()
	}
}

func (s *subject) kill() {
	watched, there := s.started.Process.Info()
	// Each engine goes before its providers, or it would save their failure.
	proc.Kill(func() []proc.Info { return s.members().Killable })
	// This needs no list of processes, which a system may refuse.
	s.started.Process.Signal(syscall.SIGKILL)
	if there && watched.Stopped {
		// The wrapper is stopped too, and has a reason to print.
		watched.Resume()
	}
	s.listedAt = time.Time{}
}
