package fix

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/match"
	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// scope is a resource or module: all its instances if whole, else one. The two
// look alike when there is no key.
type scope struct {
	address string
	whole   bool
}

type scopeMove struct{ from, to scope }

// cut is a way to write a pair's move with the end of both addresses left off.
type cut struct {
	scopeMove
	move plan.Move
}

// Collapse returns, for each pair, the widest move that includes it and moves
// nothing but pairs.
func Collapse(p *plan.Plan, pairs []*match.Pair) map[*match.Pair]plan.Move {
	// held counts what is in a scope now, and arriving what moves into it.
	held, arriving, votes := map[scope]int{}, map[scope]int{}, map[scopeMove]int{}
	for _, address := range p.Existing() {
		count(held, address)
	}
	cuts := make([][]cut, len(pairs))
	for i, pair := range pairs {
		count(arriving, pair.New.Address)
		cuts[i] = cutsOf(p, pair)
		for _, c := range cuts[i] {
			votes[c.scopeMove]++
		}
	}
	moves := make(map[*match.Pair]plan.Move, len(pairs))
	for i, pair := range pairs {
		moves[pair] = plan.Move{From: pair.Old.Address, To: pair.New.Address}
		for _, c := range cuts[i] {
			if n := votes[c.scopeMove]; p.WholeState && n == held[c.from] && n == arriving[c.to] && held[c.to] == 0 {
				moves[pair] = c.move
			}
		}
	}
	return moves
}

func count(counts map[scope]int, address plan.Address) {
	for depth := range address {
		counts[scope{address[:depth+1].String(), false}]++
		counts[scope{address[:depth+1].WithKey("").String(), true}]++
	}
}

// cutsOf lists a pair's cuts, narrowest first. The engine rejects a move from
// something that the code still declares.
func cutsOf(p *plan.Plan, pair *match.Pair) []cut {
	var cuts []cut
	add := func(from, to plan.Address, whole bool) {
		cuts = append(cuts, cut{scopeMove{scope{from.String(), whole}, scope{to.String(), whole}}, plan.Move{From: from, To: to}})
	}
	from, to := pair.Old.Address, pair.New.Address
	for len(from) > 0 && len(to) > 0 && !slices.Equal(from, to) {
		keyed := from.Last().Key != "" || to.Last().Key != ""
		if from.Last().IsModule() && keyed && (blockGone(p, pair.Old, from) || instanceGone(pair.Old, from, to)) {
			add(from, to, false)
		}
		if from.Last().Key != to.Last().Key {
			break
		}
		if blockGone(p, pair.Old, from) {
			add(from.WithKey(""), to.WithKey(""), true)
		}
		if from.Last().Name != to.Last().Name {
			break
		}
		from, to = from.Module(), to.Module()
	}
	return cuts
}

// blockGone reports whether the code lacks the block at the end of prefix.
func blockGone(p *plan.Plan, old *plan.Change, prefix plan.Address) bool {
	if prefix.Last().IsModule() {
		return p.Root != nil && p.Root.Call(prefix) == nil
	}
	return old.Reason == tfjson.ActionReasonDeleteBecauseNoResourceConfig || old.Reason == tfjson.ActionReasonDeleteBecauseNoModule
}

// instanceGone reports whether the code lacks the module instance at from. The
// plan says only that one of the modules around the object is missing, so it
// must be the only one that the move leaves.
func instanceGone(old *plan.Change, from, to plan.Address) bool {
	return old.Reason == tfjson.ActionReasonDeleteBecauseNoModule && slices.Equal(from.Module(), to.Module())
}
