package manual

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// page is one Markdown file.
type page struct {
	text           string
	links, anchors []string
	blocks         []block
}

type block struct{ language, code string }

// GitHub leaves these out of a heading's anchor.
var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func readPage(t *testing.T, path string) page {
	t.Helper()
	source, err := os.ReadFile(path)
	rig.Must(t, err)
	p := page{text: string(source)}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	rig.Must(t, ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func doc(t *testing.T, name string) page { return readPage(t, filepath.Join(rig.Root(), "docs", name)) }

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(rig.Root(), "docs", "*.md"))
	rig.Must(t, err)
	for _, path := range append(paths, filepath.Join(rig.Root(), "README.md")) {
		for _, link := range readPage(t, path).links {
			address, err := url.Parse(link)
			rig.Must(t, err)
			if address.IsAbs() {
				continue
			}
			target := path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(path), address.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, and there is no such file", filepath.Base(path), link)
			} else if address.Fragment != "" && !slices.Contains(readPage(t, target).anchors, address.Fragment) {
				t.Errorf("%s links to %s, and there is no such heading", filepath.Base(path), link)
			}
		}
	}
}
