package plan

import (
	"maps"
	"slices"
	"strings"
)

// References holds what an expression refers to, such as "var.size" or
// "aws_vpc.main.id".
type References []string

// Module is one module call, with the code that it calls.
type Module struct {
	Parent *Module
	// Block is the call's address without keys; empty for the root.
	Block  string
	Source string
	// Inputs holds the arguments of the call, and Each its for_each.
	Inputs map[string]References
	Each   References

	Variables map[string]Variable
	Outputs   map[string]References
	// Locals and Moves are known only from the source files.
	Locals    map[string]References
	Moves     []Move
	Resources map[string]*Resource
	Calls     map[string]*Module
}

// Variable is a module's input variable.
type Variable struct {
	Default   Object
	Sensitive bool
}

// Move is a moved block, with addresses relative to its module.
type Move struct{ From, To Address }

// Resource is a resource or data block.
type Resource struct {
	Module *Module
	// Block is its address without keys.
	Block     string
	Arguments map[string]References
	Each      References
	// Repeated says that it has count, for_each or OpenTofu's enabled, so perhaps no instance.
	Repeated       bool
	PreventDestroy bool

	origins map[string]*Origin
}

// NewModule returns an empty module that parent calls as name, such as
// "module.net". The root has neither.
func NewModule(parent *Module, name string) *Module {
	module := &Module{
		Parent: parent, Inputs: map[string]References{}, Variables: map[string]Variable{},
		Outputs: map[string]References{}, Locals: map[string]References{},
		Resources: map[string]*Resource{}, Calls: map[string]*Module{},
	}
	if parent != nil {
		module.Block = parent.inside(name)
		parent.Calls[name] = module
	}
	return module
}

// NewResource adds an empty block, named like "aws_vpc.main".
func (m *Module) NewResource(name string) *Resource {
	resource := &Resource{Module: m, Block: m.inside(name), Arguments: map[string]References{}}
	m.Resources[name] = resource
	return resource
}

func (m *Module) inside(name string) string { return strings.TrimPrefix(m.Block+"."+name, ".") }

// Call returns the module at address, or nil.
func (m *Module) Call(address Address) *Module {
	for _, step := range address {
		if m == nil {
			break
		}
		m = m.Calls[step.Name]
	}
	return m
}

// Resource returns the block of the instance at address, or nil.
func (m *Module) Resource(address Address) *Resource {
	if module := m.Call(address.Module()); module != nil {
		return module.Resources[address.Last().Name]
	}
	return nil
}

// Sets reports whether the block gives attribute a value.
func (r *Resource) Sets(attribute string) bool {
	if r == nil {
		return false
	}
	_, set := r.Arguments[attribute]
	return set
}

// Origin is where an argument's value comes from, followed through variables,
// locals and module outputs.
type Origin struct {
	Resources []*Resource
	// Defaults are the module inputs that the callers leave out.
	Defaults []Default
	// Sensitive says that a sensitive variable is among the sources.
	Sensitive bool
	// Incomplete says that a reference could not be followed.
	Incomplete bool
}

// Default is a variable that takes its default value in one module call.
type Default struct {
	Call *Module
	Name string
}

// Origin traces an argument. It is empty if the block does not set it.
func (r *Resource) Origin(attribute string) *Origin {
	if !r.Sets(attribute) {
		return &Origin{}
	}
	if r.origins[attribute] == nil {
		t := tracer{seen: map[reference]bool{}}
		t.follow(r.Module, r.Arguments[attribute], r.Each)
		if r.origins == nil {
			r.origins = map[string]*Origin{}
		}
		r.origins[attribute] = &t.Origin
	}
	return r.origins[attribute]
}

type reference struct {
	in   *Module
	name string
}

type tracer struct {
	Origin
	seen map[reference]bool
}

func (t *tracer) first(in *Module, name string) bool {
	seen := t.seen[reference{in, name}]
	t.seen[reference{in, name}] = true
	return !seen
}

var keyPattern = Lazy(`\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]`)

func (t *tracer) follow(in *Module, references, each References) {
	for _, text := range references {
		parts := append(strings.Split(keyPattern().ReplaceAllString(text, ""), "."), "", "")
		name := parts[0] + "." + parts[1]
		switch parts[0] {
		case "each":
			t.follow(in, each, nil)
		case "var":
			t.variable(in, parts[1])
		case "local":
			local, known := in.Locals[parts[1]]
			t.Incomplete = t.Incomplete || !known
			if t.first(in, name) {
				t.follow(in, local, nil)
			}
		case "module":
			// The engine lists "module.a" after each "module.a.output".
			if parts[2] != "" || !slices.ContainsFunc(references, func(other string) bool { return other != text && Within(other, text) }) {
				t.outputs(in.Calls[name], parts[2])
			}
		case "data":
			t.resource(in, name+"."+parts[2])
		default:
			t.resource(in, name)
		}
	}
}

func (t *tracer) resource(in *Module, name string) {
	if resource := in.Resources[name]; resource != nil && t.first(in, name) {
		t.Resources = append(t.Resources, resource)
	}
}

func (t *tracer) variable(in *Module, name string) {
	if !t.first(in, "var."+name) {
		return
	}
	t.Sensitive = t.Sensitive || in.Variables[name].Sensitive
	if in.Parent == nil {
		return
	}
	if input, given := in.Inputs[name]; given {
		t.follow(in.Parent, input, in.Each)
	} else {
		t.Defaults = append(t.Defaults, Default{in, name})
	}
}

// outputs follows one output of a call, or all of them if only is empty.
func (t *tracer) outputs(call *Module, only string) {
	if call == nil {
		t.Incomplete = true
		return
	}
	for _, name := range slices.Sorted(maps.Keys(call.Outputs)) {
		if (only == "" || name == only) && t.first(call, "output."+name) {
			t.follow(call, call.Outputs[name], nil)
		}
	}
}
