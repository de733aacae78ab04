package tfcommand

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// codeSuffixes end the names of the files that an engine reads from a module,
// or that choose the engine's version.
var codeSuffixes = []string{
	".tf", ".tf.json", ".tofu", ".tofu.json", ".tftpl", "terraform.tfvars", "terraform.tfvars.json", ".auto.tfvars", ".auto.tfvars.json",
	".terraform.lock.hcl", ".terraform-version", ".opentofu-version", ".tool-versions",
}

// BackendSettings returns all that init stored of the backend, secrets included,
// in a form that is good only for comparing.
func (c Command) BackendSettings() []byte {
	var file struct {
		Backend struct {
			Type   string
			Config map[string]any
		}
	}
	content, _ := readSettings(c.backendFile())
	// State reports a file that cannot be read.
	_ = json.Unmarshal(content, &file)
	settings, _ := json.Marshal(file)
	return settings
}

// GivenFile returns the saved plan or the state that the command would write
// to the backend, if any.
func (c Command) GivenFile() string {
	if c.Name == "state push" && len(c.Operands) > 0 {
		return c.path(c.Operands[len(c.Operands)-1])
	}
	return c.PlanFile()
}

// CodeFiles returns the files of the root module and of each installed module,
// and the variable files. It cannot know what else the code reads.
func (c Command) CodeFiles() []string {
	var installed struct{ Modules []struct{ Dir string } }
	content, _ := readSettings(filepath.Join(c.dataDir(), "modules", "modules.json"))
	// The engine refuses to run on a list that cannot be read.
	_ = json.Unmarshal(content, &installed)
	dirs := []string{c.Dir}
	for _, module := range installed.Modules {
		dirs = append(dirs, c.path(module.Dir))
	}
	slices.Sort(dirs)

	var files []string
	for _, dir := range slices.Compact(dirs) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if slices.ContainsFunc(codeSuffixes, func(suffix string) bool { return strings.HasSuffix(entry.Name(), suffix) }) {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	for _, name := range c.listFiles {
		files = append(files, c.path(name))
	}
	return files
}
