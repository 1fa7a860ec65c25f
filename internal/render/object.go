package render

import (
	"slices"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// layout turns objects and their changes into rows.
type layout struct {
	Options
}

// room returns the columns that are left for a row's text after its indentation and mark.
func (l *layout) room(depth int) int { return max(l.columns()-2*depth-2, 40) }

// object lays out one object, apart from the shared changes, which are shown with other objects'.
// It reports false if nothing is left to say.
func (l *layout) object(o plan.Object, shared []plan.Change) (block, bool) {
	if len(o.Changes) == 0 && len(o.Problems) == 0 && !o.RestartsPods && (o.Action == plan.None || len(shared) > 0) {
		return block{}, false
	}
	b := block{topic: topicOf(o), rows: append([]row{heading(o)}, problemRows(o.Problems, 2)...)}
	if o.Predecessor != "" {
		b.rows = append(b.rows, row{depth: 2, text: "takes over from " + o.Predecessor + ", and is compared with it", tone: faint})
	}
	if o.Action == plan.Create && o.Predecessor == "" && !l.Full {
		if len(o.Problems) == 0 {
			start := max(cells(b.rows[0].text)+4, noteColumn)
			b.rows[0].note = clip(preview(o.Changes), max(l.columns()-start, 40))
		} else if content := preview(o.Changes); content != "" {
			b.rows = append(b.rows, row{depth: 2, text: clip("holds "+content, l.room(1)), tone: faint})
		}
		b.rows = append(b.rows, l.serverAdditions(o.Changes)...)
		b.tight = len(o.Problems) == 0
		return b, true
	}
	b.rows = append(b.rows, l.changes(o.Changes, 2)...)
	if len(shared) > 0 {
		var fields []string
		for _, c := range shared {
			fields = append(fields, locate(c).leaf)
		}
		b.rows = append(b.rows, row{depth: 2, text: digest("shared, and shown above: ", slices.Compact(fields), l.room(1)), tone: faint})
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
