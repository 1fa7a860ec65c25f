package merge

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

var (
	number = &schema.Schema{Type: schema.Integer}
	text   = &schema.Schema{Type: schema.String}
	// testSchema takes any other field too, without describing it.
	testSchema = &schema.Schema{Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{
		"labels": {Type: schema.Object, Values: number},
		"probe":  {Type: schema.Object, Fields: map[string]*schema.Schema{"a": number, "b": number}},
		"args":   {Type: schema.Array, Items: number},
		"holds":  {Type: schema.Array, Set: true, Items: text},
		"env":    {Type: schema.Array, Keys: []string{"name"}, Items: &schema.Schema{Type: schema.Object, Open: true}},
		"ports": {Type: schema.Array, Keys: []string{"port", "protocol"}, Items: &schema.Schema{
			Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{"protocol": {Type: schema.String, Default: "TCP"}},
		}},
	}}
)

func parse(t *testing.T, fields string) object.Object {
	t.Helper()
	var o object.Object
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func mergeWith(keepMine bool, base, mine, theirs object.Object) (merged object.Object, conflicts []string) {
	merged = Objects(testSchema, base, mine, theirs, func(c Conflict) bool {
		conflicts = append(conflicts, c.Path.String())
		return keepMine
	})
	return merged, conflicts
}

func TestObjects(t *testing.T) {
	// want is the result with every conflict resolved as mine.
	for _, c := range []struct{ name, base, mine, theirs, want, conflict string }{
		{"different fields", "a: 1, b: 1", "a: 2, b: 1", "a: 1, b: 2", "a: 2, b: 2", ""},
		{"their deletion stays", "a: 1, b: 1", "a: 2, b: 1", "a: 1", "a: 2", ""},
		{"same change", "a: 1", "a: 2", "a: 2", "a: 2", ""},
		{"same field", "a: 1", "a: 2", "a: 3, b: 1", "a: 2, b: 1", "a"},
		{"null is a value", "a: 1", "a: null", "", "a: null", "a"},
		{"both start a map", "", "labels: {a: 1}", "labels: {b: 1}", "labels: {a: 1, b: 1}", ""},
		{"last entry goes as another comes", "labels: {a: 1}", "", "labels: {a: 1, b: 1}", "labels: {b: 1}", ""},
		{"a map emptied between them", "labels: {a: 1, b: 1}", "", "labels: {b: 1}", "", ""},
		{"changed entry of a removed map", "labels: {a: 1}", "", "labels: {a: 2}", "", "labels.a"},
		{"change inside a removed struct", "probe: {a: 1}", "probe: {a: 1, b: 1}", "", "probe: {a: 1, b: 1}", "probe"},
		{"atomic list", "args: [1, 2]", "args: [3, 2]", "args: [1, 4]", "args: [3, 2]", "args"},
		{"list with no schema", "x: [{name: a}]", "x: [{name: a}, {name: b}]", "x: []", "x: [{name: a}, {name: b}]", "x"},
		{"map with no schema", "x: {a: 1}", "x: {a: 2}", "x: {a: 1, b: 1}", "x: {a: 2, b: 1}", ""},
		{"change of type", "x: {a: 1}", "x: 1", "x: {a: 2}", "x: 1", "x"},
		{"set", "holds: [a, b]", "holds: [b, c]", "holds: [a, d]", "holds: [d, c]", ""},
		{"different items", "env: [{name: a}, {name: b}]", "env: [{name: a, v: 1}, {name: b}]", "env: [{name: a}, {name: b, v: 2}]",
			"env: [{name: a, v: 1}, {name: b, v: 2}]", ""},
		{"change inside a removed item", "env: [{name: a}, {name: b}]", "env: [{name: a, v: 1}, {name: b}]", "env: [{name: b}]",
			"env: [{name: a, v: 1}, {name: b}]", "env[name=a]"},
		{"new items keep their places", "env: [{name: a}]", "env: [{name: m}, {name: a}]", "env: [{name: a}, {name: t}]",
			"env: [{name: m}, {name: a}, {name: t}]", ""},
		{"my order, their item", "holds: [a, b]", "holds: [b, a]", "holds: [a, b, t]", "holds: [b, a, t]", ""},
		{"two orders", "holds: [a, b, c]", "holds: [b, a, c]", "holds: [a, c, b, t]", "holds: [b, a, c, t]", "holds"},
		{"repeated keys", "env: [{name: a}, {name: a}]", "env: [{name: a}]", "env: [{name: a}, {name: a}, {name: t}]", "env: [{name: a}]", "env"},
		{"a key's default", "ports: [{port: 53, protocol: UDP}]", "ports: [{port: 53, protocol: UDP}, {port: 53}]", "ports: [{port: 53, protocol: UDP, v: 1}]",
			"ports: [{port: 53, protocol: UDP, v: 1}, {port: 53}]", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, conflicts := mergeWith(true, parse(t, c.base), parse(t, c.mine), parse(t, c.theirs))
			if want := parse(t, c.want); !object.Equal(got, want) {
				t.Errorf("got %s, want %s", object.JSON(got), object.JSON(want))
			}
			if want := slices.DeleteFunc([]string{c.conflict}, func(s string) bool { return s == "" }); !slices.Equal(conflicts, want) {
				t.Errorf("conflicts at %q, want %q", conflicts, want)
			}
		})
	}
}
