package render

import (
	"maps"
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

// place is a change's path, split for showing.
type place struct {
	// parent heads the changes below it. leaf is the last field, with the list items that follow it.
	parent, leaf string
	path         fieldpath.Path
}

func locate(c plan.Change) place {
	path, err := fieldpath.Parse(c.Path)
	if err != nil {
		return place{leaf: c.Path}
	}
	i := len(path) - 1
	for i > 0 && path[i].FieldName == nil {
		i--
	}
	if path[i].FieldName == nil {
		return place{leaf: c.Path}
	}
	return place{parent: path[:i].String(), leaf: scalar(*path[i].FieldName, false) + path[i+1:].String(), path: path}
}

// trim returns a list item without the key fields that its path already shows.
func (p place) trim(v any) any {
	item, isMap := v.(map[string]any)
	if !isMap || len(p.path) == 0 || p.path[len(p.path)-1].Key == nil {
		return v
	}
	item = maps.Clone(item)
	for _, key := range *p.path[len(p.path)-1].Key {
		if flow(item[key.Name]) == flow(key.Value.Unstructured()) {
			delete(item, key.Name)
		}
	}
	return item
}

const lastApplied = `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`

// dropsLastApplied reports whether c only clears away kubectl's record, whose text nobody needs to read.
func dropsLastApplied(c plan.Change) bool {
	if c.Op != plan.OpRemove || c.Cause != plan.CauseRepair {
		return false
	}
	annotations, _ := c.Before.(map[string]any)
	_, has := annotations["kubectl.kubernetes.io/last-applied-configuration"]
	return c.Path == lastApplied || c.Path == "metadata.annotations" && has && len(annotations) == 1
}

type located struct {
	plan.Change
	place
}

// changes lays out changes under the paths of their parents.
func (l *layout) changes(changes []plan.Change, depth int) []row {
	var all []located
	var quiet []row
	for _, c := range changes {
		if dropsLastApplied(c) {
			quiet = append(quiet, row{depth: depth, mark: "-", text: "kubectl's last-applied-configuration annotation", tone: faint})
		} else {
			all = append(all, located{c, locate(c)})
		}
	}
	var rows []row
	for _, siblings := range groupBy(all, func(c located) string { return c.parent }) {
		below := depth
		if parent := siblings[0].parent; parent != "" {
			rows = append(rows, row{depth: depth, text: parent})
			below++
		}
		for _, c := range siblings {
			rows = append(rows, l.change(c, c.leaf, below)...)
		}
	}
	return append(rows, quiet...)
}

func (l *layout) change(c located, label string, depth int) []row {
	var rows []row
	switch c.Op {
	case plan.OpAdd:
		rows = l.whole(row{depth: depth, mark: "+", tone: green}, label, c.trim(c.After))
	case plan.OpRemove:
		rows = l.whole(row{depth: depth, mark: "-", tone: red}, label, c.trim(c.Before))
	case plan.OpReorder:
		rows = l.altered(label+" (order)", c.Before, c.After, depth)
	default:
		rows = l.altered(label, c.Before, c.After, depth)
	}
	rows[0].note = annotate(c.Change)
	return rows
}

// annotate says what a reader cannot tell from the change itself.
func annotate(c plan.Change) string {
	var notes []string
	switch {
	case byServer(c) && c.Op == plan.OpRemove:
		notes = append(notes, "removed by the server")
	case byServer(c):
		notes = append(notes, "set by the server")
	case c.Cause == plan.CauseRepair && c.Owner == "":
		notes = append(notes, "stale default")
	case c.Cause == plan.CauseRepair:
		notes = append(notes, "repair")
	}
	if c.Owner != "" {
		notes = append(notes, "was set by "+c.Owner)
	}
	if c.KnownAfterApply {
		notes = append(notes, "known after apply")
	}
	return strings.Join(notes, ", ")
}

// wholeRows is how many rows of an added or removed value show before it is folded.
const wholeRows = 12

// whole lays out a value that is added or removed, each row in the given style.
func (l *layout) whole(style row, label string, v any) []row {
	lines := l.entry(label+":", v, l.room(style.depth))
	shown := lines
	if !l.Full && len(lines) > wholeRows+2 {
		shown = lines[:wholeRows]
	}
	var rows []row
	for _, style.text = range shown {
		rows = append(rows, style)
	}
	if rest := len(lines) - len(shown); rest > 0 {
		rows = append(rows, folded(style.depth+2, count(rest, "more line")))
	}
	return rows
}

// altered lays out a value that becomes another: on one line if it fits, else as the lines that differ.
func (l *layout) altered(label string, before, after any, depth int) []row {
	head := row{depth: depth, mark: "~", text: label + ":", tone: yellow}
	was, will := inline(before), inline(after)
	old, wasText := before.(string)
	next, willText := after.(string)
	lined := wasText && willText && strings.Contains(old+next, "\n")
	if line := head.text + " " + was + " → " + will; !lined && (cells(line) <= l.room(depth) || len(was+will) < 30) {
		head.text = line
		return []row{head}
	}
	if !wasText || !willText {
		room := l.room(depth + 1)
		old, next = strings.Join(l.body(before, room), "\n"), strings.Join(l.body(after, room), "\n")
	}
	return append([]row{head}, l.hunks(old, next, depth+1)...)
}
