package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

// located is a change with its path split for showing.
type located struct {
	plan.Change
	// parent heads the changes below it. leaf is the last field, with the list items that follow it.
	parent fieldpath.Path
	leaf   string
	last   fieldpath.Element
}

func locate(c plan.Change) located {
	path, _ := fieldpath.Parse(c.Path) // a path that does not parse is shown whole
	for i, e := range slices.Backward(path) {
		if e.FieldName != nil {
			return located{c, path[:i], scalar(*e.FieldName, false) + path[i+1:].String(), path[len(path)-1]}
		}
	}
	return located{Change: c, leaf: c.Path}
}

// trim returns a list item without the key fields that its path already shows.
func (c located) trim(v any) any {
	item, isMap := v.(map[string]any)
	if !isMap || c.last.Key == nil {
		return v
	}
	item = maps.Clone(item)
	for _, key := range *c.last.Key {
		if flow(item[key.Name]) == flow(key.Value.Unstructured()) {
			delete(item, key.Name)
		}
	}
	return item
}

// family is the changes below one parent, or the same changes below each of several.
type family struct {
	parents []fieldpath.Path
	changes []located
}

func (l *layout) families(changes []located) []family {
	var all []family
	for _, siblings := range groupBy(changes, func(c located) string { return c.parent.String() }) {
		all = append(all, family{[]fieldpath.Path{siblings[0].parent}, siblings})
	}
	if l.Full {
		return all
	}
	var merged []family
	for _, alike := range groupBy(all, family.key) {
		f := alike[0]
		for _, other := range alike[1:] {
			f.parents = append(f.parents, other.parents...)
		}
		merged = append(merged, f)
	}
	return merged
}

// key is equal for families that hold the same changes, under parents that start alike.
func (f family) key() string {
	var b strings.Builder
	b.WriteString(f.parents[0][:min(len(f.parents[0]), 1)].String())
	for _, c := range f.changes {
		b.WriteString("\n" + c.leaf + "\n" + signature(c.Change))
	}
	return b.String()
}

// longStem is the length from which the start that several paths share is worth a row of its own.
const longStem = 40

// outline lays out families under their paths, of which the first skip elements already stand above.
func (l *layout) outline(families []family, skip, depth int) []row {
	var rows []row
	for len(families) > 0 {
		stem, n := commonStem(families, skip)
		if n > 1 {
			rows = append(rows, row{depth: depth, text: continued(stem, skip)})
			// Changes to the stem itself come first, or they would seem to belong to the last path below it.
			var own, deeper []family
			for _, f := range families[:n] {
				if len(f.parents) == 1 && len(f.parents[0]) == len(stem) {
					own = append(own, f)
				} else {
					deeper = append(deeper, f)
				}
			}
			rows = append(rows, l.outline(own, len(stem), depth+1)...)
			rows = append(rows, l.outline(deeper, len(stem), depth+1)...)
			families = families[n:]
			continue
		}
		below := depth
		if heading := l.paths(families[0], skip, depth); len(heading) > 0 {
			rows = append(rows, heading...)
			below++
		}
		for _, c := range families[0].changes {
			rows = append(rows, l.change(c, below)...)
		}
		families = families[1:]
	}
	return rows
}

// commonStem returns the long start that the first n families share. If there is none, n is less than 2.
func commonStem(families []family, skip int) (stem fieldpath.Path, n int) {
	stem = families[0].trunk()
	for _, f := range families {
		next := stem[:sharedLength([]fieldpath.Path{stem, f.trunk()}, f.parents)]
		if len(next) <= skip || len(continued(next, skip)) < longStem {
			break
		}
		stem, n = next, n+1
	}
	return stem, n
}

// trunk returns the one parent, or the start that all share, short of the end of any.
func (f family) trunk() fieldpath.Path {
	if len(f.parents) == 1 {
		return f.parents[0]
	}
	var above []fieldpath.Path
	for _, parent := range f.parents {
		above = append(above, parent.Parent())
	}
	return above[0][:sharedLength(above, f.parents)]
}

// sharedLength returns the number of elements with which all paths start.
// It stops short of parting a list from its item in any of the paths to be cut there.
func sharedLength(paths, cut []fieldpath.Path) int {
	n := len(paths[0])
	for _, path := range paths[1:] {
		for !path.Within(paths[0][:n]) {
			n--
		}
	}
	for n > 0 && slices.ContainsFunc(cut, func(p fieldpath.Path) bool { return n < len(p) && p[n].FieldName == nil }) {
		n--
	}
	return n
}

// continued writes a path from its element skip on, as it reads after what comes before.
func continued(path fieldpath.Path, skip int) string {
	return strings.TrimPrefix(path.String(), path[:skip].String())
}

// paths writes one path, or several with their differing parts in braces: spec.{containers, initContainers}.items.
func (l *layout) paths(f family, skip, depth int) []row {
	paths, first := f.parents, f.parents[0]
	if len(paths) == 1 {
		if len(first) == skip {
			return nil
		}
		return []row{{depth: depth, text: continued(first, skip)}}
	}
	shortest := len(first)
	var reversed []fieldpath.Path
	for _, path := range paths {
		shortest = min(shortest, len(path))
		reversed = append(reversed, slices.Clone(path))
		slices.Reverse(reversed[len(reversed)-1])
	}
	head := len(f.trunk())
	tail := max(min(sharedLength(reversed, nil), shortest-head-1), 0)

	var words []string
	for _, path := range paths {
		words = append(words, continued(path[:len(path)-tail], head))
	}
	opening := continued(first[:head], skip) + "{"
	if head > 0 && !slices.ContainsFunc(words, func(word string) bool { return !strings.HasPrefix(word, ".") }) {
		opening = continued(first[:head], skip) + ".{"
		for i := range words {
			words[i] = words[i][1:]
		}
	}
	for i := range len(words) - 1 {
		words[i] += ","
	}
	words[0] = opening + words[0]
	words[len(words)-1] += "}" + continued(first, len(first)-tail)
	rows := hanging(words, depth, l.room(depth), plain)
	rows[len(rows)-1].note = count(len(paths), "place")
	return rows
}
