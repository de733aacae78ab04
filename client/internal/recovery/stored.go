package recovery

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tfwho/tfwho/client/internal/engine"
	"github.com/tfwho/tfwho/internal/redact"
	"github.com/tfwho/tfwho/internal/statefile"
)

// Stored has the address of each object in a state, with its "id" if it has one.
type Stored map[string]string

// find also takes an address as the daemon has it, with a secret in its key masked.
func (s Stored) find(address string) (id string, found bool) {
	if id, found = s[address]; found || !redact.Hid(address) {
		return id, found
	}
	for other := range s {
		if redact.Address(other) == address {
			return "", true
		}
	}
	return "", false
}

// readState asks an engine for the state that its folder is initialised with. It
// pulls the state, since "state list" cannot tell an object from a later
// duplicate of it. That takes no lock, and only addresses and IDs are kept.
func readState(ctx context.Context, e engine.Engine) (Stored, error) {
	output, err := e.Ask(ctx, "state", "pull")
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", e.Dir, err)
	}
	return parseState(output)
}

func parseState(output []byte) (Stored, error) {
	stored := Stored{}
	// A state that was never written prints as nothing.
	if len(bytes.TrimSpace(output)) == 0 {
		return stored, nil
	}
	objects, err := statefile.Objects(output)
	if err != nil {
		return nil, fmt.Errorf("what `state pull` printed is %w", err)
	}
	for address, found := range objects {
		var object struct{ ID string }
		// An id that is not a string is never printed, so it stays empty.
		_ = json.Unmarshal(found.Attributes, &object)
		stored[address] = object.ID
	}
	return stored, nil
}
