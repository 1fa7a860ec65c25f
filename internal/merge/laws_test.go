package merge

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
)

// version draws from so few keys and values that any three versions overlap.
func version(t *rapid.T, label string) object.Object {
	small := rapid.Map(rapid.Int64Range(0, 2), func(i int64) any { return i })
	key := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	keys := rapid.SliceOfNDistinct(key, 1, 4, rapid.ID)
	entries := rapid.MapOfN(key, small, 1, 3)
	var env, holds []any
	for _, name := range keys.Draw(t, label+" env") {
		env = append(env, object.Object{"name": name, "v": small.Draw(t, "v"), "w": small.Draw(t, "w")})
	}
	for _, name := range keys.Draw(t, label+" holds") {
		holds = append(holds, name)
	}
	o := object.Object{
		"labels": entries.Draw(t, label+" labels"), "probe": entries.Draw(t, label+" probe"),
		"args": rapid.SliceOfN(small, 0, 2).Draw(t, label+" args"), "env": env, "holds": holds,
	}
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(o))), 0, 2).Draw(t, label+" lacks") {
		delete(o, name)
	}
	return o
}

// leaves lists the values that merge as a whole, by path, and so leaves out the order of keyed lists.
func leaves(o object.Object) map[string]string {
	found := map[string]string{}
	var walk func(path fieldpath.Path, v any)
	walk = func(path fieldpath.Path, v any) {
		s := testSchema.At(path)
		if s.Atomic(v) {
			found[path.String()] = object.JSON(v)
			return
		}
		for name, child := range object.Get[object.Object](v) {
			walk(path.Field(name), child)
		}
		for _, item := range object.Get[[]any](v) {
			e, _ := s.Identify(item)
			walk(path.Child(e), item)
		}
	}
	walk(nil, o)
	return found
}

func TestOneSideAloneDecides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, changed := version(t, "base"), version(t, "changed")
		for _, sides := range [][2]object.Object{{changed, base}, {base, changed}, {changed, changed}} {
			if got, conflicts := mergeWith(false, base, sides[0], sides[1]); !object.Equal(got, changed) || conflicts != nil {
				t.Fatalf("got %s with conflicts %q", object.JSON(got), conflicts)
			}
		}
	})
}

func TestSidesAreAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, a, b := version(t, "base"), version(t, "a"), version(t, "b")
		one, conflicts := mergeWith(true, base, a, b)
		other, swapped := mergeWith(false, base, b, a)
		slices.Sort(conflicts)
		slices.Sort(swapped)
		if !maps.Equal(leaves(one), leaves(other)) || !slices.Equal(conflicts, swapped) {
			t.Fatalf("%s with %q, but swapped %s with %q", object.JSON(one), conflicts, object.JSON(other), swapped)
		}
	})
}

func TestNothingIsLostOutsideConflicts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, mine, theirs := version(t, "base"), version(t, "mine"), version(t, "theirs")
		inputs := object.JSON([]any{base, mine, theirs})
		var conflicts []fieldpath.Path
		got := leaves(Objects(testSchema, base, mine, theirs, func(c Conflict) bool {
			if !c.Order {
				conflicts = append(conflicts, c.Path)
			}
			return rapid.Bool().Draw(t, "keep mine")
		}))
		b, m, th := leaves(base), leaves(mine), leaves(theirs)
		for _, side := range []map[string]string{b, m, th, got} {
			for name := range side {
				if path, _ := fieldpath.Parse(name); path.WithinAny(conflicts) {
					continue
				}
				if m[name] != b[name] && got[name] != m[name] || (th[name] != b[name] || m[name] == b[name]) && got[name] != th[name] {
					t.Fatalf("%s: base %q, mine %q, theirs %q, merged %q", name, b[name], m[name], th[name], got[name])
				}
			}
		}
		if object.JSON([]any{base, mine, theirs}) != inputs {
			t.Fatal("the inputs changed")
		}
	})
}

func TestSavingTwiceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, mine, theirs := version(t, "base"), version(t, "mine"), version(t, "theirs")
		once, first := mergeWith(true, base, mine, theirs)
		twice, conflicts := mergeWith(false, base, mine, once)
		// An item that a resolution brought back has no place in their order, so it may move.
		if !maps.Equal(leaves(once), leaves(twice)) || first == nil && (conflicts != nil || !object.Equal(once, twice)) {
			t.Fatalf("%s became %s, with conflicts %q", object.JSON(once), object.JSON(twice), conflicts)
		}
	})
}
