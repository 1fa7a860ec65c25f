package source

import (
	"slices"
	"strings"
	"time"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

// origin is where a built document came from. Its own lines are in no file that a user could open.
type origin struct {
	recipe string // the file that directs the build
	inputs []*Doc // the object and its patches, likeliest first
}

// Trace makes built documents point into the inputs that they were built from, and at
// the recipe for what no input holds. It warns of each value that the build misread.
func Trace(built, inputs []*Doc, recipe string) (problems []plan.Problem) {
	named := map[kindAndName][]*Doc{}
	for _, in := range inputs {
		key := kindAndName{in.ref.Kind, in.ref.Name}
		named[key] = append(named[key], in)
	}
	for _, d := range built {
		d.origin = &origin{recipe, inputsOf(d.ref, named)}
		for _, in := range d.origin.inputs {
			problems = append(problems, d.misread(in, in.root, nil)...)
		}
	}
	return problems
}

type kindAndName struct{ kind, name string }

// inputsOf finds the inputs with the longest name that a prefix and a suffix could have made the object's.
func inputsOf(ref plan.Ref, named map[kindAndName][]*Doc) (found []*Doc) {
	const longestName = 253
	for length := min(len(ref.Name), longestName); length > 0 && found == nil; length-- {
		for start := 0; start+length <= min(len(ref.Name), longestName); start++ {
			if end := start + length; isBoundary(ref.Name, start) || isBoundary(ref.Name, end) {
				found = append(found, named[kindAndName{ref.Kind, ref.Name[start:end]}]...)
			}
		}
	}
	if ref.Namespace != "" && slices.ContainsFunc(found, func(in *Doc) bool { return in.ref.Namespace == ref.Namespace }) {
		return slices.DeleteFunc(found, func(in *Doc) bool { return in.ref.Namespace != "" && in.ref.Namespace != ref.Namespace })
	}
	return found
}

// misread compares an input's values with the built ones. A JSON patch takes the whole
// object through floats and times, which rounds large integers and adds a time to a date.
func (d *Doc) misread(in *Doc, n *Node, p fieldpath.Path) (problems []plan.Problem) {
	for i := range n.Content {
		if n.Kind == List {
			problems = append(problems, d.misread(in, &n.Content[i], append(p, fieldpath.Index(i)))...)
		} else if i%2 == 1 {
			problems = append(problems, d.misread(in, &n.Content[i], append(p, fieldpath.Element{FieldName: &n.Content[i-1].Value}))...)
		}
	}
	if n.Kind == Text || len(n.Value) < len(time.DateOnly) || !strings.Contains("-0123456789", n.Value[:1]) {
		return problems
	}
	p = in.byName(p)
	_, built, found := d.find(p)
	if found < len(p) || built.Value == n.Value {
		return problems
	}
	fault, hint := " is a date, to which kustomize added a time.", "Put it in quotes."
	number, _ := n.Number()
	if i, ok := number.(int64); ok && !built.spells(i) && built.spells(float64(i)) {
		fault, hint = " is a large integer, which kustomize rounded.", "Patch this object with a strategic merge patch, not a JSON patch."
	} else if built.Value != n.Value+"T00:00:00Z" {
		return problems
	}
	at := in.Place(n, p)
	return append(problems, plan.Problem{
		Severity: plan.Warning, Code: plan.CodeRewritten, Message: p.String() + fault, Hint: hint, Path: p.String(), Source: &at,
	})
}

func isBoundary(name string, i int) bool {
	return i == 0 || i == len(name) || strings.ContainsAny(name[i-1:i+1], "-.")
}

func (o *origin) source() plan.Source {
	if len(o.inputs) == 0 {
		return plan.Source{File: o.recipe}
	}
	return o.inputs[0].Source()
}

// place returns the input that has the built value at a path, or else the recipe with the built line.
// With atKey it points at the value's key.
func (o *origin) place(built *Doc, p fieldpath.Path, atKey bool, line string) plan.Source {
	_, want, _ := built.find(p)
	p = built.byName(p)
	for _, in := range o.inputs {
		at, value, found := in.find(p)
		number, _ := want.Number()
		if found == len(p) && (value.String() == want.String() || value.spells(number)) {
			if key := in.key(p); atKey && key != nil {
				at = key
			}
			return in.Place(at, p)
		}
	}
	return plan.Source{File: o.recipe, Text: line}
}

// byName names the list items of a path where it can, since a patch holds them at other indexes.
func (d *Doc) byName(p fieldpath.Path) fieldpath.Path {
	p = slices.Clone(p)
	for i, e := range p {
		if _, item, found := d.find(p[:i+1]); e.Index != nil && found > i && item.Get("name").String() != "" {
			p[i] = fieldpath.Key(map[string]any{"name": item.Get("name").Value})
		}
	}
	return p
}
