package merge

import (
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/schema"
)

// keyedList is a list whose items all have distinct keys.
type keyedList struct {
	order    []string
	items    map[string]any
	elements []fieldpath.Element
}

func keyed(s *schema.Schema, items []any) (keyedList, bool) {
	elements, named := s.Elements(items)
	list := keyedList{items: make(map[string]any, len(items)), elements: elements}
	for i, e := range elements {
		key := fieldpath.Label(e)
		list.order, list.items[key] = append(list.order, key), items[i]
	}
	return list, named
}

// items merges a keyed list or a set. It reports false if a version repeats a key or leaves one out.
func (m merger) items(s *schema.Schema, path fieldpath.Path, baseItems, myItems, theirItems []any) ([]any, bool) {
	base, baseOK := keyed(s, baseItems)
	mine, mineOK := keyed(s, myItems)
	theirs, theirsOK := keyed(s, theirItems)
	if !baseOK || !mineOK || !theirsOK {
		return nil, false
	}
	first, second := theirs, mine
	if m.myOrderLeads(path, base, mine, theirs) {
		first, second = mine, theirs
	}
	merged, seen := map[string]any{}, map[string]bool{}
	for _, list := range []keyedList{theirs, mine} {
		for i, key := range list.order {
			if seen[key] {
				continue
			}
			seen[key] = true
			v := m.value(s.Item(), path.Child(list.elements[i]), at(base.items, key), at(mine.items, key), at(theirs.items, key))
			if v.Present {
				merged[key] = v.V
			}
		}
	}
	items := make([]any, 0, len(merged))
	for _, key := range weave(among(first.order, merged), among(second.order, merged)) {
		items = append(items, merged[key])
	}
	return items, true
}

// myOrderLeads decides whose order the result follows. Order matters: an env value may refer to an earlier one.
func (m merger) myOrderLeads(path fieldpath.Path, base, mine, theirs keyedList) bool {
	was := among(base.order, mine.items, theirs.items)
	my, their := among(mine.order, base.items, theirs.items), among(theirs.order, base.items, mine.items)
	switch {
	case slices.Equal(my, was), slices.Equal(my, their):
		return false
	case slices.Equal(their, was):
		return true
	}
	return m.keepMine(Conflict{Path: path, Base: keys(was), Mine: keys(my), Theirs: keys(their), Order: true})
}

func keys(order []string) Value {
	list := make([]any, len(order))
	for i, key := range order {
		list[i] = key
	}
	return Value{list, true}
}

// among returns the keys that every one of the sets has.
func among(order []string, sets ...map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(order), func(key string) bool {
		return slices.ContainsFunc(sets, func(set map[string]any) bool { return !at(set, key).Present })
	})
}

// weave returns first, with each key that only second has in front of the one that follows it there.
func weave(first, second []string) []string {
	before := make(map[string][]string, len(first))
	for _, key := range first {
		before[key] = nil
	}
	var waiting, woven []string
	for _, key := range second {
		if _, shared := before[key]; shared {
			before[key], waiting = waiting, nil
		} else {
			waiting = append(waiting, key)
		}
	}
	for _, key := range first {
		woven = append(append(woven, before[key]...), key)
	}
	return append(woven, waiting...)
}
