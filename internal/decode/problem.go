package decode

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// finding is a problem whose path may still change. Its message lacks the path in front.
type finding struct {
	plan.Problem
	path fieldpath.Path
	node *source.Node
}

func (w *walker) path() fieldpath.Path {
	path := make(fieldpath.Path, len(w.trail))
	for i, s := range w.trail {
		if s.index < 0 {
			path[i] = fieldpath.Field(s.name)
		} else {
			path[i] = fieldpath.Index(s.index)
		}
	}
	return path
}

func (w *walker) refuse(n *source.Node, fault, hint string) {
	problem := plan.Problem{Severity: plan.Error, Code: plan.CodeInvalid, Message: fault, Hint: hint}
	w.findings = append(w.findings, finding{problem, w.path(), n})
}

func (w *walker) warn(n *source.Node, code plan.Code, fault, hint string) {
	problem := plan.Problem{Severity: plan.Warning, Code: code, Message: fault, Hint: hint}
	w.findings = append(w.findings, finding{problem, w.path(), n})
}

func (w *walker) problems() []plan.Problem {
	var problems []plan.Problem
	for _, f := range w.findings {
		at := w.doc.Place(f.node, f.path)
		f.Path, f.Source = f.path.String(), &at
		f.Message = f.Path + " " + f.Message
		problems = append(problems, f.Problem)
	}
	return problems
}

var wanted = map[schema.Type]string{
	schema.Object: "a map", schema.Array: "a list", schema.String: "a string", schema.Integer: "an integer",
	schema.Number: "a number", schema.Boolean: "true or false", schema.IntOrString: "an integer or a string",
	schema.Quantity: "a quantity",
}

// mismatch refuses a value of the wrong type.
func (w *walker) mismatch(n *source.Node, s *schema.Schema) (any, bool) {
	unquoted := source.Node{Value: n.Value}
	_, isNumber := unquoted.Number()
	_, isBool := unquoted.Bool()
	var hint string
	switch {
	case s.Type == schema.Array:
		hint = `Start each item with "- ", or put the items in [ ].`
	case s.Type == schema.Object && n.Kind == source.List:
		hint = `Write "key: value" lines with no "- " before them.`
	case s.Type == schema.Object:
		hint = `Write "key: value" lines, with a space after the colon.`
	case s.Type == schema.String && !n.IsScalar():
		hint = "If it is meant as text, put it in quotes or start it with |."
	case n.IsScalar() && (s.Type == schema.String || s.Type == schema.IntOrString):
		hint = w.quoteHint(n)
	case n.Kind == source.Text && (isBool && s.Type == schema.Boolean || isNumber && (s.Type == schema.Integer || s.Type == schema.Number)):
		hint = "Remove the quotes."
	}
	w.refuse(n, fmt.Sprintf("must be %s, but is %s.", wanted[s.Type], w.describe(n)), hint)
	return nil, false
}

func (w *walker) quoteHint(n *source.Node) string {
	if w.doc.Confidential() || shorten(n.Value) != n.Value {
		return "Put the value in quotes."
	}
	return fmt.Sprintf("Put it in quotes: %q.", n.Value)
}

// describe names a value's type, and the value itself where that is no secret.
func (w *walker) describe(n *source.Node) string {
	kind, value := "string", fmt.Sprintf("%q", shorten(n.Value))
	_, isNumber := n.Number()
	switch {
	case n.Kind == source.Map:
		return "a map"
	case n.Kind == source.List:
		return "a list"
	case isNumber:
		kind, value = "number", shorten(n.Value)
	case isTrueOrFalse(n):
		kind, value = "boolean", n.Value
	}
	if w.doc.Confidential() {
		return "a " + kind
	}
	return "the " + kind + " " + value
}

func shorten(s string) string {
	if start := fmt.Sprintf("%.40s", s); start != s {
		return start + "…"
	}
	return s
}

// suggest names what an unknown field was likely meant to be: a field of a similar name,
// or the same field one level up or down.
func (w *walker) suggest(name string, s *schema.Schema) string {
	names := slices.Sorted(maps.Keys(s.Fields))
	nearest, distance := "", len(name)+100
	for _, candidate := range names {
		if d := levenshtein.ComputeDistance(strings.ToLower(shorten(name)), strings.ToLower(shorten(candidate))); d < distance {
			nearest, distance = candidate, d
		}
	}
	if distance <= 1 {
		return "Did you mean " + nearest + "?"
	}
	for i := len(w.trail) - 2; i >= 0; i-- {
		if up := w.trail[i]; up.index < 0 {
			if up.parent != nil && up.parent.Fields[name] != nil && up.name != name {
				return "It belongs beside " + up.name + ": check the indentation."
			}
			break
		}
	}
	var under []string
	for _, candidate := range names {
		child := s.Fields[candidate]
		if child.Items != nil {
			child = child.Items
		}
		if child.Fields[name] != nil {
			under = append(under, candidate)
		}
	}
	switch {
	case distance <= max(2, len(name)/3):
		return "Did you mean " + nearest + "?"
	case len(under) > 0 && len(under) <= 3:
		return "It belongs under " + strings.Join(under, " or ") + ": check the indentation."
	case len(names) == 0:
		return "Remove it."
	case len(names) <= 12:
		return "The fields here are " + strings.Join(names, ", ") + "."
	}
	return "The nearest field is " + nearest + "."
}
