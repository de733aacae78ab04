package planwatch

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func FuzzAPlanPassesThroughHoweverItIsCut(f *testing.F) {
	f.Add(printedPlan+"\x1b[0m\x1b[1m\n"+approvalPrompt+"?\x1b[0m\n", uint8(0))
	f.Add(printedPlan+"\x1b[1m"+approvalPrompt+"?\n", uint8(2))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		const finding = "<finding>"
		for mode, prepare := range map[string]func(*transcript, func()){
			"after the summary": func(tr *transcript, check func()) { tr.afterSummary = check },
			"before the prompt": func(tr *transcript, check func()) { tr.beforePrompt = check },
		} {
			relay := func(size int) string {
				var out bytes.Buffer
				tr := &transcript{out: &out}
				prepare(tr, func() { out.WriteString(finding) })
				for chunk := range slices.Chunk([]byte(output), size) {
					tr.write(chunk)
				}
				tr.close()
				return out.String()
			}
			whole, pieces := relay(len(output)+1), relay(int(size)+1)
			if whole != pieces {
				t.Errorf("%s: whole gives %q, pieces give %q", mode, whole, pieces)
			}
			if !strings.Contains(output, finding) && strings.Replace(whole, finding, "", 1) != output {
				t.Errorf("%s: the output became %q", mode, whole)
			}
		}
	})
}
