package plancheck

import (
	"strings"

	"github.com/tfwho/tfwho/internal/redact"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook/plancheck/internal/plan"
)

var quotedKey = plan.Lazy(`\["(?:[^"\\]|\\.)*"\]`)

// maskKeys hides the secrets in the for_each keys of a text's addresses. The
// engine allows no sensitive value as a key, so such a secret is never marked.
func maskKeys(text string) string {
	if !strings.Contains(text, `["`) {
		return text
	}
	return quotedKey().ReplaceAllStringFunc(text, func(key string) string {
		return `["` + redact.Name(key[len(`["`):len(key)-len(`"]`)]) + `"]`
	})
}

func maskEach(texts []string) []string {
	for i, text := range texts {
		texts[i] = maskKeys(text)
	}
	return texts
}

// maskFinding also drops blocks that name a secret key. Masked, they would move
// nothing; whole, they would put the secret in a comment and in the code.
func maskFinding(finding *pb.Finding) {
	finding.Summary, finding.Edit = maskKeys(finding.GetSummary()), maskKeys(finding.GetEdit())
	finding.Evidence, finding.Addresses = maskEach(finding.GetEvidence()), maskEach(finding.GetAddresses())
	if maskKeys(finding.GetHcl()) != finding.GetHcl() {
		finding.Hcl, finding.Edit = "", ""
		finding.Evidence = append(finding.Evidence, "A key holds a secret, so no block is offered. `state mv` moves the object without putting that key in the code.")
	}
}
