package plancheck_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook"
	"github.com/tfwho/tfwho/runbook/plancheck"
)

// values is a JSON object.
type values = map[string]any

// In a resource's values, these stand for what a plan keeps in other fields.
type (
	// from is a value that is unknown until apply, and its references.
	from []string
	// secret is a value that the plan marks as sensitive.
	secret string
	// given is a value that the provider supplies and the code does not set.
	given struct{ value any }
	// via is a known value with a reference.
	via struct {
		reference string
		value     any
	}
)

// sketch is one entry of resource_changes or resource_drift.
type sketch struct {
	address, actions, reason string
	before, after            values
	forcing                  []string
	drift                    bool
}

func gone(address string, before values) sketch {
	return sketch{address: address, actions: "delete", reason: "delete_because_no_resource_config", before: before}
}

func made(address string, after values) sketch {
	return sketch{address: address, actions: "create", after: after}
}

func kept(address string, both values) sketch {
	return sketch{address: address, actions: "no-op", before: both, after: both}
}

func updated(address string, before, after values) sketch {
	return sketch{address: address, actions: "update", before: before, after: after}
}

func drifted(address string, before, after values) sketch {
	return sketch{address: address, actions: "update", before: before, after: after, drift: true}
}

func (s sketch) because(reason string) sketch {
	s.reason = reason
	return s
}

func (s sketch) forcedBy(attributes ...string) sketch {
	s.actions, s.forcing = "delete create", attributes
	return s
}

// split returns an object as a plan holds it, and the expressions behind it.
func split(object values) (known, unknown, sensitive, expressions values) {
	if object == nil {
		return nil, nil, nil, nil
	}
	known, unknown, sensitive, expressions = values{}, values{}, values{}, values{}
	for name, value := range object {
		switch value := value.(type) {
		case from:
			if unknown[name] = true; value != nil {
				expressions[name] = values{"references": value}
			}
		case secret:
			known[name], sensitive[name], expressions[name] = value, true, values{}
		case given:
			known[name] = value.value
		case via:
			known[name], expressions[name] = value.value, values{"references": []string{value.reference}}
		default:
			known[name], expressions[name] = value, values{"constant_value": value}
		}
	}
	return known, unknown, sensitive, expressions
}

var keys = regexp.MustCompile(`\[("(\\.|[^"])*"|\d+)\]`)

// planJSON returns a plan whose code declares each block that has an "after".
func planJSON(t testing.TB, sketches ...sketch) []byte {
	t.Helper()
	var changes, drift, state, planned []values
	root, declared := values{}, map[string]bool{}
	for _, s := range sketches {
		block := keys.ReplaceAllString(s.address, "")
		steps := strings.Split(block, ".")
		kind, name := steps[len(steps)-2], steps[len(steps)-1]
		resource := values{"address": s.address, "mode": "managed", "type": kind, "name": name, "provider_name": "example.com/test/test"}
		before, _, beforeSensitive, _ := split(s.before)
		after, unknown, afterSensitive, expressions := split(s.after)
		var forcing [][]string
		for _, attribute := range s.forcing {
			forcing = append(forcing, []string{attribute})
		}
		change := with(resource, values{"action_reason": s.reason, "change": values{
			"actions": strings.Fields(s.actions), "before": before, "after": after, "after_unknown": unknown,
			"before_sensitive": beforeSensitive, "after_sensitive": afterSensitive, "replace_paths": forcing,
		}})
		if s.drift {
			drift = append(drift, change)
			continue
		}
		changes = append(changes, change)
		if before != nil {
			state = append(state, with(resource, values{"values": before, "sensitive_values": beforeSensitive}))
		}
		if after == nil {
			continue
		}
		planned = append(planned, with(resource, values{"values": after, "sensitive_values": afterSensitive}))
		if !declared[block] {
			declared[block] = true
			module := moduleAt(root, steps[:len(steps)-2])
			blocks, _ := module["resources"].([]values)
			module["resources"] = append(blocks, values{"address": kind + "." + name, "expressions": expressions})
		}
	}
	encoded, err := json.Marshal(values{
		"format_version": "1.2", "resource_changes": changes, "resource_drift": drift,
		"planned_values": values{"root_module": values{"resources": planned}},
		"prior_state":    values{"format_version": "1.0", "values": values{"root_module": values{"resources": state}}},
		"configuration":  values{"root_module": root},
	})
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func with(base, more values) values {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

func moduleAt(module values, steps []string) values {
	for call := range slices.Chunk(steps, 2) {
		if module["module_calls"] == nil {
			module["module_calls"] = values{}
		}
		calls := module["module_calls"].(values)
		if calls[call[1]] == nil {
			calls[call[1]] = values{"source": "../../modules/service", "module": values{}}
		}
		module = calls[call[1]].(values)["module"].(values)
	}
	return module
}

func checkJSON(t testing.TB, acknowledged []string, documents ...[]byte) []*pb.Finding {
	t.Helper()
	var plans []*plancheck.Plan
	for i, document := range documents {
		plan, err := plancheck.ReadJSON(document, plancheck.Origin{Name: string(rune('a' + i))})
		if err != nil {
			t.Fatal(err)
		}
		plans = append(plans, plan)
	}
	findings, err := plancheck.Check(runbook.New(nil), plans, plancheck.Options{Acknowledged: acknowledged})
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func checkSketches(t testing.TB, sketches ...sketch) []*pb.Finding {
	t.Helper()
	return checkJSON(t, nil, planJSON(t, sketches...))
}

var movedBlock = regexp.MustCompile(`from = (.*)\n  to   = (.*)\n`)

// movesIn returns each moved block as "FROM -> TO", sorted.
func movesIn(findings []*pb.Finding) (moves []string) {
	for _, finding := range findings {
		for _, block := range movedBlock.FindAllStringSubmatch(finding.GetHcl(), -1) {
			moves = append(moves, block[1]+" -> "+block[2])
		}
	}
	slices.Sort(moves)
	return moves
}

func entriesIn(findings []*pb.Finding) (ids []string) {
	for _, finding := range findings {
		ids = append(ids, finding.GetEntry().GetId())
	}
	return ids
}

// wordsOf returns everything that findings say about a plan.
func wordsOf(findings []*pb.Finding) string {
	var words []string
	for _, finding := range findings {
		words = slices.Concat(words, []string{finding.GetSummary(), finding.GetEdit(), finding.GetHcl()}, finding.GetEvidence(), finding.GetAddresses())
	}
	return strings.Join(words, "\n")
}
