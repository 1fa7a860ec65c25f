package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

// origin is where a built document came from. Its own lines are in no file that a user could open.
type origin struct {
	recipe string // the file that directs the build
	inputs []*Doc // the object and its patches, likeliest first
}

// Trace makes built documents point into the inputs that they were built from, and at
// the recipe for what no input holds. A build may add a prefix or a suffix to a name.
func Trace(built, inputs []*Doc, recipe string) {
	type id struct{ kind, name string }
	named := map[id][]*Doc{}
	for _, in := range inputs {
		key := id{in.ref.Kind, in.ref.Name}
		named[key] = append(named[key], in)
	}
	for _, d := range built {
		var found []*Doc
		name := d.ref.Name
		// An API's names are at most 253 bytes long, so trying every part is cheap.
		for length := min(len(name), 253); length > 0 && found == nil; length-- {
			for start := 0; start+length <= len(name); start++ {
				if end := start + length; isBoundary(name, start) || isBoundary(name, end) {
					found = append(found, named[id{d.ref.Kind, name[start:end]}]...)
				}
			}
		}
		elsewhere := func(in *Doc) int {
			if in.ref.Namespace == "" || in.ref.Namespace == d.ref.Namespace {
				return 0
			}
			return 1
		}
		if slices.ContainsFunc(found, func(in *Doc) bool { return in.ref.Namespace == d.ref.Namespace && in.ref.Namespace != "" }) {
			slices.SortStableFunc(found, func(a, b *Doc) int { return cmp.Compare(elsewhere(a), elsewhere(b)) })
		}
		d.origin = &origin{recipe, found}
	}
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
func (o *origin) place(built *Doc, p fieldpath.Path, line string) plan.Source {
	_, want, _ := built.find(p)
	p = built.byName(p)
	for _, in := range o.inputs {
		if at, value, found := in.find(p); found == len(p) && value.String() == want.String() {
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
