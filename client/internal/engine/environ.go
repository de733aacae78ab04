package engine

import (
	"os"
	"slices"
	"strings"
)

// stepFiles name the files through which a step of GitHub Actions hands on its
// results. The wrappers of setup-terraform and setup-opentofu write each call's
// stdout and exit code to the first, and the runner keeps the last call's.
var stepFiles = []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}

// outOfSight returns the environment of a command that must leave nothing in the
// user's logs, profiles and traces, or in a CI step's results.
func outOfSight(environ []string) []string {
	environ = without(environ, "TF_LOG", "TF_TEMP_LOG_PATH=", "TF_ACC_LOG_PATH=", "TOFU_CPU_PROFILE=", "OTEL_TRACES_EXPORTER=")
	for _, name := range stepFiles {
		// With no file named, those wrappers would print the results among the command's own.
		environ = append(environ, name+"="+os.DevNull)
	}
	// The program may be a link to tfwho, which must then only hand over.
	return append(environ, "TFWHO_DISABLE=1", "CHECKPOINT_DISABLE=1", "TF_INPUT=0")
}

func without(environ []string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}
