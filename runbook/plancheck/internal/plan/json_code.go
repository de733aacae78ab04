package plan

import (
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// read fills the module from a plan's "configuration".
func (m *Module) read(code *tfjson.ConfigModule) {
	if code == nil {
		return
	}
	for name, variable := range code.Variables {
		if variable != nil {
			m.Variables[name] = Variable{Default: Flatten(variable.Default, nil, nil), Sensitive: variable.Sensitive}
		}
	}
	for name, output := range code.Outputs {
		if output != nil {
			m.Outputs[name] = referencesOf(output.Expression)
		}
	}
	for _, block := range code.Resources {
		if block == nil {
			continue
		}
		resource := m.NewResource(block.Address)
		resource.Each = referencesOf(block.ForEachExpression)
		resource.Repeated = block.CountExpression != nil || block.ForEachExpression != nil
		for name, expression := range block.Expressions {
			resource.Arguments[name] = referencesOf(expression)
		}
	}
	for name, block := range code.ModuleCalls {
		if block == nil {
			continue
		}
		call := NewModule(m, "module."+name)
		call.Source, call.Each = block.Source, referencesOf(block.ForEachExpression)
		for input, expression := range block.Expressions {
			call.Inputs[input] = referencesOf(expression)
		}
		call.read(block.Module)
	}
}

func referencesOf(expression *tfjson.Expression) References {
	if expression == nil || expression.ExpressionData == nil {
		return nil
	}
	references := References(expression.References)
	for _, block := range expression.NestedBlocks {
		for _, name := range slices.Sorted(maps.Keys(block)) {
			references = append(references, referencesOf(block[name])...)
		}
	}
	return references
}
