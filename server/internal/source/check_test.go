package source

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/server/internal/config"
)

func TestARefusedKeyIsNotBlamedOnTheTable(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	// DynamoDB answers so when it cannot decrypt a table's key for the caller.
	table := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"__type":"com.amazon.coral.service#AccessDeniedException",
			"Message":"KMS key access denied error: com.amazonaws.services.kms.model.AWSKMSException"}`, http.StatusBadRequest)
	}))
	defer table.Close()
	var report strings.Builder
	err := reopen(t, Set{}, config.Source{URL: "dynamodb://locks", Endpoint: table.URL}).Check(t.Context(), &report)
	if got := report.String(); err == nil || !strings.Contains(got, "MISSING kms:Decrypt") || strings.Contains(got, "MISSING dynamodb:") {
		t.Errorf("got %v and\n%s", err, got)
	}
}
