package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// many is how many objects must have the same small change or warning before it is shown once for all.
const many = 3

// shareChanges takes the changes that several updates have in common out of them, and lays them out once.
// It returns the objects with what is left, the blocks, and how many changes each object gave up.
func shareChanges(objects []plan.Object, o Options) ([]plan.Object, []block, []int) {
	taken := make([]int, len(objects))
	if o.Full {
		return objects, nil, taken
	}
	type occurrence struct {
		object, index int
		change        plan.Change
	}
	var all []occurrence
	for i, object := range objects {
		if object.Action == plan.Update && !object.Blocked() {
			for j, c := range object.Changes {
				all = append(all, occurrence{i, j, c})
			}
		}
	}
	alike := groupBy(all, func(x occurrence) string { return x.change.Path + "\n" + signature(x.change) })
	audiences := groupBy(alike, func(same []occurrence) string {
		var key strings.Builder
		for _, x := range same {
			fmt.Fprint(&key, x.object, " ")
		}
		return key.String()
	})

	var blocks []block
	gone := map[[2]int]bool{}
	for _, audience := range audiences {
		var refs []plan.Ref
		for _, x := range audience[0] {
			refs = append(refs, objects[x.object].Ref)
		}
		if len(refs) < 2 {
			continue
		}
		var changes []plan.Change
		for _, same := range audience {
			changes = append(changes, same[0].change)
		}
		rows := (&layout{Options: o}).changes(changes, 2)
		if len(refs) < many && len(rows) < 6 {
			continue
		}
		for _, x := range slices.Concat(audience...) {
			gone[[2]int{x.object, x.index}] = true
			taken[x.object]++
		}
		head := row{mark: "~", text: fmt.Sprintf("%d objects share %s", len(refs), count(len(changes), "change")), tone: yellow.bold()}
		blocks = append(blocks, block{topic: aboutUpdates, rows: slices.Concat([]row{head}, names(refs, 1, o), rows)})
	}

	objects = slices.Clone(objects)
	for i, object := range objects {
		objects[i].Changes = nil
		for j, c := range object.Changes {
			if !gone[[2]int{i, j}] {
				objects[i].Changes = append(objects[i].Changes, c)
			}
		}
	}
	return objects, blocks, taken
}

// signature is equal for changes that read the same, wherever they are.
func signature(c plan.Change) string {
	if dropsLastApplied(c) {
		return lastApplied
	}
	return strings.Join([]string{string(c.Op), flow(c.Before), flow(c.After), string(c.Cause), annotate(c)}, "\n")
}

// shareWarnings takes the warnings that many objects have in common out of them, and lays them out once.
func shareWarnings(objects []plan.Object, o Options) ([]plan.Object, []block) {
	if o.Full {
		return objects, nil
	}
	var order []plan.Problem
	holders := map[plan.Problem][]plan.Ref{}
	for _, object := range objects {
		for _, p := range object.Problems {
			p.Source = nil
			refs := holders[p]
			if !isWarning(p) || len(refs) > 0 && refs[len(refs)-1] == object.Ref {
				continue
			}
			if holders[p] = append(refs, object.Ref); len(refs)+1 == many {
				order = append(order, p)
			}
		}
	}
	objects = slices.Clone(objects)
	for i, object := range objects {
		objects[i].Problems = slices.DeleteFunc(slices.Clone(object.Problems), func(p plan.Problem) bool {
			p.Source = nil
			return len(holders[p]) >= many
		})
	}
	var blocks []block
	for _, p := range order {
		rows := append(problemRows([]plan.Problem{p}, 0), row{depth: 1, text: "on " + count(len(holders[p]), "object") + ":", tone: faint})
		blocks = append(blocks, block{topic: aboutWarnings, rows: append(rows, someNames(holders[p], 2, o)...)})
	}
	return objects, blocks
}

// names lists objects in few lines, by kind: "Service shop/web, shop/db; Secret shop/login".
func names(refs []plan.Ref, depth int, o Options) []row {
	var words []string
	for _, kind := range groupBy(refs, func(r plan.Ref) string { return r.Kind }) {
		for i, ref := range kind {
			word := ref.String()
			if i > 0 {
				word = strings.TrimPrefix(word, ref.Kind+" ")
			}
			if i < len(kind)-1 {
				words = append(words, word+",")
			} else {
				words = append(words, word+";")
			}
		}
	}
	var rows []row
	for _, line := range fill(words, o.columns()-2*depth) {
		rows = append(rows, row{depth: depth, text: strings.TrimSuffix(line, ";"), tone: cyan})
	}
	return rows
}

// someNames is names, folded after a few.
func someNames(refs []plan.Ref, depth int, o Options) []row {
	const few = 8
	if o.Full || len(refs) <= few+2 {
		return names(refs, depth, o)
	}
	return append(names(refs[:few], depth, o), folded(depth, fmt.Sprintf("and %d more", len(refs)-few)))
}

// groupBy gathers the items that have the same key, in the order in which each key first appears.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
