package monitor

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/store"
)

func TestAStateThatWaitsForTheStoreHoldsUpNoOthersTick(t *testing.T) {
	db, err := store.Open(t.TempDir())
	rig.Must(t, err)
	defer db.Close()
	people, err := auth.Open(db, nil)
	rig.Must(t, err)
	m, err := Start(Parts{Store: db, People: people, Log: slog.New(slog.DiscardHandler)})
	rig.Must(t, err)
	// That leaves the ticking to this test.
	m.Close()

	const waiting, others = 10, 100
	ticked := make(chan struct{})
	defer func() { <-ticked }()
	for i := range waiting + others {
		s, done := m.use(fmt.Sprint(network, i))
		done()
		if i < waiting {
			// A state is locked for as long as its save takes.
			s.mu.Lock()
			defer s.mu.Unlock()
		}
	}
	go func() {
		defer close(ticked)
		m.tick()
	}()
	rig.Eventually(t, "the others, being empty, are dropped", func() bool { return len(m.allStates()) == waiting })
}
