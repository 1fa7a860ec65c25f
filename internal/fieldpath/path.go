// Package fieldpath names places in an object, in the plan's notation:
//
//	spec.containers[name=app].ports[containerPort=53,protocol=UDP]
//	metadata.labels["app.kubernetes.io/name"]
//	metadata.finalizers[="example.com/hold"]
//	spec.containers[name=app].args[0]
//
// Paths are made of structured-merge-diff's elements, so they can be looked up in ownership sets.
package fieldpath

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Element is one step: a field, a list item by key, by value or by index.
// The zero Element is the wildcard [*], which only Expand resolves.
type Element = smd.PathElement

// Path leads from an object's root to one of its values.
type Path []Element

// Field returns the element for a map key.
func Field(name string) Element { return Element{FieldName: &name} }

// Index returns the element for a list position.
func Index(i int) Element { return Element{Index: &i} }

// Value returns the element for a member of a set.
func Value(v any) Element {
	member := value.NewValueInterface(v)
	return Element{Value: &member}
}

// Key returns the element for the list item that has these fields.
func Key(fields map[string]any) Element {
	list := make(value.FieldList, 0, len(fields))
	for name, v := range fields {
		list = append(list, value.Field{Name: name, Value: value.NewValueInterface(v)})
	}
	list.Sort()
	return Element{Key: &list}
}

// Of returns the path through the named fields.
func Of(fields ...string) Path {
	path := make(Path, len(fields))
	for i, name := range fields {
		path[i] = Field(name)
	}
	return path
}

// Child returns p extended by e. It never shares spare capacity with p.
func (p Path) Child(e Element) Path { return append(slices.Clip(p), e) }

// Field returns p extended by a map key.
func (p Path) Field(name string) Path { return p.Child(Field(name)) }

// Parent returns p without its last element. The root is its own parent.
func (p Path) Parent() Path { return p[:max(len(p)-1, 0)] }

// Equal reports whether p and q are the same path.
func (p Path) Equal(q Path) bool { return len(p) == len(q) && p.Within(q) }

// Within reports whether p is ancestor or lies below it.
func (p Path) Within(ancestor Path) bool {
	return len(p) >= len(ancestor) && slices.EqualFunc(p[:len(ancestor)], ancestor, Element.Equals)
}

// WithinAny reports whether p is, or lies below, one of the ancestors.
func (p Path) WithinAny(ancestors []Path) bool { return slices.ContainsFunc(ancestors, p.Within) }

// Overlaps reports whether one of p and q lies within the other.
func (p Path) Overlaps(q Path) bool { return p.Within(q) || q.Within(p) }

// String returns the plan's notation, which Parse reads back.
func (p Path) String() string {
	var b strings.Builder
	for i, e := range p {
		switch {
		case e.FieldName != nil && isPlain(*e.FieldName, "_-$"):
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(*e.FieldName)
		case e.FieldName != nil:
			b.WriteString("[" + strconv.Quote(*e.FieldName) + "]")
		default:
			b.WriteString("[" + Label(e) + "]")
		}
	}
	return b.String()
}

// Label returns what stands between the brackets of a list item's element.
func Label(e Element) string {
	switch {
	case e.Index != nil:
		return strconv.Itoa(*e.Index)
	case e.Value != nil:
		return "=" + literal((*e.Value).Unstructured())
	case e.Key != nil:
		pairs := make([]string, len(*e.Key))
		for i, f := range *e.Key {
			name := f.Name
			if !isPlain(name, "_-$") {
				name = strconv.Quote(name)
			}
			pairs[i] = name + "=" + literal(f.Value.Unstructured())
		}
		return strings.Join(pairs, ",")
	}
	return "*"
}

// literal writes a string bare unless it would read back as something else.
func literal(v any) string {
	s, isString := v.(string)
	if !isString {
		text, _ := json.Marshal(v) // decoded JSON always encodes
		return string(text)
	}
	if isPlain(s, "_-./:") && !json.Valid([]byte(s)) {
		return s
	}
	return strconv.Quote(s)
}

func isPlain(s, punctuation string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
}
