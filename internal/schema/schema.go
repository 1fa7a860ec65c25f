// Package schema is what belay needs to know of a kind's OpenAPI v3 schema:
// the type of each field, and how its lists and maps merge.
package schema

import (
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
)

// Type is a JSON type, or one of the two unions that Kubernetes has.
type Type string

// The types.
const (
	Any         Type = "" // no schema decides
	Object      Type = "object"
	Array       Type = "array"
	String      Type = "string"
	Integer     Type = "integer"
	Number      Type = "number"
	Boolean     Type = "boolean"
	IntOrString Type = "int-or-string"
	Quantity    Type = "quantity" // a string or any number, which the server respells
)

// Schema describes one value. It may refer to itself, and is never changed once built.
// Its methods accept nil, which stands for a value that no schema describes.
type Schema struct {
	Type     Type
	Format   string
	Nullable bool
	Default  any

	// Fields are an object's named fields, and Values describes any others.
	Fields map[string]*Schema
	Values *Schema
	// Open is true for an object that stores fields which it does not describe.
	Open bool
	// RetainKeys marks an object whose fields exclude each other.
	RetainKeys bool

	Items *Schema
	// Keys identify the items of a keyed list. Set marks a list of distinct scalars.
	Keys []string
	Set  bool

	atomicMap bool
}

// Is reports whether s describes a value of type t.
func (s *Schema) Is(t Type) bool { return s == nil && t == Any || s != nil && s.Type == t }

// Field returns the schema of an object's field, or nil if none describes it.
func (s *Schema) Field(name string) *Schema {
	if s == nil {
		return nil
	}
	if field, ok := s.Fields[name]; ok {
		return field
	}
	return s.Values
}

// Allows reports whether an object stores a field of this name.
func (s *Schema) Allows(name string) bool {
	return s == nil || s.Type == Any || s.Open || s.Field(name) != nil
}

// Item returns the schema of a list's items.
func (s *Schema) Item() *Schema {
	if s == nil {
		return nil
	}
	return s.Items
}

// At returns the schema of the value at a path.
func (s *Schema) At(path fieldpath.Path) *Schema {
	for _, e := range path {
		if e.FieldName != nil {
			s = s.Field(*e.FieldName)
		} else {
			s = s.Item()
		}
	}
	return s
}

// Atomic reports whether v is owned and replaced as a whole, as every scalar is.
func (s *Schema) Atomic(v any) bool {
	switch v.(type) {
	case map[string]any:
		return s != nil && s.atomicMap
	case []any:
		return s == nil || len(s.Keys) == 0 && !s.Set
	}
	return true
}

// Identify returns the element that names an item of a keyed list or a set.
// A key field that the item leaves out takes its default, as on the server.
func (s *Schema) Identify(item any) (fieldpath.Element, bool) {
	if s == nil {
		return fieldpath.Element{}, false
	}
	if s.Set {
		return fieldpath.Value(item), true
	}
	fields, _ := item.(map[string]any)
	key := make(map[string]any, len(s.Keys))
	for _, name := range s.Keys {
		if v, ok := fields[name]; ok {
			key[name] = v
		} else if field := s.Items.Field(name); field != nil && field.Default != nil {
			key[name] = field.Default
		}
	}
	return fieldpath.Key(key), len(key) > 0
}

// Elements names every item of a list: by the schema's keys, or else by a "name" field
// that all items have. Where that gives no distinct names it returns indexes, and false.
func (s *Schema) Elements(list []any) (elements []fieldpath.Element, named bool) {
	naming := s
	if s.Atomic(list) {
		naming = &byName
	}
	elements = make([]fieldpath.Element, len(list))
	seen := make(map[string]bool, len(list))
	for i, item := range list {
		e, ok := naming.Identify(item)
		label := fieldpath.Label(e)
		if !ok || seen[label] || naming == &byName && strings.ContainsAny(label, "{[") {
			for j := range elements {
				elements[j] = fieldpath.Index(j)
			}
			return elements, false
		}
		elements[i], seen[label] = e, true
	}
	return elements, true
}

var byName = Schema{Type: Array, Keys: []string{"name"}}
