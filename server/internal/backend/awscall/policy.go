package awscall

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/server/internal/backend"
)

// Grantee is a backend whose permissions are AWS's.
type Grantee interface{ Grants() []Grant }

// Grant is an action that the daemon needs, and on what.
type Grant struct {
	Action    string
	For       backend.Use
	Resources []string
	// If, unless it is zero, limits the grant.
	If Equals
}

// Equals is a condition on a request.
type Equals struct{ Key, Value string }

// MarshalJSON spells it as IAM does.
func (e Equals) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]map[string]string{"StringEquals": {e.Key: e.Value}})
}

// Policy is an IAM policy, under IAM's own names.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement is one rule of a Policy.
type Statement struct {
	Effect           string
	Action, Resource []string
	Condition        Equals `json:",omitzero"`
}

// PolicyFor allows grants and nothing else. IAM limits a policy's length, so
// it shares statements wherever that allows no more.
func PolicyFor(grants []Grant) Policy {
	type use struct {
		action    string
		condition Equals
	}
	var uses []use
	resources := map[use][]string{}
	for _, grant := range grants {
		u := use{grant.Action, grant.If}
		if resources[u] == nil {
			uses = append(uses, u)
		}
		resources[u] = append(resources[u], grant.Resources...)
	}
	policy := Policy{Version: "2012-10-17"}
	for _, u := range uses {
		on := slices.Compact(slices.Sorted(slices.Values(resources[u])))
		if i := slices.IndexFunc(policy.Statement, func(s Statement) bool { return slices.Equal(s.Resource, on) && s.Condition == u.condition }); i >= 0 {
			policy.Statement[i].Action = append(policy.Statement[i].Action, u.action)
		} else {
			policy.Statement = append(policy.Statement, Statement{Effect: "Allow", Action: []string{u.action}, Resource: on, Condition: u.condition})
		}
	}
	return policy
}

// Literal keeps IAM from reading text as a pattern or a variable.
func Literal(text string) string {
	return strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace(text)
}

// Partition returns the part of an ARN that follows "arn:".
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}
