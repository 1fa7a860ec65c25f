// Package ownership reads and rewrites managedFields, the server's record of who wrote which field.
package ownership

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/json"
	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// The operations that an entry can record.
const (
	Apply  = "Apply"
	Update = "Update"
)

// Entry is one writer's fields. Its set is shared, and never changed in place.
type Entry struct {
	Manager, Operation, Subresource, APIVersion string
	// Time is when the writer last changed any of its fields. It may be zero.
	Time   time.Time
	Fields *smd.Set
}

// Owners are an object's managedFields.
type Owners []Entry

// Of reads an object's managedFields. Like the server, it takes a damaged record for none.
func Of(o object.Object) Owners {
	var owners Owners
	for _, raw := range object.ManagedFields(o) {
		e := Entry{
			Manager:     object.Get[string](raw, "manager"),
			Operation:   object.Get[string](raw, "operation"),
			Subresource: object.Get[string](raw, "subresource"),
			APIVersion:  object.Get[string](raw, "apiVersion"),
			Fields:      smd.NewSet(),
		}
		e.Time, _ = time.Parse(time.RFC3339, object.Get[string](raw, "time"))
		if fields := object.Get[object.Object](raw, "fieldsV1"); fields != nil {
			if e.Fields.FromJSON(strings.NewReader(object.JSON(fields))) != nil {
				return nil
			}
		}
		owners = append(owners, e)
	}
	return owners
}

// Encode returns the value of metadata.managedFields.
func (o Owners) Encode() ([]any, error) {
	var entries []any
	for _, e := range o.nonEmpty() {
		data, err := e.Fields.ToJSON()
		if err != nil {
			return nil, err
		}
		var fields object.Object
		if err := json.Unmarshal(data, &fields); err != nil {
			return nil, err
		}
		raw := object.Object{"manager": e.Manager, "operation": e.Operation, "apiVersion": e.APIVersion, "fieldsType": "FieldsV1", "fieldsV1": fields}
		if e.Subresource != "" {
			raw["subresource"] = e.Subresource
		}
		if !e.Time.IsZero() {
			raw["time"] = e.Time.UTC().Format(time.RFC3339)
		}
		entries = append(entries, raw)
	}
	return entries, nil
}

func (o Owners) where(keep func(Entry) bool) Owners {
	return slices.DeleteFunc(slices.Clone(o), func(e Entry) bool { return !keep(e) })
}

func (o Owners) nonEmpty() Owners { return o.where(func(e Entry) bool { return !e.Fields.Empty() }) }

// Equal reports whether the same writers own the same fields, whenever they wrote them.
func (o Owners) Equal(other Owners) bool {
	o, other = o.nonEmpty(), other.nonEmpty()
	return len(o) == len(other) && !slices.ContainsFunc(o, func(a Entry) bool {
		return !slices.ContainsFunc(other, func(b Entry) bool {
			return a.Manager == b.Manager && a.Operation == b.Operation && a.Subresource == b.Subresource &&
				a.APIVersion == b.APIVersion && a.Fields.Equals(b.Fields)
		})
	})
}

// IsApplyOf reports whether this is the entry that the manager's server-side applies keep.
func (e Entry) IsApplyOf(manager string) bool {
	return e.Manager == manager && e.Operation == Apply && e.Subresource == ""
}

// Mine returns the manager's apply entry, if it has one.
func (o Owners) Mine(manager string) Owners {
	return o.where(func(e Entry) bool { return e.IsApplyOf(manager) })
}

// Others returns every entry but the manager's apply entry.
func (o Owners) Others(manager string) Owners {
	return o.where(func(e Entry) bool { return !e.IsApplyOf(manager) })
}

// At returns the writers that own the value at a path of root, a part of it, or an
// atomic value around it. The latest writer comes first.
func (o Owners) At(s *schema.Schema, root object.Object, path fieldpath.Path) Owners {
	unit := Unit(s, root, path)
	owners := o.where(func(e Entry) bool { return touches(e.Fields, unit) })
	slices.SortStableFunc(owners, func(a, b Entry) int { return b.Time.Compare(a.Time) })
	return owners
}

// String returns words such as "kubectl-edit 5h ago".
func (e Entry) String() string {
	name := e.Manager
	if e.Subresource != "" {
		name += " (" + e.Subresource + ")"
	}
	if e.Time.IsZero() {
		return name
	}
	return name + " " + duration.HumanDuration(max(time.Since(e.Time), 0)) + " ago"
}

// Unit returns the path as managedFields would have it: cut off at the first atomic
// value, and with keys in place of the indexes of keyed lists.
func Unit(s *schema.Schema, root object.Object, path fieldpath.Path) fieldpath.Path {
	var unit fieldpath.Path
	var at any = root
	for _, e := range path {
		if at != nil && s.Atomic(at) {
			break
		}
		child, _ := fieldpath.Path{e}.Get(at)
		if e.FieldName == nil && child != nil {
			if key, ok := s.Identify(child); ok {
				if _, named := s.Elements(object.Get[[]any](at)); !named {
					return unit.Child(key) // items that share a key are owned as one
				}
				e = key
			}
		}
		unit, at, s = append(unit, e), child, s.At(fieldpath.Path{e})
	}
	return unit
}

// touches reports whether the set holds the path or anything below it.
func touches(set *smd.Set, path fieldpath.Path) bool {
	if set.Has(smd.Path(path)) {
		return true
	}
	for _, e := range path {
		var ok bool
		if set, ok = set.Children.Get(e); !ok {
			return false
		}
	}
	return !set.Empty()
}
