package manual

import (
	"io/fs"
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

// pagePaths returns README.md and every page under docs, from the repository's root.
func pagePaths(t *testing.T) []string {
	paths := []string{"README.md"}
	rig.Must(t, fs.WalkDir(os.DirFS(rig.Root()), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// wantTarget checks that link, which stands in from, names a file and a heading
// that exist. Its path is relative to the folder dir.
func wantTarget(t *testing.T, from, dir, link string) {
	t.Helper()
	address, err := url.Parse(link)
	rig.Must(t, err)
	if address.IsAbs() {
		return
	}
	target := filepath.Join(rig.Root(), from)
	if address.Path != "" {
		target = filepath.Join(rig.Root(), dir, address.Path)
	}
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s links to %s, and there is no such file", from, link)
	} else if address.Fragment != "" && !slices.Contains(readPage(t, target).anchors, address.Fragment) {
		t.Errorf("%s links to %s, and there is no such heading", from, link)
	}
}

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	for _, path := range append(pagePaths(t), "CHANGELOG.md") {
		for _, link := range readPage(t, filepath.Join(rig.Root(), path)).links {
			wantTarget(t, path, filepath.Dir(path), link)
		}
	}
}

// Errors, comments and deployment files send their readers to pages by path.
func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	mention, found := regexp.MustCompile(`\bdocs/[a-z/-]+\.md(#[a-z-]+)?`), 0
	files := os.DirFS(rig.Root())
	for _, folder := range []string{"client", "cmd", "deploy", "e2e", "internal", "notify", "proto", "runbook", "server", "store"} {
		rig.Must(t, fs.WalkDir(files, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			source, err := fs.ReadFile(files, path)
			for _, link := range mention.FindAllString(string(source), -1) {
				wantTarget(t, path, ".", link)
				found++
			}
			return err
		}))
	}
	if found == 0 {
		t.Error("no file names a page, so the pattern must be wrong")
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	links := doc(t, "README.md").links
	for _, path := range pagePaths(t) {
		if name := strings.TrimPrefix(path, "docs/"); name != "README.md" && !slices.Contains(links, name) {
			t.Errorf("docs/README.md needs a link to %s", name)
		}
	}
}

// Words are counted as wc -w counts them.
func TestTheManualStaysShort(t *testing.T) {
	const limit = 25_000
	words := 0
	for _, path := range pagePaths(t) {
		words += len(strings.Fields(readPage(t, filepath.Join(rig.Root(), path)).text))
	}
	if words > limit {
		t.Errorf("the manual has %d words, and may have %d; give each fact one home, and leave out what --help says", words, limit)
	}
}
