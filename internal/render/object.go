package render

import (
	"fmt"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// layout turns objects and their changes into rows.
type layout struct {
	Options
}

// room returns the columns that are left for a row's text after its indentation and mark.
func (l *layout) room(depth int) int { return max(l.columns()-2*depth-2, 40) }

// object lays out one object, of whose changes the given number are shown with other objects'.
// It reports false if nothing is left to say.
func (l *layout) object(o plan.Object, shared int) (block, bool) {
	if len(o.Changes) == 0 && len(o.Problems) == 0 && !o.RestartsPods && (o.Action == plan.None || shared > 0) {
		return block{}, false
	}
	b := block{topic: topicOf(o), rows: append([]row{heading(o)}, problemRows(o.Problems, 2)...)}
	if o.Predecessor != "" {
		b.rows = append(b.rows, row{depth: 2, text: "takes over from " + o.Predecessor + ", and is compared with it", tone: faint})
	}
	if o.Action == plan.Create && o.Predecessor == "" && !l.Full {
		b.rows[0] = l.preview(b.rows[0], o)
		b.rows = append(b.rows, l.serverAdditions(o.Changes)...)
		b.tight = len(o.Problems) == 0
		return b, true
	}
	b.rows = append(b.rows, l.changes(o.Changes, 2)...)
	if shared > 0 {
		b.rows = append(b.rows, row{depth: 2, text: "and " + count(shared, "shared change") + " above", tone: faint})
	}
	if len(o.Finalizers) > 0 {
		b.rows = append(b.rows, row{depth: 2, text: "waits for finalizers: " + strings.Join(o.Finalizers, ", "), tone: yellow})
	}
	b.rows = append(b.rows, l.dependents(o.Dependents)...)
	b.tight = len(b.rows) == 1
	return b, true
}

func topicOf(o plan.Object) topic {
	switch {
	case o.Blocked():
		return aboutErrors
	case o.Action == plan.Delete || o.Action == plan.Replace:
		return aboutDeletes
	case o.Action == plan.None:
		return aboutWarnings
	case o.Action == plan.Create && o.Predecessor == "":
		return aboutCreates
	}
	return aboutUpdates
}

func heading(o plan.Object) row {
	r := row{text: o.String()}
	r.mark, r.tone = sign(o.Action)
	var asides []string
	switch {
	case o.Blocked():
		r.mark, r.tone = "!", red
		if o.Action == plan.Delete || o.Action == plan.Replace {
			asides = append(asides, "cannot be "+string(o.Action)+"d")
		}
	case o.Action == plan.Replace:
		asides = append(asides, "deleted and created again")
	case o.Action == plan.None:
		asides = append(asides, "unchanged")
	}
	if o.RestartsPods {
		asides = append(asides, "restarts pods")
	}
	if len(asides) > 0 {
		r.text += " (" + strings.Join(asides, ", ") + ")"
	}
	if o.Source != nil {
		r.note = plan.Source{File: o.Source.File, Line: o.Source.Line}.String()
		if o.Source.Template != "" {
			r.note += " (" + o.Source.Template + ")"
		}
	}
	r.tone = r.tone.bold()
	return r
}

func sign(action plan.Action) (string, tone) {
	switch action {
	case plan.Create:
		return "+", green
	case plan.Update:
		return "~", yellow
	case plan.Replace:
		return "±", magenta
	case plan.Delete:
		return "-", red
	}
	return "=", plain
}

// A folded tree of dependents shows this many objects of one kind under one owner, and this many rows in all.
const (
	dependentsOfAKind = 5
	dependentRows     = 40
)

func (l *layout) dependents(tree []plan.Dependent) []row {
	if len(tree) == 0 {
		return nil
	}
	rows := l.branches(tree, "")
	if !l.Full && len(rows) > dependentRows+1 {
		rows = append(rows[:dependentRows], folded(2, "and more"))
	}
	head := row{depth: 2, text: "takes " + count(descendants(tree), "object") + " with it:"}
	return append([]row{head}, rows...)
}

func (l *layout) branches(tree []plan.Dependent, stem string) []row {
	type branch struct {
		text     string
		children []plan.Dependent
	}
	var branches []branch
	for _, kind := range groupBy(tree, func(d plan.Dependent) string { return d.Kind }) {
		shown := kind
		if !l.Full && len(kind) > dependentsOfAKind+1 {
			shown = kind[:dependentsOfAKind]
		}
		for _, d := range shown {
			branches = append(branches, branch{d.String(), d.Dependents})
		}
		if rest := kind[len(shown):]; len(rest) > 0 {
			text := fmt.Sprintf("… %d more of kind %s", len(rest), kind[0].Kind)
			if below := descendants(rest) - len(rest); below > 0 {
				text += " with " + count(below, "dependent")
			}
			branches = append(branches, branch{text: text + " (--full shows all)"})
		}
	}
	var rows []row
	for i, b := range branches {
		fork, below := "├─ ", "│  "
		if i == len(branches)-1 {
			fork, below = "└─ ", "   "
		}
		rows = append(rows, row{depth: 2, text: stem + fork + b.text, tone: red})
		rows = append(rows, l.branches(b.children, stem+below)...)
	}
	return rows
}

func descendants(tree []plan.Dependent) int {
	n := len(tree)
	for _, d := range tree {
		n += descendants(d.Dependents)
	}
	return n
}
