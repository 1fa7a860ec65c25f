package ownership

import (
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// Vestiges returns the empty keyed lists in content that an earlier file must have left behind.
//
// A custom resource stores such a list, but an apply records no owner for it, so none removes it.
// Where the live object has another applier the list may be that one's, and there are no vestiges.
func (a Applier) Vestiges(live, content, file object.Object) []fieldpath.Path {
	if !a.Kind.Custom {
		return nil
	}
	var found []fieldpath.Path
	for name, v := range content {
		if name != "metadata" && name != "status" {
			found = append(found, tracelessIn(a.Kind.Root.Field(name), fieldpath.Field(name), v, file[name])...)
		}
	}
	if len(found) == 0 {
		return nil
	}
	others := Of(live).Others(a.Manager)
	if len(object.ManagedFields(live)) == 0 || slices.ContainsFunc(others, func(e Entry) bool { return e.Operation == Apply && e.Subresource == "" }) {
		return nil
	}
	slices.SortFunc(found, func(p, q fieldpath.Path) int { return strings.Compare(p.String(), q.String()) })
	return slices.DeleteFunc(found, func(path fieldpath.Path) bool { return len(others.At(a.Kind.Root, content, path)) > 0 })
}

// tracelessIn returns the paths, starting with e, of the traceless values that stored has and written lacks.
func tracelessIn(s *schema.Schema, e fieldpath.Element, stored, written any) []fieldpath.Path {
	if s == nil || s.Atomic(stored) {
		return nil
	}
	if written == nil {
		if s.Default == nil && traceless(s, stored) {
			return []fieldpath.Path{{e}}
		}
		return nil
	}
	var found []fieldpath.Path
	for name, v := range object.Get[object.Object](stored) {
		if field := s.Field(name); !field.Atomic(v) {
			found = append(found, tracelessIn(field, fieldpath.Field(name), v, object.Get[any](written, name))...)
		}
	}
	for _, item := range object.Get[[]any](written) {
		key, _ := s.Identify(item)
		if v, ok := (fieldpath.Path{key}).Get(stored); ok {
			found = append(found, tracelessIn(s.Item(), key, v, item)...)
		}
	}
	for i, path := range found {
		found[i] = slices.Insert(path, 0, e)
	}
	return found
}

// traceless reports whether applying v records no owner: it is an empty keyed list, or a struct of nothing else.
func traceless(s *schema.Schema, v any) bool {
	if s.Atomic(v) {
		return false
	}
	fields, isMap := v.(object.Object)
	for name, child := range fields {
		if s == nil || !traceless(s.Fields[name], child) {
			return false
		}
	}
	return len(fields) > 0 || !isMap && len(object.Get[[]any](v)) == 0
}
