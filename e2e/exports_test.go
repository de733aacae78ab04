package e2e

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

const exportsFile = "testdata/exports.txt"

var record = flag.Bool("record", false, "add new exported names to "+exportsFile)

func TestExportedNamesAreKeptForGood(t *testing.T) {
	exported := exportedLines(t)
	text, err := os.ReadFile(exportsFile)
	if !*record {
		rig.Must(t, err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(exported, line) {
			t.Errorf("This was removed or changed, which breaks its callers. Keep it, and add what you need beside it:\n%s", line)
		}
	}
	if *record && !t.Failed() {
		rig.WriteFile(t, exportsFile, strings.Join(exported, "\n")+"\n")
		return
	}
	for _, line := range exported {
		if !slices.Contains(promised, line) {
			t.Errorf("This is new. Unexport it, or promise it for good with: go test ./e2e -run Exported -record\n%s", line)
		}
	}
}

// exportedLines describes every package that another module can import, but for
// proto, which buf guards.
func exportedLines(t *testing.T) []string {
	public := slices.DeleteFunc(goList(t, "./client/...", "./notify/...", "./runbook/...", "./server/...", "./store/..."),
		func(path string) bool { return strings.Contains(path, "/internal") })
	compiled := map[string]string{}
	for _, line := range goList(t, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...) {
		path, file, _ := strings.Cut(line, " ")
		compiled[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var lines []string
	for _, path := range public {
		pkg, err := loader.Import(path)
		rig.Must(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				lines = append(lines, describe(strings.TrimPrefix(path, module)+"."+name, pkg.Scope().Lookup(name))...)
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// describe gives a line to each part that can be added without harm. An interface
// has one line, since a new method breaks whatever implements it.
func describe(name string, object types.Object) (lines []string) {
	switch object := object.(type) {
	case *types.Const:
		// A limit may rise, but a value of an enumeration may have been stored.
		if _, enumerated := object.Type().(*types.Named); enumerated {
			return []string{name + " const " + spell(object.Type()) + " = " + object.Val().ExactString()}
		}
		return []string{name + " const " + spell(object.Type())}
	case *types.Var:
		return []string{name + " var " + spell(object.Type())}
	case *types.Func:
		return []string{name + " " + spell(object.Type())}
	}
	head := name + " type"
	if generic, ok := object.Type().(interface{ TypeParams() *types.TypeParamList }); ok {
		head += spellTypeParams(generic.TypeParams())
	}
	if fields, isStruct := object.Type().Underlying().(*types.Struct); isStruct {
		lines = append(lines, head+" struct")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	} else {
		lines = append(lines, head+" "+spell(object.Type().Underlying()))
	}
	onValues := types.NewMethodSet(object.Type())
	for selected := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		method, receiver := selected.Obj(), "pointer"
		if onValues.Lookup(method.Pkg(), method.Name()) != nil {
			receiver = "value"
		}
		if method.Exported() {
			lines = append(lines, name+"."+method.Name()+" "+receiver+" "+spell(method.Type()))
		}
	}
	return lines
}

// spell leaves out the names of parameters, on which no caller depends.
func spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		params := spellTuple(t.Params())
		if t.Variadic() {
			params[len(params)-1] = "..." + strings.TrimPrefix(params[len(params)-1], "[]")
		}
		return fmt.Sprintf("func%s(%s) (%s)", spellTypeParams(t.TypeParams()), strings.Join(params, ", "), strings.Join(spellTuple(t.Results()), ", "))
	case *types.Interface:
		if !t.IsMethodSet() {
			break
		}
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+strings.TrimPrefix(spell(method.Type()), "func"))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(t, func(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module) })
}

func spellTuple(tuple *types.Tuple) (spelled []string) {
	for variable := range tuple.Variables() {
		spelled = append(spelled, spell(variable.Type()))
	}
	return spelled
}

func spellTypeParams(params *types.TypeParamList) (spelled string) {
	for param := range params.TypeParams() {
		spelled += "[" + param.String() + " " + spell(param.Constraint()) + "]"
	}
	return spelled
}
