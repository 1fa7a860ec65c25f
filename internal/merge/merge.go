// Package merge joins two sets of changes to one object, by the schema's list keys.
package merge

import (
	"maps"
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// Value is what one version has at a path. Null is a value, and differs from none.
type Value struct {
	V       any
	Present bool
}

func (v Value) equal(other Value) bool {
	return v.Present == other.Present && object.Equal(v.V, other.V)
}

// Conflict is a place that both sides changed, in different ways.
type Conflict struct {
	Path               fieldpath.Path
	Base, Mine, Theirs Value
	// Order marks a list whose items both sides moved. The values are then the items' keys.
	Order bool
}

// Objects returns theirs with the changes that lead from base to mine. It calls keepMine
// for each conflict, in path order, to pick a side. The inputs are not changed.
func Objects(s *schema.Schema, base, mine, theirs object.Object, keepMine func(Conflict) bool) object.Object {
	return merger{keepMine}.fields(s, nil, base, mine, theirs)
}

type merger struct{ keepMine func(Conflict) bool }

func (m merger) value(s *schema.Schema, path fieldpath.Path, base, mine, theirs Value) Value {
	switch {
	case mine.equal(base), mine.equal(theirs):
		return theirs
	case theirs.equal(base):
		return mine
	}
	if merged, ok := m.parts(s, path, base, mine, theirs); ok {
		return merged
	}
	if m.keepMine(Conflict{Path: path, Base: base, Mine: mine, Theirs: theirs}) {
		return mine
	}
	return theirs
}

// parts merges a map or a list entry by entry, and reports false for a value that counts as a whole.
//
// The server drops a collection with its last entry, so a missing collection counts as an empty
// one. A missing struct or list item was deleted, which clashes with any change inside it.
func (m merger) parts(s *schema.Schema, path fieldpath.Path, base, mine, theirs Value) (Value, bool) {
	present := mine.Present && theirs.Present || !base.Present
	if b, mi, th, ok := all[object.Object](s, base, mine, theirs); ok {
		collection := s != nil && s.Values != nil && len(s.Fields) == 0 && path[len(path)-1].FieldName != nil
		if !present && !collection {
			return Value{}, false
		}
		if fields := m.fields(s, path, b, mi, th); present || len(fields) > 0 {
			return Value{fields, true}, true
		}
		return Value{}, true
	}
	if b, mi, th, ok := all[[]any](s, base, mine, theirs); ok {
		items, keyed := m.items(s, path, b, mi, th)
		if present || len(items) > 0 {
			return Value{items, true}, keyed
		}
		return Value{}, keyed
	}
	return Value{}, false
}

// all returns the three values if each is absent or a T that has parts.
func all[T any](s *schema.Schema, base, mine, theirs Value) (b, m, t T, ok bool) {
	ok = true
	as := func(v Value) T {
		typed, is := v.V.(T)
		ok = ok && (!v.Present || is && !s.Atomic(v.V))
		return typed
	}
	b, m, t = as(base), as(mine), as(theirs)
	return b, m, t, ok
}

func (m merger) fields(s *schema.Schema, path fieldpath.Path, base, mine, theirs object.Object) object.Object {
	names := slices.AppendSeq(slices.Collect(maps.Keys(mine)), maps.Keys(theirs))
	slices.Sort(names)
	merged := make(object.Object, len(theirs))
	for _, name := range slices.Compact(names) {
		if v := m.value(s.Field(name), path.Field(name), at(base, name), at(mine, name), at(theirs, name)); v.Present {
			merged[name] = v.V
		}
	}
	return merged
}

func at(entries map[string]any, name string) Value {
	v, ok := entries[name]
	return Value{v, ok}
}
