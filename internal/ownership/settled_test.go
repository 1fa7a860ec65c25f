package ownership

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

func TestSettled(t *testing.T) {
	// The stored content takes the place of what was applied, as if the server had made that of it.
	for _, c := range []struct {
		name, applied, stored, file string
		builtin, custom             bool
	}{
		{"the same", "size: 1, args: [a]", "size: 1, args: [a]", "size: 1, args: [a]", true, true},
		{"defaults", "ports: [{port: 1}]", "size: 1, ports: [{port: 1, protocol: TCP}]", "ports: [{port: 1}]", true, true},
		{"a respelt quantity", "cpu: 0.5", "cpu: 500m", "cpu: 0.5", true, true},
		{"another quantity", "cpu: 0.5", "cpu: 500m", "cpu: 5", false, false},
		{"a default that the file takes up", "size: 1", "size: 1, cpu: '1'", "size: 1, cpu: '1'", false, false},
		{"a dropped field", "size: 1, args: [a]", "size: 1, args: [a]", "size: 1", false, false},
		{"order", "tags: [a, b]", "tags: [a, b]", "tags: [b, a]", false, false},
		{"a repeated key", "tags: [a]", "tags: [a, a]", "tags: [a]", false, false},
		{"omitted zeros", "size: 0, args: [], selector: {}", "", "size: 0, args: [], selector: {}", true, false},
		{"an empty string is no empty map", "selector: {}", "", "selector: {a: ''}", false, false},
		{"a map's zero is not omitted", "limits: {a: ''}", "limits: {}", "limits: {a: ''}", false, false},
		{"an empty list that stays", "size: 1, tags: []", "size: 1, tags: []", "size: 1, tags: []", true, true},
		{"an empty list that was dropped", "size: 1, tags: []", "size: 1, tags: []", "size: 1", true, false},
	} {
		for a, want := range map[Applier]bool{builtin: c.builtin, custom: c.custom} {
			live := recorded(gadget(c.stored), Of(a.applied(gadget(""), "belay", c.applied)))
			if a.Settled(live, gadget(c.file), nil) != want {
				t.Errorf("%s, custom %t: want %t", c.name, a.Kind.Custom, want)
			}
		}
	}
}

func TestOwnershipToTakeOverIsNotSettled(t *testing.T) {
	live := builtin.updated(builtin.applied(gadget(""), "belay", "size: 1"), "old", "args: [a]")
	file, newer := gadget("size: 1"), builtin
	newer.APIVersion = "example.com/v2"
	if !builtin.Settled(live, file, nil) || builtin.Settled(live, file, []string{"old"}) || newer.Settled(live, file, nil) {
		t.Error("another writer's field is settled, but not one to adopt, nor another API version")
	}
}

var settings = [][]string{
	{"size: 0", "size: 1"},
	{"metadata: {labels: {a: b}}", "metadata: {labels: {a: '', c: d}}", "metadata: {labels: {}}", "metadata: {finalizers: [a]}"},
	{"limits: {}", "limits: {a: ''}", "limits: {a: b}", "limits: {c: d}"},
	{"selector: {}", "selector: {a: ''}", "selector: {a: b}"},
	{"args: []", "args: [a, b]", "args: [b, a]"},
	{"tags: []", "tags: [a]", "tags: [a, b]", "tags: [b, a]", "tags: [c, a]", "tags: [a, a]"},
	{"probe: {}", "probe: {a: 0}", "probe: {a: 1, b: 1}", "probe: {b: 1}"},
	{
		"ports: []", "ports: [{port: 1}]", "ports: [{port: 1, protocol: TCP}]", "ports: [{port: 1, protocol: UDP}]", "ports: [{port: 1, name: a}, {port: 2}]",
		"ports: [{port: 2}, {port: 1, name: a}]", "ports: [{port: 1}, {port: 1, protocol: UDP}]",
	},
}

// drawFields turns one or two of the choices, of which the zero leaves its field out.
func drawFields(t *rapid.T, choices []int) (fields string) {
	for range rapid.IntRange(0, 2).Draw(t, "turns") {
		i := rapid.IntRange(0, len(settings)-1).Draw(t, "field")
		choices[i] = rapid.IntRange(0, len(settings[i])).Draw(t, "setting")
	}
	for i, choice := range choices {
		if choice > 0 {
			fields += settings[i][choice-1] + ", "
		}
	}
	return fields
}

// The merge library is the judge: where Settled spares a dry run, a merge must change nothing.
func TestSettledOnlyWhereAMergeChangesNothing(t *testing.T) {
	settled := 0
	rapid.Check(t, func(t *rapid.T) {
		a, live := rapid.SampledFrom([]Applier{builtin, custom}).Draw(t, "kind"), gadget("")
		mine, theirs := make([]int, len(settings)), make([]int, len(settings))
		for range 12 {
			if rapid.IntRange(0, 2).Draw(t, "writer") == 2 {
				live = a.applied(live, "other", drawFields(t, theirs))
			}
			fields := drawFields(t, mine)
			next := a.applied(live, "belay", fields)
			if a.Settled(live, gadget(fields), nil) {
				settled++
				for _, c := range diff.Between(a.Kind.Root, object.Content(live, false), object.Content(next, false)) {
					if omitted := !a.Kind.Custom && c.Op == plan.OpAdd && object.IsZero(c.After); !omitted {
						t.Fatalf("{%s} is settled in %s, but a merge would %s %s", fields, object.JSON(live), c.Op, c.Path)
					}
				}
				if !Of(live).Equal(Of(next)) {
					t.Fatalf("{%s} is settled in %s, but a merge gives %s", fields, object.JSON(live), object.JSON(next))
				}
			}
			live = next
		}
	})
	if settled == 0 {
		t.Error("nothing was ever settled")
	}
}
