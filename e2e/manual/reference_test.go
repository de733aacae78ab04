package manual

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// wantRows checks that the page's tables have a row for each name, and for no
// other. A row's name is what pattern's group matches at its start.
func wantRows(t *testing.T, name, pattern string, want []string) {
	t.Helper()
	var rows []string
	for _, match := range regexp.MustCompile("(?m)^\\| `"+pattern).FindAllStringSubmatch(doc(t, name).text, -1) {
		rows = append(rows, match[1])
		if !slices.Contains(want, match[1]) {
			t.Errorf("docs/%s has a row for %s, which does not exist", name, match[1])
		}
	}
	for _, wanted := range want {
		if !slices.Contains(rows, wanted) {
			t.Errorf("docs/%s needs a row for %s", name, wanted)
		}
	}
}

func TestEveryCommandIsInTheReference(t *testing.T) {
	wantRows(t, "reference/cli.md", `(tfwhod?(?: [a-z][a-z-]*)+)`, append(commandsUnder(t, "tfwho"), commandsUnder(t, "tfwhod")...))
}

// commandsUnder follows --help down to the commands that have none below them.
func commandsUnder(t *testing.T, words ...string) (commands []string) {
	command := exec.Command(stage.Binary(t, words[0]), slices.Concat(words[1:], []string{"--help"})...)
	command.Env = rig.Env(t)
	_, list, found := strings.Cut(stage.Launch(t, command).Wait().Want(0).Stdout, "Available Commands:\n")
	if !found || words[len(words)-1] == "completion" {
		return []string{strings.Join(words, " ")}
	}
	list, _, _ = strings.Cut(list, "\n\n")
	for line := range strings.Lines(list) {
		if name := strings.Fields(line)[0]; name != "help" {
			commands = append(commands, commandsUnder(t, slices.Concat(words, []string{name})...)...)
		}
	}
	return commands
}

// The package is internal to server, so its types are read from its source.
func TestEveryConfigurationKeyIsInTheReference(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(rig.Root(), "server", "internal", "config", "*.go"))
	rig.Must(t, err)
	structs := map[string]*ast.StructType{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		rig.Must(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				structs[spec.Name.Name], _ = spec.Type.(*ast.StructType)
			}
		}
	}
	wantRows(t, "reference/configuration.md", "([a-z][a-z_.]*)`", keysOf(structs, "File", ""))
}

func keysOf(structs map[string]*ast.StructType, name, prefix string) (keys []string) {
	for _, field := range structs[name].Fields.List {
		if field.Tag == nil {
			continue
		}
		key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("yaml"), ",")
		if key == "-" {
			continue
		}
		if inner := strings.TrimLeft(types.ExprString(field.Type), "[]*"); structs[inner] != nil {
			keys = append(keys, keysOf(structs, inner, prefix+key+".")...)
		} else {
			keys = append(keys, prefix+key)
		}
	}
	return keys
}

func TestEveryCallWithARouteIsInTheReference(t *testing.T) {
	var openAPI struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	rig.Must(t, json.Unmarshal([]byte(pb.OpenAPI()), &openAPI))
	var calls []string
	for _, methods := range openAPI.Paths {
		for _, method := range methods {
			calls = append(calls, strings.Replace(method.OperationID, "_", "/", 1))
		}
	}
	wantRows(t, "reference/api.md", `(\w+Service/\w+)`, calls)
}

func TestEveryErrorReasonIsInTheReference(t *testing.T) {
	var reasons []string
	for name, number := range pb.ErrorReason_value {
		if number != 0 {
			reasons = append(reasons, strings.TrimPrefix(name, "ERROR_REASON_"))
		}
	}
	wantRows(t, "reference/api.md", "([A-Z_]+)`", reasons)
}
