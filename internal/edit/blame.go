package edit

import (
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
)

// Line is a line of an object's YAML and the writers that own its value, the latest first.
type Line struct {
	Text    string
	Owners  ownership.Owners
	Unowned bool
}

// Blame returns the lines of a live object, status included.
func Blame(k Kind, live object.Object, showSecrets bool) []Line {
	shown := object.Content(live, false)
	if !showSecrets {
		shown = hide(shown)
	}
	return Lines(k, live, shown)
}

var identity = []fieldpath.Path{fieldpath.Of("apiVersion"), fieldpath.Of("kind"), fieldpath.Of("metadata", "name"), fieldpath.Of("metadata", "namespace")}

// Lines prints a part of a live object, and looks up the owners of each line.
func Lines(k Kind, live, shown object.Object) []Line {
	owners, isSecret := ownership.Of(live), len(secretPaths(live)) > 0
	var lines []Line
	var previous printed
	for _, p := range printLines(readable(shown)) {
		line := Line{Text: p.text}
		switch {
		case p.opens || p.path.WithinAny(identity):
		case !previous.opens && p.path.Equal(previous.path):
			line.Owners = lines[len(lines)-1].Owners
			line.Unowned = len(line.Owners) == 0
		default:
			if isSecret && p.path.Within(fieldpath.Of("stringData")) {
				line.Owners = owners.At(k.root(), live, slices.Concat(data, p.path[1:]))
			}
			if len(line.Owners) == 0 {
				line.Owners = owners.At(k.root(), live, p.path)
			}
			line.Unowned = len(line.Owners) == 0
		}
		lines, previous = append(lines, line), p
	}
	return lines
}
