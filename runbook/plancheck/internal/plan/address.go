package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfwho/tfwho/internal/redact"
)

// Step is one part of an address: a module call or a resource, and its key.
type Step struct {
	// Name is "module.net", "aws_vpc.main" or "data.aws_ami.base".
	Name string
	// Key is `[0]`, `["a"]` or empty, as the engine writes it.
	Key string
}

// Address names a resource instance, or something that contains some.
type Address []Step

const identifier = `[\pL_][\pL\pM\pN_-]*`

// ParseAddress reads an address as the engine writes it.
func ParseAddress(text string) (Address, error) {
	var address Address
	for rest := text; ; rest = rest[1:] {
		step, length := cutStep(rest)
		address, rest = append(address, step), rest[length:]
		if length == 0 || rest != "" && (rest[0] != '.' || !step.IsModule()) {
			return nil, fmt.Errorf("%q is not the address of a resource or module", redact.Name(text))
		}
		if rest == "" {
			return address, nil
		}
	}
}

var stepPattern = Lazy(`^((?:data\.|ephemeral\.)?` + identifier + `\.` + identifier + `)(\[(?:\d{1,9}|"(?:[^"\\\n]|\\.)*")\])?`)

func cutStep(text string) (Step, int) {
	found := stepPattern().FindStringSubmatch(text)
	if found == nil {
		return Step{}, 0
	}
	return Step{Name: found[1], Key: found[2]}, len(found[0])
}

// Lazy compiles a pattern on first use: most runs of tfwho check no plan.
func Lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// IsModule reports whether the step is a module call.
func (s Step) IsModule() bool { return strings.HasPrefix(s.Name, "module.") }

// Counted reports whether the key is an index, as count makes them.
func (s Step) Counted() bool { return s.Key != "" && s.Key[1] != '"' }

func (a Address) String() string {
	return a.join(".", func(s Step) string { return s.Name + s.Key })
}

// Block returns the address without keys, which names a block in the code.
func (a Address) Block() string { return a.join(".", func(s Step) string { return s.Name }) }

// Keys returns the keys alone, outermost first.
func (a Address) Keys() string { return a.join("", func(s Step) string { return s.Key }) }

// Module returns the module instance around a resource; empty for the root.
func (a Address) Module() Address { return a[:len(a)-1] }

// IsManaged reports whether a resource's address is of a resource block.
func (a Address) IsManaged() bool { return strings.Count(a.Last().Name, ".") == 1 }

// Last returns the innermost step.
func (a Address) Last() Step { return a[len(a)-1] }

// WithKey returns a copy whose innermost step has another key.
func (a Address) WithKey(key string) Address {
	return append(slices.Clone(a.Module()), Step{Name: a.Last().Name, Key: key})
}

// Contains reports whether other is a, or lies within it. A step without a key
// stands for all its instances.
func (a Address) Contains(other Address) bool {
	return len(a) <= len(other) && slices.EqualFunc(a, other[:len(a)], func(outer, inner Step) bool {
		return outer.Name == inner.Name && (outer.Key == "" || outer.Key == inner.Key)
	})
}

func (a Address) join(separator string, part func(Step) string) string {
	if len(a) == 1 {
		return part(a[0])
	}
	parts := make([]string, len(a))
	for i, step := range a {
		parts[i] = part(step)
	}
	return strings.Join(parts, separator)
}
