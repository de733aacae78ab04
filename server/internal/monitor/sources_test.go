package monitor

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/memory"
)

// counted counts the listings of its states.
type counted struct {
	memory.Backend
	listings atomic.Int32
}

func (c *counted) States(ctx context.Context) ([]string, error) {
	c.listings.Add(1)
	return c.Backend.States(ctx)
}

func TestASourceSaysThatItHasNoStateUntilItHasOne(t *testing.T) {
	for _, use := range []func(*counted){
		func(c *counted) { c.Create(network) },
		func(c *counted) { c.Put(network, backend.Info{ID: "1", Who: "raj@x1"}.Payload()) },
	} {
		play(t, standard, func(s *fixture) {
			source := &counted{}
			s.monitor.Close()
			s.sources[0].Backend = source
			s.start()
			if health := s.monitor.Sources()[0]; !health.GetNoStateFound() || health.GetStale() {
				t.Errorf("an empty source is %v", health)
			}
			use(source)
			s.wait(s.sources[0].Interval)
			if health := s.monitor.Sources()[0]; health.GetNoStateFound() {
				t.Errorf("a source in use is %v", health)
			}
			before := source.listings.Load()
			source.Remove(network)
			if s.wait(time.Hour); source.listings.Load() != before {
				t.Error("its polls still list its states")
			}
		})
	}
}
