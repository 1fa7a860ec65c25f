package source

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/belay-k8s/belay/internal/fieldpath"
)

// tree turns the parser's nodes into Nodes, which take a third of the memory.
// An alias shares its anchor's content, so nothing is expanded before the limits are checked.
type tree struct {
	*reader
	anchors   map[*yaml.Node]*anchor // those whose value is complete
	trail     []step
	abandoned bool
}

type anchor struct {
	node Node
	size size
}

// size is that of a value with its aliases expanded.
type size struct{ weight, depth int }

func (s *size) hold(child size) {
	s.weight, s.depth = min(s.weight+child.weight, maxAliased+1), max(s.depth, child.depth+1)
}

// step leads from a map or list to the value at an index of its content.
type step struct {
	parent *yaml.Node
	index  int
}

func (t *tree) build(y *yaml.Node) (Node, size) {
	if y.Kind == yaml.AliasNode {
		return t.alias(y)
	}
	if y.Anchor == "" {
		return t.value(y)
	}
	if t.anchors == nil {
		t.anchors = map[*yaml.Node]*anchor{}
	}
	n, s := t.value(y)
	t.anchors[y] = &anchor{n, s}
	return n, s
}

func (t *tree) alias(y *yaml.Node) (Node, size) {
	a := t.anchors[y.Alias]
	if a == nil {
		t.abandon(y, "An alias stands inside the value that it names.", cycleHint)
		return Node{}, size{}
	}
	t.checkDepth(y, a.size.depth)
	if t.aliased = min(t.aliased+a.size.weight, maxAliased+1); t.aliased > maxAliased {
		t.abandoned = true // Parse reports it, since the limit is the file's
	}
	return a.node, a.size
}

func (t *tree) checkDepth(y *yaml.Node, below int) {
	if len(t.trail)+below > maxDepth {
		t.abandon(y, fmt.Sprintf("Values are nested deeper than the limit of %d levels.", maxDepth), "Store deeply nested data as a string.")
	}
}

func (t *tree) abandon(y *yaml.Node, message, hint string) {
	if !t.abandoned {
		t.refuse(t.line+y.Line-1, y.Column, message, hint)
	}
	t.abandoned = true
}

func (t *tree) value(y *yaml.Node) (Node, size) {
	n := Node{Value: y.Value, Line: int32(t.line + y.Line - 1), Column: int32(y.Column)}
	s := size{weight: nodeWeight + len(y.Value)}
	if t.checkDepth(y, 0); t.abandoned {
		return n, s
	}
	switch {
	case y.Kind == yaml.MappingNode:
		n.Kind = Map
	case y.Kind == yaml.SequenceNode:
		n.Kind = List
	case y.Tag == jsonLiteral:
		n.Kind = Literal
	case y.Style&^yaml.TaggedStyle != 0:
		n.Kind = Text
	}
	if y.Style&yaml.TaggedStyle != 0 && !applyTag(&n, y.Tag) {
		t.report(&n, "%s has a YAML tag that is unknown or does not fit its value.", "Remove the tag, or put a value that starts with ! in quotes.")
	}
	if len(y.Content) == 0 {
		return n, s
	}
	n.Content = make([]Node, len(y.Content))
	t.trail = append(t.trail, step{parent: y})
	for i, child := range y.Content {
		t.trail[len(t.trail)-1].index = i
		var childSize size
		n.Content[i], childSize = t.build(child)
		s.hold(childSize)
	}
	t.trail = t.trail[:len(t.trail)-1]
	if n.Kind == Map && !t.abandoned {
		t.settleKeys(&n)
		t.confidential = t.confidential || holdsSecret(&n)
	}
	return n, s
}

// applyTag gives n the type that its tag asks for, and reports whether it can have it.
func applyTag(n *Node, tag string) (ok bool) {
	if !n.IsScalar() {
		return n.Kind == Map && tag == "!!map" || n.Kind == List && tag == "!!seq"
	}
	switch n.Kind = Literal; tag {
	case "!!null":
		ok = n.IsNull()
	case "!!int", "!!float":
		_, ok = n.Number()
	case "!!bool":
		var b bool
		b, ok = n.Bool()
		n.Value = strconv.FormatBool(b)
	case "!!merge":
		n.Kind, ok = Plain, n.Value == mergeKey
	case "!!str", "!!timestamp", "!!value":
		n.Kind, ok = Text, true
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
		if ok = err == nil && utf8.Valid(data); ok {
			n.Kind, n.Value = Text, string(data)
		}
	}
	if !ok {
		n.Kind = Text
	}
	return ok
}

// report refuses the value that is being built, or one of its keys. The message takes the path.
func (t *tree) report(at *Node, message, hint string, key ...string) {
	var path fieldpath.Path
	for _, s := range t.trail {
		path = append(path, s.element())
	}
	name := slices.Concat(path, fieldpath.Of(key...)).String()
	subject := name
	if subject == "" {
		subject = "The document"
	}
	t.refuseAt(at, strings.Replace(message, "%s", subject, 1), hint).Path = name
}

func (s step) element() fieldpath.Element {
	if s.parent.Kind == yaml.MappingNode {
		return fieldpath.Field(s.parent.Content[s.index&^1].Value)
	}
	if item := s.parent.Content[s.index]; item.Kind == yaml.MappingNode {
		for i := 0; i < len(item.Content); i += 2 {
			if name := item.Content[i+1]; item.Content[i].Value == "name" && name.Kind == yaml.ScalarNode {
				return fieldpath.Key(map[string]any{"name": name.Value})
			}
		}
	}
	return fieldpath.Index(s.index)
}
