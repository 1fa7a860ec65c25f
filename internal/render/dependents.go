package render

import (
	"fmt"

	"github.com/belay-k8s/belay/plan"
)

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
			branches = append(branches, branch{text: text + unfold})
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
