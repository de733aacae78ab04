package match

import (
	"slices"
	"strings"

	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

const (
	nullResource  = "null_resource"
	terraformData = "terraform_data"
)

var versionSuffix = plan.Lazy(`_v\d+(beta\d+)?$`)

// BaseType returns a type without its API version, and under its current name.
// Two types with one base manage the same objects.
func BaseType(resourceType string) string {
	return strings.Replace(versionSuffix().ReplaceAllString(resourceType, ""), "aws_alb", "aws_lb", 1)
}

func typeWords(resourceType string) []string {
	if resourceType == nullResource {
		resourceType = terraformData
	}
	return strings.Split(BaseType(resourceType), "_")
}

// kind is what two objects must share to be compared at all.
func (m *matcher) kind(change *plan.Change) string {
	if !m.acrossTypes {
		return change.Type
	}
	words := typeWords(change.Type)
	return words[0] + " " + words[len(words)-1]
}

// related reports whether one type's name is the other's with words added, as
// with local_file and local_sensitive_file.
func related(a, b string) bool {
	short, long := typeWords(a), typeWords(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	return a != b && !slices.ContainsFunc(short, func(word string) bool { return !slices.Contains(long, word) })
}

// before returns an object's old values as the new type would name them.
func (m *matcher) before(old *plan.Change) plan.Object {
	if !m.acrossTypes || old.Type != nullResource {
		return old.Before
	}
	renamed := slices.Clone(old.Before)
	for i, leaf := range renamed {
		renamed[i].Path = strings.Replace(leaf.Path, "triggers", "triggers_replace", 1)
	}
	return renamed
}
