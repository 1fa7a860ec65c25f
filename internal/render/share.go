package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// many is how many objects must have the same change or warning before it is shown once for all.
const many = 3

// shareChanges takes the changes that several updates have in common out of them, and lays them out once.
// It returns the objects with what is left, the blocks, and the changes that each object gave up.
func shareChanges(objects []plan.Object, o Options) ([]plan.Object, []block, [][]plan.Change) {
	taken := make([][]plan.Change, len(objects))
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
		if len(refs) < many {
			continue
		}
		var changes []plan.Change
		for _, same := range audience {
			changes = append(changes, same[0].change)
		}
		for _, x := range slices.Concat(audience...) {
			gone[[2]int{x.object, x.index}] = true
			taken[x.object] = append(taken[x.object], x.change)
		}
		blocks = append(blocks, sharedBlock(refs, changes, o))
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

func sharedBlock(refs []plan.Ref, changes []plan.Change, o Options) block {
	head := row{mark: "~", text: fmt.Sprintf("%d objects share %s", len(refs), count(len(changes), "change")), tone: yellow.bold()}
	b := block{topic: aboutUpdates, rows: slices.Concat([]row{head}, (&layout{Options: o}).changes(changes, 2), names(refs, 2, o))}
	b.gist = locate(changes[0]).leaf
	if first := slices.IndexFunc(b.rows[1:], func(r row) bool { return r.mark != "" }); b.rows[first+1].was != "" {
		b.gist += ": " + b.rows[first+1].was + arrow + b.rows[first+1].will
	}
	return b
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
		rows := problemRows([]plan.Problem{p}, 0)
		if refs := holders[p]; len(refs) == len(objects) {
			rows = append(rows, row{depth: 1, text: "on all " + count(len(refs), "object"), tone: faint})
		} else {
			rows = append(rows, row{depth: 1, text: "on " + count(len(refs), "object") + ":", tone: faint})
			rows = append(rows, someNames(refs, 2, o)...)
		}
		blocks = append(blocks, block{topic: aboutWarnings, rows: rows})
	}
	return objects, blocks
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
