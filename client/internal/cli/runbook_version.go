package cli

import (
	"fmt"
	"regexp"
	"sync"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// versionLine heads an entry that is opened for editing. A text that is kept
// and sent later thus cannot replace a change that its author has not seen.
func versionLine(entry *pb.Entry) string {
	return fmt.Sprintf("<!-- tfwho: edited from version %s. Without this line, the file replaces any version. -->\n\n", entry.GetEtag())
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^<!-- tfwho: edited from version ([^\s.]+)\.`) })

// editedFrom returns the etag in a text's versionLine, if it has one.
func editedFrom(text string) string {
	if match := versionPattern().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
