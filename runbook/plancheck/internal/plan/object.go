package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Leaf is one scalar of an object, or a part of it that is not known yet.
type Leaf struct {
	// Path reads like `tags.Name` or `rule[0].port`.
	Path string
	// Text is the value without quotes.
	Text     string
	IsString bool
	Unknown  bool
	// Sensitive values have no Text in a printed plan.
	Sensitive bool
}

// Attribute returns the top-level attribute that a path starts with.
func Attribute(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}

// Within reports whether path is outer or lies inside it.
func Within(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Comparable reports whether the value is there to be compared.
func (l Leaf) Comparable() bool { return !l.Unknown && l.Text != "" }

// IsZero reports whether the value is one that providers store for "not set".
func (l Leaf) IsZero() bool { return !l.IsString && (l.Text == "0" || l.Text == "false") }

// Object is a resource's leaves in order of path. Nulls, empty strings and
// empty collections are left out, because providers swap them freely.
type Object []Leaf

// Sorted puts the leaves in order and returns the object.
func (o Object) Sorted() Object {
	slices.SortFunc(o, func(a, b Leaf) int { return strings.Compare(a.Path, b.Path) })
	return o
}

func (o Object) search(path string) (int, bool) {
	return slices.BinarySearchFunc(o, path, func(l Leaf, path string) int { return strings.Compare(l.Path, path) })
}

// At returns the leaf at path, or a zero Leaf.
func (o Object) At(path string) Leaf {
	if i, found := o.search(path); found {
		return o[i]
	}
	return Leaf{}
}

// Has reports whether the object has the leaf's value. A zero equals "not set".
func (o Object) Has(leaf Leaf) bool {
	own := o.At(leaf.Path)
	return own.Text == leaf.Text || own.Path == "" && leaf.IsZero()
}

// Under returns the leaves at and inside path.
func (o Object) Under(path string) Object {
	var leaves Object
	for i, _ := o.search(path); i < len(o) && strings.HasPrefix(o[i].Path, path); i++ {
		if Within(o[i].Path, path) {
			leaves = append(leaves, o[i])
		}
	}
	return leaves
}

// Opaque reports whether the value at path, or one around it, cannot be seen.
func (o Object) Opaque(path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if leaf := o.At(path[:end]); leaf.Path != "" {
			return !leaf.Comparable()
		}
	}
	return false
}

// HasUnknown reports whether any leaf is known only after apply.
func (o Object) HasUnknown() bool {
	return slices.ContainsFunc(o, func(l Leaf) bool { return l.Unknown })
}

// Differences returns the paths at which two objects are known to differ.
func Differences(before, after Object) []string {
	var paths []string
	for _, leaf := range after {
		if leaf.Comparable() && !before.Has(leaf) && !before.Opaque(leaf.Path) {
			paths = append(paths, leaf.Path)
		}
	}
	for _, old := range before {
		if old.Comparable() && !old.IsZero() && after.At(old.Path).Path == "" && !after.Opaque(old.Path) {
			paths = append(paths, old.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Decode returns a JSON value with its numbers as written, or nil if it is not JSON.
func Decode(encoded []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

// Flatten turns a decoded JSON value, and the two trees of booleans that mark
// its unknown and sensitive parts, into an Object.
func Flatten(value, unknown, sensitive any) Object {
	var object Object
	object.add("", value, unknown, sensitive)
	return object.Sorted()
}

func (o *Object) add(path string, value, unknown, sensitive any) {
	if unknown == true {
		*o = append(*o, Leaf{Path: path, Unknown: true, Sensitive: sensitive == true})
		return
	}
	leaf := Leaf{Path: path, Sensitive: sensitive == true}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			o.add(Join(path, key), inner, field(unknown, key), field(sensitive, key))
		}
		// An unknown attribute is missing from the value.
		marks, _ := unknown.(map[string]any)
		for key, mark := range marks {
			if _, listed := value[key]; !listed {
				o.add(Join(path, key), nil, mark, field(sensitive, key))
			}
		}
	case []any:
		for i, inner := range value {
			o.add(Index(path, i), inner, element(unknown, i), element(sensitive, i))
		}
	case string:
		leaf.Text, leaf.IsString = value, true
	case json.Number:
		leaf.Text = value.String()
	case float64:
		leaf.Text = strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		leaf.Text = strconv.FormatBool(value)
	}
	if leaf.Text != "" {
		*o = append(*o, leaf)
	}
}

// Join returns the path of an attribute or map key inside path.
func Join(path, key string) string {
	switch {
	case key == "" || strings.ContainsAny(key, `.[]" `):
		return path + "[" + strconv.Quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

// Index returns the path of an element inside path.
func Index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// field and element descend into marks, where true covers all that is inside.
func field(marks any, key string) any {
	if inner, nested := marks.(map[string]any); nested {
		return inner[key]
	}
	return marks == true
}

func element(marks any, i int) any {
	if inner, nested := marks.([]any); nested && i < len(inner) {
		return inner[i]
	}
	return marks == true
}
