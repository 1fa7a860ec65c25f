package fieldpath

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Get returns the value at p in decoded JSON.
func (p Path) Get(root any) (any, bool) {
	for _, e := range p {
		var ok bool
		if root, ok = step(root, e); !ok {
			return nil, false
		}
	}
	return root, true
}

// In reports whether root has a value at p.
func (p Path) In(root any) bool {
	_, ok := p.Get(root)
	return ok
}

func step(v any, e Element) (any, bool) {
	if e.FieldName != nil {
		m, _ := v.(map[string]any)
		child, ok := m[*e.FieldName]
		return child, ok
	}
	list, _ := v.([]any)
	if i := Find(list, e); i >= 0 {
		return list[i], true
	}
	return nil, false
}

// Find returns the position of the item that e names, or -1.
//
// An item that leaves out some of its key fields, as a file leaves out a port's
// protocol, is found if no item has them all.
func Find(list []any, e Element) int {
	switch {
	case e.Index != nil && *e.Index < len(list):
		return *e.Index
	case e.Value != nil:
		return slices.IndexFunc(list, func(item any) bool { return value.Equals(value.NewValueInterface(item), *e.Value) })
	case e.Key != nil:
		if i := slices.IndexFunc(list, func(item any) bool { return keysMet(item, e) == len(*e.Key) }); i >= 0 {
			return i
		}
		return slices.IndexFunc(list, func(item any) bool { return keysMet(item, e) > 0 })
	}
	return -1
}

// keysMet counts the key fields that the item has, or returns 0 if one differs.
func keysMet(item any, e Element) int {
	fields, _ := item.(map[string]any)
	met := 0
	for _, key := range *e.Key {
		if v, ok := fields[key.Name]; ok {
			if !value.Equals(value.NewValueInterface(v), key.Value) {
				return 0
			}
			met++
		}
	}
	return met
}

// With returns root with v at p, adding maps and list items on the way as needed.
// It copies what lies on the path and shares the rest, so root is not changed.
func (p Path) With(root map[string]any, v any) map[string]any {
	result, _ := with(root, p, v).(map[string]any)
	return result
}

func with(root any, p Path, v any) any {
	if len(p) == 0 {
		return v
	}
	e := p[0]
	if e.FieldName != nil {
		old, _ := root.(map[string]any)
		m := make(map[string]any, len(old)+1)
		maps.Copy(m, old)
		m[*e.FieldName] = with(old[*e.FieldName], p[1:], v)
		return m
	}
	old, _ := root.([]any)
	list := slices.Clone(old)
	if i := Find(list, e); i >= 0 {
		list[i] = with(list[i], p[1:], v)
		return list
	}
	item := map[string]any{}
	if e.Key != nil {
		for _, key := range *e.Key {
			item[key.Name] = key.Value.Unstructured()
		}
	}
	return append(list, with(item, p[1:], v))
}

// Without returns root with nothing at p. Like With, it does not change root.
func (p Path) Without(root map[string]any) map[string]any {
	if len(p) == 0 || !p.In(root) {
		return root
	}
	parent, _ := p.Parent().Get(root)
	last := p[len(p)-1]
	if list, ok := parent.([]any); ok {
		i := Find(list, last)
		return p.Parent().With(root, slices.Delete(slices.Clone(list), i, i+1))
	}
	m, _ := parent.(map[string]any)
	m = maps.Clone(m)
	delete(m, *last.FieldName)
	return p.Parent().With(root, m)
}

// Expand returns the paths in root that p stands for, with an index in place of each wildcard.
func (p Path) Expand(root any) []Path {
	at := slices.Index(p, Element{})
	if at < 0 {
		if p.In(root) {
			return []Path{p}
		}
		return nil
	}
	v, _ := p[:at].Get(root)
	list, _ := v.([]any)
	var paths []Path
	for i := range list {
		paths = append(paths, slices.Concat(p[:at], Path{Index(i)}, p[at+1:]).Expand(root)...)
	}
	return paths
}
