package ownership

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// Settled reports whether applying file to the live object would change neither content nor
// ownership: the applier owns exactly the file's fields, and they hold the file's values.
//
// It is the hot path of a plan, so it reads managedFields as they were decoded and builds no sets.
// False only means that a dry run must decide.
func (a Applier) Settled(live, file object.Object, adopted []string) bool {
	var owned object.Object
	for _, raw := range object.ManagedFields(live) {
		manager := object.Get[string](raw, "manager")
		switch {
		case object.Get[string](raw, "subresource") != "":
		case manager == a.Manager && object.Get[string](raw, "operation") == Apply && object.Get[string](raw, "apiVersion") == a.APIVersion:
			owned = object.Get[object.Object](raw, "fieldsV1")
		case manager == a.Manager || slices.Contains(adopted, manager):
			return false
		}
	}
	if object.Annotation(live, object.LastApplied) != "" {
		if _, inherits := a.clientSideRecord(live, Of(live)); inherits {
			return false
		}
	}
	bare := object.Content(file, false)
	delete(bare, "apiVersion")
	delete(bare, "kind")
	metadata := object.Get[object.Object](bare, "metadata")
	delete(metadata, "name")
	delete(metadata, "namespace")
	if len(metadata) == 0 {
		delete(bare, "metadata")
	}
	return settledMap(a.Kind.Root, live, bare, owned, !a.Kind.Custom) && len(a.Vestiges(live, live, file)) == 0
}

// omits is true where the server leaves out zero values, as it does for built-in kinds.
func settled(s *schema.Schema, live, file any, owned object.Object, omits bool) bool {
	if s.Atomic(file) {
		omitted := omits && live == nil && object.IsZero(file) && len(object.Get[object.Object](file)) == 0
		return members(owned) == 0 && (omitted || Same(s, live, file))
	}
	if live == nil && !omits {
		return false
	}
	if fields, ok := file.(object.Object); ok {
		stored, isMap := live.(object.Object)
		return (isMap || live == nil) && settledMap(s, stored, fields, owned, omits)
	}
	items, stored := object.Get[[]any](file), object.Get[[]any](live)
	previous := -1
	for _, item := range items {
		e, _ := s.Identify(item)
		held, ok := owned[entryName(e)].(object.Object)
		at := fieldpath.Find(stored, e)
		if !ok || at <= previous || fieldpath.Find(stored[at+1:], e) >= 0 || !settled(s.Item(), stored[at], item, held, omits) {
			return false
		}
		previous = at
	}
	return members(owned) == len(items)
}

func settledMap(s *schema.Schema, live, file, owned object.Object, omits bool) bool {
	found := 0
	for name, v := range file {
		held, ok := owned["f:"+name].(object.Object)
		stored, present := live[name]
		if ok {
			found++
		} else if list, isList := v.([]any); !isList || len(list) > 0 || s.Field(name).Atomic(v) {
			return false // only an empty keyed list leaves no trace in managedFields
		}
		// Zero values are left out of structs, but not out of maps.
		if !present && (!omits || s == nil || s.Fields[name] == nil) || !settled(s.Field(name), stored, v, held, omits) {
			return false
		}
	}
	return members(owned) == found
}

func members(owned object.Object) int {
	if _, self := owned["."]; self {
		return len(owned) - 1
	}
	return len(owned)
}

// entryName spells a list item as managedFields do.
func entryName(e fieldpath.Element) string {
	if e.Value != nil {
		return "v:" + object.JSON((*e.Value).Unstructured())
	}
	name := "k:{"
	for i, key := range *e.Key {
		if i > 0 {
			name += ","
		}
		name += `"` + key.Name + `":` + object.JSON(key.Value.Unstructured())
	}
	return name + "}"
}

// Same reports whether two values are equal, or are two spellings of one quantity.
func Same(s *schema.Schema, a, b any) bool {
	if object.Equal(a, b) {
		return true
	}
	var x, y resource.Quantity
	return s.Is(schema.Quantity) && a != nil && b != nil &&
		x.UnmarshalJSON([]byte(object.JSON(a))) == nil && y.UnmarshalJSON([]byte(object.JSON(b))) == nil && x.Cmp(y) == 0
}
