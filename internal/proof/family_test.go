package proof

import (
	"maps"
	"os"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// family is the valid manifests of one kind: a template in flow YAML, in which each $name is a knob.
// A knob's setting may hold further knobs.
type family struct {
	kind     string
	template string
	knobs    knobs
	// theirs maps the paths that another writer may set, and no manifest does, to values in YAML.
	theirs map[string]string
	// allocated are the paths at which two creates of one manifest differ.
	allocated []string
}

type knobs map[string]*rapid.Generator[string]

func (k knobs) and(more knobs) knobs {
	all := maps.Clone(k)
	maps.Copy(all, more)
	return all
}

func oneOf(settings ...string) *rapid.Generator[string] { return rapid.SampledFrom(settings) }

// optional gives one of the values for a field, or leaves the field out.
func optional(field string, values ...string) *rapid.Generator[string] {
	settings := []string{""}
	for _, v := range values {
		settings = append(settings, field+": "+v+", ")
	}
	return oneOf(settings...)
}

// some gives at least so many of the entries, in any order.
func some(least int, entries ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		shuffled := rapid.Permutation(entries).Draw(t, "order")
		return strings.Join(shuffled[:rapid.IntRange(least, len(entries)).Draw(t, "length")], ", ")
	})
}

// history draws two to four manifests, each a few turns of the knobs away from the one before.
func (f family) history(t *rapid.T, name string) []string {
	settings := map[string]string{"name": name}
	for _, knob := range slices.Sorted(maps.Keys(f.knobs)) {
		settings[knob] = f.knobs[knob].Draw(t, knob)
	}
	var files []string
	for range rapid.IntRange(2, 4).Draw(t, "applies") {
		var inUse []string
		var expand func(string) string
		expand = func(knob string) string {
			if knob != "name" {
				inUse = append(inUse, knob)
			}
			return os.Expand(settings[knob], expand)
		}
		files = append(files, "---\n"+os.Expand(f.template, expand))
		// Rapid favours the first of a sample, which would leave the later knobs alone.
		for _, knob := range rapid.Permutation(inUse).Draw(t, "knobs")[max(0, len(inUse)-rapid.IntRange(2, 12).Draw(t, "turns")):] {
			settings[knob] = f.knobs[knob].Draw(t, knob)
		}
	}
	return files
}
