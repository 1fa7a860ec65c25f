// Package diff finds the differences between two objects, by the schema's list keys.
package diff

import (
	"maps"
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/plan"
)

// Change is one difference. In a list whose items have no names, the index of
// a removed item is its old one, and any other index is the new one.
type Change struct {
	Path          fieldpath.Path
	Op            plan.Op
	Before, After any
}

// As returns the change in the plan's form.
func (c Change) As(cause plan.Cause) plan.Change {
	return plan.Change{Path: c.Path.String(), Op: c.Op, Before: c.Before, After: c.After, Cause: cause}
}

// Between returns the differences in path order. It goes down into atomic lists and
// schemaless values. A struct that comes or goes is one change, but a keyed list or a
// map of names gives one for each entry.
func Between(s *schema.Schema, before, after map[string]any) []Change {
	var w walker
	w.maps(s, nil, before, after)
	return w.changes
}

type walker struct{ changes []Change }

func (w *walker) values(s *schema.Schema, path fieldpath.Path, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			w.maps(s, path, before, after)
			return
		}
	case []any:
		if after, ok := after.([]any); ok {
			w.lists(s, path, before, after)
			return
		}
	}
	w.changes = append(w.changes, Change{path, plan.OpChange, before, after})
}

func (w *walker) maps(s *schema.Schema, path fieldpath.Path, before, after map[string]any) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, had := before[name]
		now, has := after[name]
		field := s.Field(name)
		switch {
		case had && has && object.Equal(old, now):
		case had && has:
			w.values(field, path.Field(name), old, now)
		case has && isCollection(field, now):
			w.values(field, path.Field(name), emptied(now), now)
		case has:
			w.add(path.Field(name), now)
		case isCollection(field, old):
			w.values(field, path.Field(name), old, emptied(old))
		default:
			w.remove(path.Field(name), old)
		}
	}
}

func (w *walker) add(path fieldpath.Path, v any) {
	w.changes = append(w.changes, Change{Path: path, Op: plan.OpAdd, After: v})
}

func (w *walker) remove(path fieldpath.Path, v any) {
	w.changes = append(w.changes, Change{Path: path, Op: plan.OpRemove, Before: v})
}

// isCollection reports whether v has entries that stand each for itself.
func isCollection(s *schema.Schema, v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) > 0 && s != nil && s.Values != nil
	case []any:
		return len(v) > 0 && !s.Atomic(v)
	}
	return false
}

func emptied(v any) any {
	if _, ok := v.([]any); ok {
		return []any{}
	}
	return map[string]any{}
}

func (w *walker) lists(s *schema.Schema, path fieldpath.Path, before, after []any) {
	old, oldNamed := s.Elements(before)
	now, nowNamed := s.Elements(after)
	if !oldNamed || !nowNamed {
		w.unnamedLists(s, path, before, after)
		return
	}
	oldAt, nowAt := positions(old), positions(now)
	var oldOrder, nowOrder []any
	for i, e := range old {
		if _, stays := nowAt[fieldpath.Label(e)]; stays {
			oldOrder = append(oldOrder, fieldpath.Label(e))
		} else {
			w.remove(path.Child(e), before[i])
		}
	}
	for j, e := range now {
		i, was := oldAt[fieldpath.Label(e)]
		if !was {
			w.add(path.Child(e), after[j])
			continue
		}
		nowOrder = append(nowOrder, fieldpath.Label(e))
		if !object.Equal(before[i], after[j]) {
			w.values(s.Item(), path.Child(e), before[i], after[j])
		}
	}
	if !slices.Equal(oldOrder, nowOrder) {
		w.changes = append(w.changes, Change{path, plan.OpReorder, oldOrder, nowOrder})
	}
}

func positions(elements []fieldpath.Element) map[string]int {
	at := make(map[string]int, len(elements))
	for i, e := range elements {
		at[fieldpath.Label(e)] = i
	}
	return at
}
