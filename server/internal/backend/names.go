package backend

import "strings"

// Names are the ways in which runs refer to one source's store. A nil *Names
// stands for a store that a state's address names in full, in one way.
type Names struct {
	// Fingerprints are those of its endpoint and of each alias. There are none
	// where a state's address names the server. The empty fingerprint is among
	// them where the address does so for some runs only.
	Fingerprints []string
	// Prefixes maps how an alias begins a state's address to how the source does.
	Prefixes map[string]string
}

// Address returns state as the source spells it.
func (n *Names) Address(state string) string {
	if n == nil {
		return state
	}
	for alias, own := range n.Prefixes {
		if rest, found := strings.CutPrefix(state, alias); found {
			return own + rest
		}
	}
	return state
}
