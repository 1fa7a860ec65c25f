package render

import (
	"fmt"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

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

// changes lays out changes under the paths of their parents.
func (l *layout) changes(changes []plan.Change, depth int) []row {
	var all []located
	var quiet []row
	for _, c := range changes {
		if dropsLastApplied(c) {
			quiet = append(quiet, row{depth: depth, mark: "-", text: "kubectl's last-applied-configuration annotation", tone: faint})
		} else {
			all = append(all, locate(c))
		}
	}
	return append(l.outline(l.families(all), 0, depth), quiet...)
}

func (l *layout) change(c located, depth int) []row {
	var rows []row
	switch c.Op {
	case plan.OpAdd:
		rows = l.whole(row{depth: depth, mark: "+", tone: green}, c.leaf, c.trim(c.After))
	case plan.OpRemove:
		rows = l.whole(row{depth: depth, mark: "-", tone: red}, c.leaf, c.trim(c.Before))
	case plan.OpReorder:
		rows = l.altered(c.leaf+" (order)", keys(c.Before), keys(c.After), depth)
	default:
		rows = l.altered(c.leaf, c.Before, c.After, depth)
	}
	rows[0].note = annotate(c.Change)
	if len(rows) >= bulky {
		rows[0].extent = &extent{key: c.leaf + "\n" + likeness(c.Change, rows), rows: len(rows), label: c.leaf}
	}
	return rows
}

// keys returns a reorder's value as decoded JSON, which a plan that has never been encoded may hold as []string.
func keys(v any) any {
	labels, typed := v.([]string)
	if !typed {
		return v
	}
	list := make([]any, len(labels))
	for i, label := range labels {
		list[i] = label
	}
	return list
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

// An added or removed value is folded after this many rows, and each of its rows after this many characters.
// Both are generous, since what a reviewer must see may be the last field of a new container.
const (
	wholeRows       = 60
	wholeCharacters = 1000
)

// whole lays out a value that is added or removed, each row in the given style.
func (l *layout) whole(style row, label string, v any) []row {
	lines := l.entry(label+":", v, l.room(style.depth))
	shown := lines
	if !l.Full && len(lines) > wholeRows+2 {
		shown = lines[:wholeRows]
	}
	var rows []row
	for _, style.text = range shown {
		if text := []rune(style.text); !l.Full && len(text) > wholeCharacters+100 {
			style.text = fmt.Sprintf("%s… %d more characters%s", string(text[:wholeCharacters]), len(text)-wholeCharacters, unfold)
		}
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
	lined := wasText && willText && (multiline(old) || multiline(next) || strings.HasSuffix(old, "\n") && strings.HasSuffix(next, "\n"))
	if !lined && (cells(head.text+" "+was+arrow+will) <= l.room(depth) || len(was+will) < 30) {
		head.was, head.will = was, will
		return []row{head}
	}
	if !wasText || !willText {
		room := l.room(depth + 1)
		old, next = strings.Join(l.body(before, room), "\n"), strings.Join(l.body(after, room), "\n")
	}
	return append([]row{head}, l.hunks(old, next, depth+1)...)
}
