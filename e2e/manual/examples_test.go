package manual

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// Each sh or go block must print what the block after it shows.
func TestTheAPIExamplesPrintWhatThePageShows(t *testing.T) {
	rig.Program(t, "curl")
	rig.Program(t, "grpcurl")
	s := stage.Start(t, stage.Options{S3: rig.MemoryS3(t)})
	state := stage.State("prod/network.tfstate")
	s.S3.Put(t, "prod/network.tfstate", []byte("{}"))
	s.Person("raj", "approver").Run("hold", state, "--reason", "migration", "--yes").Want(0)
	ana := s.Person("ana", "member").With("LOCK=" + s.Admin.Lock(state).GetName())

	ran, blocks := map[string]bool{}, doc(t, "reference/api.md").blocks
	for i, example := range blocks {
		var command *exec.Cmd
		switch example.language {
		case "sh":
			command = ana.Bare("sh", "-ec", example.code)
		case "go":
			command = ana.Bare(compile(t, example.code))
		default:
			continue
		}
		if i+1 == len(blocks) || blocks[i+1].language != "text" {
			t.Fatalf("a text block should show what this prints:\n%s", example.code)
		}
		printed, shown := stage.Launch(t, command).Wait().Want(0).Stdout, blocks[i+1].code
		if !fits(printed, shown) {
			t.Errorf("%s\nprinted:\n%s\nand the page shows:\n%s", example.code, printed, shown)
		}
		ran[strings.Fields(example.code)[0]] = true
	}
	if !ran["curl"] || !ran["grpcurl"] || !ran["package"] {
		t.Errorf("the page should have curl, grpcurl and Go examples; they start with %v", ran)
	}
}

func TestTheConfigurationExampleIsValid(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tfwho.yaml")
	rig.WriteFile(t, path, doc(t, "reference/configuration.md").blocks[0].code)
	command := exec.Command(stage.Binary(t, "tfwhod"), "config", "check", path)
	command.Env = rig.Env(t)
	stage.Launch(t, command).Wait().Want(0, "is valid")
}

// fits ignores white space, and takes … for any text.
func fits(printed, shown string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(shown)), "…", ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(squeeze(printed))
}

func compile(t *testing.T, code string) string {
	program := filepath.Join(t.TempDir(), "example")
	rig.WriteFile(t, program+".go", code)
	command := exec.Command("go", "build", "-o", program, program+".go")
	command.Dir = rig.Root()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("building the Go example: %v\n%s", err, output)
	}
	return program
}
