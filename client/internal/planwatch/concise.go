package planwatch

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/tfwho/tfwho/internal/input"
	"github.com/tfwho/tfwho/internal/savedplan"
	"github.com/tfwho/tfwho/runbook/plancheck"
)

var errConcise = errors.New("-concise hides them")

// hidesVanished reports whether the text cannot tell a new object from one that
// was deleted by hand: OpenTofu's -concise drops the lines that say what was refreshed.
func (w *Watch) hidesVanished(plan *plancheck.Plan) bool {
	if !w.command.On("concise") || !plan.Creates() {
		return false
	}
	if path := w.planFile(); path != "" {
		saved, err := savedplan.Read(path)
		return err != nil || saved.TouchesExisting()
	}
	return true
}

// addIfItExists is addTo for a plan that does not prove that there is a state.
// Only a local file can be looked for without creating it.
func (s *storedState) addIfItExists(plan *plancheck.Plan) error {
	file, err := s.command.ReadableState()
	if err != nil || file == "" {
		return errConcise
	}
	var json []byte
	if s.caughtUp != nil && s.done != nil && s.cancel == nil {
		// It was read before the engine started.
		json, err = s.json, s.err
	} else {
		json, err = input.ReadRegular(file, largestState)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(json)) == 0 {
		return nil
	}
	return s.addTo(plan)
}
