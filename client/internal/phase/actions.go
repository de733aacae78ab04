package phase

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Terraform's actions run under the lock, as changes to resources do. One action
// can run for several resources at once, so an event's address is the action's
// together with its trigger, as the engine prints them.
const triggeredBy = " (triggered by "

var actionPatterns = []pattern{
	{"Action started: ", Started, Invoke},
	{"Action complete: ", Finished, Invoke},
	{"Action failed: ", Failed, Invoke},
}

var jsonActionKinds = map[string]Kind{"action_start": Started, "action_complete": Finished, "action_errored": Failed}

// IsAction reports whether an event's address is that of an action.
func IsAction(address string) bool {
	_, rest := cutAddress([]byte(address))
	return hasPrefix(rest, triggeredBy)
}

func actionEvent(text []byte) Event {
	event := match(actionPatterns, text)
	_, invocation, _ := bytes.Cut(text, []byte(": "))
	if event.Action == "" || !IsAction(string(invocation)) {
		return Event{Kind: Other}
	}
	// An error's text follows the bracket that closes the trigger.
	quoted := false
	for i := 0; i < len(invocation); i++ {
		switch c := invocation[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ')' && !quoted:
			event.Address = string(invocation[:i+1])
			return event
		}
	}
	return Event{Kind: Other}
}

// jsonAction is a hook's "action": a word for a resource, and an object for an action.
type jsonAction struct{ word, address string }

func (a *jsonAction) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), "{") {
		return json.Unmarshal(data, &a.word)
	}
	var action struct{ Addr string }
	err := json.Unmarshal(data, &action)
	a.address = action.Addr
	return err
}

func (l jsonLine) actionEvent(kind Kind) Event {
	trigger := l.Hook.Lifecycle.Resource.Addr
	if trigger == "" {
		trigger = "CLI"
	}
	return Event{Kind: kind, Action: Invoke, Address: l.Hook.Action.address + triggeredBy + trigger + ")"}
}
