package source

import (
	"fmt"

	"github.com/belay-k8s/belay/plan"
)

const (
	mergeKey   = "<<"
	repeatHint = "Remove one, or join the two."
)

// RepeatsKey reports whether a problem is that of a key which stands twice in a map.
func RepeatsKey(p plan.Problem) bool { return p.Hint == repeatHint }

func isMerge(key *Node) bool { return key.Kind == Plain && key.Value == mergeKey }

// settleKeys leaves a map with distinct scalar keys, and with what << merges into it.
func (t *tree) settleKeys(n *Node) {
	if hasSimpleKeys(n) {
		return
	}
	var merge, mergeAt *Node
	seen := make(map[string]*Node, len(n.Content)/2)
	content := make([]Node, 0, len(n.Content))
	for i := 0; i < len(n.Content); i += 2 {
		key, value := &n.Content[i], &n.Content[i+1]
		switch first := seen[key.Value]; {
		case !key.IsScalar():
			t.report(key, "%s has a map or a list for a key.", templateHint)
			t.abandoned = true
		case isMerge(key) && merge != nil:
			t.repeated(key, mergeAt, "Merge several maps with <<: [*a, *b].")
		case isMerge(key):
			merge, mergeAt = value, key
		case first != nil && len(t.trail) == 0 && (key.Value == "apiVersion" || key.Value == "kind"):
			t.repeated(key, first, "If a new object starts here, put a line with --- before it.")
			t.abandoned = true
			return
		case first != nil:
			t.repeated(key, first, repeatHint)
		default:
			seen[key.Value], content = key, append(content, *key, *value)
		}
	}
	n.Content = content
	if merge != nil {
		t.merge(n, mergeAt, merge, seen)
	}
}

// hasSimpleKeys reports whether a map's keys are distinct scalars, with no << among them.
func hasSimpleKeys(n *Node) bool {
	seen := make(map[string]struct{}, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key := &n.Content[i]
		if seen[key.Value] = struct{}{}; len(seen) <= i/2 || !key.IsScalar() || isMerge(key) {
			return false
		}
	}
	return true
}

func (t *tree) repeated(key, first *Node, hint string) {
	t.report(key, fmt.Sprintf("%%s is set twice, here and at %s:%d.", t.file.Name, first.Line), hint, key.Value)
}

// merge adds the keys that n lacks. Its own keys win wherever they stand, and then those of the earlier map.
func (t *tree) merge(n, at, value *Node, seen map[string]*Node) {
	maps := []Node{*value}
	if value.Kind == List {
		maps = value.Content
	}
	for _, m := range maps {
		if m.Kind != Map {
			t.report(at, "%s merges something that is not a map.", `Give << a map or a list of maps, or write "<<" for a key of that name.`)
			return
		}
		for i := 0; i < len(m.Content); i += 2 {
			if key := &m.Content[i]; seen[key.Value] == nil {
				seen[key.Value], n.Content = key, append(n.Content, *key, m.Content[i+1])
			}
		}
	}
}
