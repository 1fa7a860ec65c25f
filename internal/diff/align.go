package diff

import (
	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// unnamedLists lines up the equal items of two lists, and pairs the likest of those between them.
func (w *walker) unnamedLists(s *schema.Schema, path fieldpath.Path, before, after []any) {
	symbols := map[string]rune{}
	spell := func(list []any) []rune {
		word := make([]rune, len(list))
		for i, item := range list {
			text := object.JSON(item)
			if _, ok := symbols[text]; !ok {
				symbols[text] = rune(len(symbols))
			}
			word[i] = symbols[text]
		}
		return word
	}
	for _, gap := range lcs.DiffRunes(spell(before), spell(after)) {
		next := gap.ReplStart
		addUpTo := func(end int) {
			for ; next < end; next++ {
				w.add(path.Child(fieldpath.Index(next)), after[next])
			}
		}
		for i := gap.Start; i < gap.End; i++ {
			partner := next
			if gap.End-i != gap.ReplEnd-next {
				partner = likest(before[i], after, next, gap.ReplEnd)
			}
			if partner < 0 {
				w.remove(path.Child(fieldpath.Index(i)), before[i])
				continue
			}
			addUpTo(partner)
			if !object.Equal(before[i], after[partner]) {
				w.values(s.Item(), path.Child(fieldpath.Index(partner)), before[i], after[partner])
			}
			next++
		}
		addUpTo(gap.ReplEnd)
	}
}

// likest returns the position in list[from:to] of the item that shares most of item's
// leaves, or -1 if none shares half. It looks only so far ahead, to stay linear.
func likest(item any, list []any, from, to int) int {
	const lookAhead = 32
	best, most := -1, (shared(item, item)-1)/2
	for j := from; j < min(to, from+lookAhead); j++ {
		if n := shared(item, list[j]); n > most {
			best, most = j, n
		}
	}
	return best
}

// Counterpart returns the position in to of the item that from[i] has become, or -1.
// The two are each other's likest. Items with nothing in common count only if they stand in the same place.
func Counterpart(from, to []any, i int) int {
	j := closest(from[i], i, to)
	if j < 0 || closest(to[j], j, from) != i || shared(from[i], to[j]) == 0 && (i != j || len(from) != len(to)) {
		return -1
	}
	return j
}

// closest returns the position of the item that shares most with item, and of several the nearest to at.
func closest(item any, at int, list []any) int {
	distance := func(j int) int { return max(j-at, at-j) }
	best, most := -1, -1
	for j, other := range list {
		if n := shared(item, other); n > most || n == most && distance(j) < distance(best) {
			best, most = j, n
		}
	}
	return best
}

// shared counts the leaves that a and b have in common.
func shared(a, b any) (n int) {
	switch a := a.(type) {
	case map[string]any:
		b, _ := b.(map[string]any)
		for name, v := range a {
			if other, ok := b[name]; ok {
				n += shared(v, other)
			}
		}
	case []any:
		b, _ := b.([]any)
		for i := range min(len(a), len(b)) {
			n += shared(a[i], b[i])
		}
	default:
		if object.Equal(a, b) {
			n = 1
		}
	}
	return n
}
