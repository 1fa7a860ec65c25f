package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/plan"
)

// testSchema takes any other field too, without describing it.
var testSchema = &schema.Schema{Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{
	"labels": {Type: schema.Object, Values: &schema.Schema{}},
	"holds":  {Type: schema.Array, Set: true},
	"env":    {Type: schema.Array, Keys: []string{"name"}},
	"ports": {Type: schema.Array, Keys: []string{"port", "protocol"}, Items: &schema.Schema{
		Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{"protocol": {Type: schema.String, Default: "TCP"}},
	}},
}}

func parse(t *testing.T, fields string) (o object.Object) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestBetween(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"nothing", "a: 1, b: [1]", "a: 1.0, b: [1]", ""},
		{"fields in order", "b: 1, c: 1", "a: 1, b: 2", "add a; change b; remove c"},
		{"null is a value", "a: null, b: null", "b: 1", "remove a; change b"},
		{"another type", "a: {b: 1}", "a: [1]", "change a"},
		{"a struct comes whole", "", "probe: {a: 1, b: 2}", "add probe"},
		{"a map comes by the entry", "", "labels: {a: 1, b.c: 2}", `add labels.a; add labels["b.c"]`},
		{"a keyed list goes by the item", "env: [{name: a}, {name: b}]", "", "remove env[name=a]; remove env[name=b]"},
		{"empty is not absent", "labels: {}", "env: []", "add env; remove labels"},
		{"inside a keyed item", "env: [{name: a, v: 1}]", "env: [{name: b}, {name: a, v: 2}]", "add env[name=b]; change env[name=a].v"},
		{"order alone", "env: [{name: a}, {name: b}]", "env: [{name: b}, {name: a}]", "reorder env"},
		{"a key's default", "ports: [{port: 53}]", "ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]",
			"add ports[port=53,protocol=UDP]; add ports[port=53,protocol=TCP].protocol"},
		{"a set", "holds: [a, b]", "holds: [b, c]", "remove holds[=a]; add holds[=c]"},
		{"a repeated key", "env: [{name: a, v: 1}, {name: a, v: 2}]", "env: [{name: a, v: 2}]", "remove env[0]"},
		{"names in an atomic list", "x: [{name: a, v: 1}, {name: b}]", "x: [{name: a, v: 2}]", "remove x[name=b]; change x[name=a].v"},
		{"an insertion moves nothing", "x: [a, b, c]", "x: [z, a, b, c]", "add x[0]"},
		{"old index to remove, new to change", "x: [a, b, {c: 1, d: 1}]", "x: [b, {c: 1, d: 2}]", "remove x[0]; change x[1].d"},
		{"the likest is the partner", "x: [{a: 1, b: 1, c: 1}]", "x: [{z: 1}, {a: 1, b: 1, c: 2}]", "add x[0]; change x[1].c"},
	} {
		var got []string
		for _, change := range Between(testSchema, parse(t, c.before), parse(t, c.after)) {
			got = append(got, fmt.Sprint(change.Op, " ", change.Path))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCounterpart(t *testing.T) {
	for _, c := range []struct {
		name, lists string
		want        []int
	}{
		{"reordered", "from: [{u: a, ca: 1}, {u: b, ca: 2}], to: [{u: b}, {u: a}]", []int{1, 0}},
		{"one removed", "from: [{u: a, p: 1}, {u: b, p: 1}], to: [{u: b, p: 1}]", []int{-1, 0}},
		{"changed in place", "from: [{u: a}, {u: b}], to: [{u: c}, {u: d}]", []int{0, 1}},
		{"strangers", "from: [{u: a}], to: [{u: c}, {u: d}]", []int{-1}},
		{"emptied", "from: [{u: a}], to: []", []int{-1}},
	} {
		lists := parse(t, c.lists)
		for i, want := range c.want {
			if got := Counterpart(object.Get[[]any](lists, "from"), object.Get[[]any](lists, "to"), i); got != want {
				t.Errorf("%s: item %d has become %d, want %d", c.name, i, got, want)
			}
		}
	}
}

// value draws from so few leaves and names that two values often share parts.
func value(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(depth, 1)*3).Draw(t, "shape") {
	case 0:
		return rapid.SampledFrom([]any{"a", "b", int64(1), nil, false}).Draw(t, "leaf")
	case 1:
		list := []any{}
		for range rapid.IntRange(0, 5).Draw(t, "items") {
			list = append(list, value(t, depth-1))
		}
		return list
	}
	return fields(t, depth)
}

func fields(t *rapid.T, depth int) object.Object {
	o := object.Object{}
	for _, name := range []string{"name", "env", "x"} {
		if rapid.IntRange(0, 3).Draw(t, name) < 3 {
			o[name] = value(t, depth-1)
		}
	}
	return o
}

// replayed carries out the changes that lie below the path's first so many elements.
func replayed(s *schema.Schema, v any, changes []Change, depth int) any {
	if len(changes) == 0 {
		return v
	}
	if c := changes[0]; len(c.Path) == depth && c.Op != plan.OpReorder {
		return c.After
	}
	steps, below := []fieldpath.Element{}, map[string][]Change{}
	var order []any
	var removed []fieldpath.Element
	for _, c := range changes {
		switch {
		case len(c.Path) == depth:
			order = c.After.([]any)
		case len(c.Path) == depth+1 && c.Op == plan.OpRemove:
			removed = append(removed, c.Path[depth])
		default:
			step := c.Path[depth : depth+1].String()
			if below[step] = append(below[step], c); len(below[step]) == 1 {
				steps = append(steps, c.Path[depth])
			}
		}
	}
	root, at := object.Object{"v": v}, fieldpath.Of("v")
	for _, e := range slices.Backward(removed) {
		root = at.Child(e).Without(root)
	}
	if items := slices.Clone(object.Get[[]any](root, "v")); order != nil {
		elements, _ := s.Elements(object.Get[[]any](root, "v"))
		for i, e := range elements {
			items[slices.Index(order, any(fieldpath.Label(e)))] = object.Get[[]any](root, "v")[i]
		}
		root = at.With(root, items)
	}
	for _, e := range steps {
		inner := below[fieldpath.Path{e}.String()]
		if c := inner[0]; e.Index != nil && len(c.Path) == depth+1 && c.Op == plan.OpAdd {
			root = at.With(root, slices.Insert(slices.Clone(object.Get[[]any](root, "v")), *e.Index, c.After))
			continue
		}
		old, _ := at.Child(e).Get(root)
		root = at.Child(e).With(root, replayed(s.At(fieldpath.Path{e}), old, inner, depth+1))
	}
	return root["v"]
}

// Changes leave out two things: where among named items a new one stands, and whether an emptied collection stays.
func TestChangesLeadFromBeforeToAfter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := fields(t, 4), fields(t, 4)
		changes := Between(testSchema, before, after)
		if (len(changes) == 0) != object.Equal(before, after) {
			t.Fatalf("%d changes from %s to %s", len(changes), object.JSON(before), object.JSON(after))
		}
		got := replayed(testSchema, before, changes, 0).(object.Object)
		for _, left := range Between(testSchema, got, after) {
			placed := left.Op == plan.OpReorder && slices.ContainsFunc(changes, func(c Change) bool {
				return c.Op == plan.OpAdd && c.Path[len(c.Path)-1].Key != nil
			})
			emptied := left.Op == plan.OpRemove && left.Path.String() == "env" && object.IsZero(left.Before)
			if !placed && !emptied {
				t.Fatalf("from %s the changes %v lead to %s, not %s", object.JSON(before), changes, object.JSON(got), object.JSON(after))
			}
		}
	})
}
