package ownership

import (
	"maps"
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// walk visits what can be owned below v, parents first, and descends where visit returns true.
// A leaf is an atomic or empty value, or the items that share one key.
func walk(s *schema.Schema, path fieldpath.Path, v any, visit func(path fieldpath.Path, v any, leaf bool) bool) {
	if s.Atomic(v) {
		return
	}
	child := func(s *schema.Schema, e fieldpath.Element, v any, leaf bool) {
		leaf = leaf || s.Atomic(v) || len(object.Get[[]any](v))+len(object.Get[object.Object](v)) == 0
		if visit(path.Child(e), v, leaf) && !leaf {
			walk(s, path.Child(e), v, visit)
		}
	}
	fields := object.Get[object.Object](v)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		child(s.Field(name), fieldpath.Field(name), fields[name], false)
	}
	items := object.Get[[]any](v)
	count := keyCounts(s, items)
	for _, item := range items {
		if e, ok := s.Identify(item); ok {
			child(s.Item(), e, item, count[fieldpath.Label(e)] > 1)
		}
	}
}

// Lookup returns the value at a path, taking a key field that an item leaves out for its default.
// Path.Get, which has no schema, would take a file's port with no protocol for the UDP one too.
func Lookup(s *schema.Schema, root any, path fieldpath.Path) (any, bool) {
	for _, e := range path {
		step := fieldpath.Path{e}
		named := func(item any) bool {
			key, _ := s.Identify(item)
			return key.Equals(e)
		}
		child, ok := step.Get(root)
		if ok && e.Key != nil && !s.Atomic(root) && !named(child) {
			child, ok = nil, false
			if i := slices.IndexFunc(object.Get[[]any](root), named); i >= 0 {
				child, ok = object.Get[[]any](root)[i], true
			}
		}
		if !ok {
			return nil, false
		}
		root, s = child, s.At(step)
	}
	return root, true
}

func keyCounts(s *schema.Schema, items []any) map[string]int {
	count := map[string]int{}
	for _, item := range items {
		if e, ok := s.Identify(item); ok {
			count[fieldpath.Label(e)]++
		}
	}
	return count
}

var identity = []fieldpath.Path{fieldpath.Of("apiVersion"), fieldpath.Of("kind"), fieldpath.Of("metadata", "name"), fieldpath.Of("metadata", "namespace")}

// isIdentity reports whether the path is one of those that name the object, which nobody owns.
func isIdentity(path fieldpath.Path) bool { return path.WithinAny(identity) }

// IsKeyField reports whether the path ends in one of the fields that name a list item.
func IsKeyField(path fieldpath.Path) bool {
	if len(path) < 2 || path[len(path)-2].Key == nil || path[len(path)-1].FieldName == nil {
		return false
	}
	for _, key := range *path[len(path)-2].Key {
		if key.Name == *path[len(path)-1].FieldName {
			return true
		}
	}
	return false
}

// Unowned returns the largest parts of an object's content that no writer owns anything of.
// Of metadata it looks at labels and annotations only: finalizers and owner references are never defaults.
func (o Owners) Unowned(s *schema.Schema, content object.Object) []fieldpath.Path {
	var unowned []fieldpath.Path
	walk(s, nil, content, func(path fieldpath.Path, _ any, _ bool) bool {
		switch {
		case isIdentity(path) || IsKeyField(path):
			return false
		case *path[0].FieldName == "metadata" && len(path) <= 2:
			return len(path) == 1 || *path[1].FieldName == "labels" || *path[1].FieldName == "annotations"
		case slices.ContainsFunc(o, func(e Entry) bool { return touches(e.Fields, path) }):
			return true
		}
		unowned = append(unowned, path)
		return false
	})
	return unowned
}

// Leaves returns the paths of the smallest values that can be owned, at or below a path of root.
func Leaves(s *schema.Schema, root object.Object, path fieldpath.Path) []fieldpath.Path {
	var leaves []fieldpath.Path
	v, ok := path.Get(root)
	walk(s.At(path), path, v, func(path fieldpath.Path, _ any, leaf bool) bool {
		if leaf && !isIdentity(path) {
			leaves = append(leaves, path)
		}
		return true
	})
	if ok && len(leaves) == 0 && len(path) > 0 {
		return []fieldpath.Path{path}
	}
	return leaves
}

// repeatedLists returns the keyed lists and sets in which a key stands twice.
func repeatedLists(s *schema.Schema, content object.Object) []fieldpath.Path {
	var lists []fieldpath.Path
	walk(s, nil, content, func(path fieldpath.Path, v any, leaf bool) bool {
		if items, ok := v.([]any); ok && !leaf && len(keyCounts(s.At(path), items)) < len(items) {
			lists = append(lists, path)
			return false
		}
		return true
	})
	return lists
}

// RepeatsKeys reports whether a keyed list or a set has a key twice, which server-side apply refuses.
func RepeatsKeys(s *schema.Schema, content object.Object) bool {
	return len(repeatedLists(s, content)) > 0
}

// WithoutBlankKeys returns the file without the key fields that it leaves empty and a built-in kind defaults.
// Apply would take a port whose protocol is "" for another than the stored TCP one, and add it again each time.
func (a Applier) WithoutBlankKeys(file object.Object) object.Object {
	if a.Kind.Custom {
		return file
	}
	for _, path := range blankKeys(a.Kind.Root, file) {
		file = path.Without(file)
	}
	return file
}

// blankKeys builds paths only for what it finds, as every create and update passes here.
func blankKeys(s *schema.Schema, v any) (found []fieldpath.Path) {
	if s == nil || s.Atomic(v) {
		return nil
	}
	for name, child := range object.Get[object.Object](v) {
		for _, path := range blankKeys(s.Field(name), child) {
			found = append(found, slices.Insert(path, 0, fieldpath.Field(name)))
		}
	}
	for i, item := range object.Get[[]any](v) {
		for _, path := range blankKeys(s.Item(), item) {
			found = append(found, slices.Insert(path, 0, fieldpath.Index(i)))
		}
		for _, key := range s.Keys {
			if field := s.Item().Field(key); object.Get[any](item, key) == "" && field != nil && !object.IsZero(field.Default) {
				found = append(found, fieldpath.Path{fieldpath.Index(i), fieldpath.Field(key)})
			}
		}
	}
	return found
}
