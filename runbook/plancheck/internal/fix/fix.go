// Package fix writes the blocks that keep a plan from destroying objects.
// Addresses are absolute, so the blocks belong in the root module.
package fix

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

// Fix is HCL, with the edit by hand that it needs first, if any.
type Fix struct{ HCL, Edit string }

// Moved returns a moved block for each move.
func Moved(moves []plan.Move) string {
	blocks := make([]string, len(moves))
	for i, move := range moves {
		blocks[i] = "moved {\n  from = " + reference(move.From) + "\n  to   = " + reference(move.To) + "\n}\n"
	}
	return strings.Join(blocks, "\n")
}

func reference(address plan.Address) string {
	var traversal hcl.Traversal
	for _, step := range address {
		traversal = append(traversal, hcl.TraverseAttr{Name: step.Name})
		if step.Key != "" {
			traversal = append(traversal, hcl.TraverseIndex{Key: keyValue(step)})
		}
	}
	traversal[0] = hcl.TraverseRoot{Name: address[0].Name}
	return string(hclwrite.TokensForTraversal(traversal).Bytes())
}

// keyValue reads a key, so that hclwrite quotes it again: an older engine's
// address, or an edited one, may hold a live "${".
func keyValue(step plan.Step) cty.Value {
	inner := step.Key[1 : len(step.Key)-1]
	if index, err := strconv.ParseInt(inner, 10, 64); err == nil {
		return cty.NumberIntVal(index)
	}
	if unquoted, err := strconv.Unquote(inner); err == nil {
		inner = unquoted
	}
	return cty.StringVal(strings.ReplaceAll(strings.ReplaceAll(inner, "$${", "${"), "%%{", "%{"))
}

func quoted(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }
