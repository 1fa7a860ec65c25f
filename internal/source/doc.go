package source

import (
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

// Doc is one object as it was written. It is safe for concurrent use.
type Doc struct {
	section *section
	root    *Node
	ref     plan.Ref
	origin  *origin // nil unless a tool built the document from other files
}

// Ref names the object as written. The namespace may be empty.
func (d *Doc) Ref() plan.Ref { return d.ref }

// File returns the file that holds the document, and perhaps others.
func (d *Doc) File() *File { return d.section.file }

// Root returns the document's map.
func (d *Doc) Root() *Node { return d.root }

// Confidential reports whether the document is a Secret, holds one or stands in a List with one.
// No message may then quote its values.
func (d *Doc) Confidential() bool { return d.section.confidential }

// Source returns the file and line where the document starts.
func (d *Doc) Source() plan.Source {
	if d.origin != nil {
		return d.origin.source()
	}
	return plan.Source{File: d.section.file.Name, Line: int(d.root.Line), Template: d.section.template}
}

// Labels returns the object's labels as written.
func (d *Doc) Labels() map[string]string {
	labels := map[string]string{}
	if n := d.root.Get("metadata").Get("labels"); n != nil && n.Kind == Map {
		for i := 0; i < len(n.Content); i += 2 {
			labels[n.Content[i].Value] = n.Content[i+1].String()
		}
	}
	return labels
}

// Locate returns where the value at a path is written, or else the nearest of its parents.
func (d *Doc) Locate(p fieldpath.Path) plan.Source {
	at, _, found := d.find(p)
	return d.Place(at, p[:found])
}

// Place returns where a node is written. The node is the key or the value at the path.
func (d *Doc) Place(n *Node, p fieldpath.Path) plan.Source {
	at := d.section.place(int(n.Line), int(n.Column))
	if d.origin != nil {
		return d.origin.place(d, p, n == d.key(p), at.Text)
	}
	return at
}

// find follows a path as far as it is written, and returns how many elements that is.
// The node to point at is a scalar itself, and otherwise the key that leads to the value.
func (d *Doc) find(p fieldpath.Path) (at, value *Node, found int) {
	if len(p) > 0 && p[0].FieldName != nil && *p[0].FieldName == "data" && isSecret(d.root) {
		// stringData wins over data.
		other := append(fieldpath.Of("stringData"), p[1:]...)
		if at, value, found := d.find(other); found > 1 || found == 1 && d.root.Get("data") == nil {
			return at, value, found
		}
	}
	at, value = d.root, d.root
	for _, e := range p {
		key, child := value.step(e)
		if child == nil {
			break
		}
		if at, value = key, child; child.IsScalar() && !child.IsNull() {
			at = child
		}
		found++
	}
	return at, value, found
}

// key returns the node of a path's last key, or nil if that is not written.
func (d *Doc) key(p fieldpath.Path) (key *Node) {
	if len(p) == 0 {
		return nil
	}
	if _, parent, found := d.find(p.Parent()); found == len(p)-1 {
		key, _ = parent.step(p[found])
	}
	return key
}

func (n *Node) step(e fieldpath.Element) (key, value *Node) {
	switch {
	case e.FieldName != nil:
		return n.entry(*e.FieldName)
	case n.Kind != List:
	case e.Index != nil && *e.Index >= 0 && *e.Index < len(n.Content):
		value = &n.Content[*e.Index]
	default:
		best := 0
		for i := range n.Content {
			if met := n.Content[i].meets(e); met > best {
				value, best = &n.Content[i], met
			}
		}
	}
	return value, value
}

// meets counts the key fields that a list item spells out, or returns 0 if one differs.
func (n *Node) meets(e fieldpath.Element) (met int) {
	if e.Value != nil && n.spells((*e.Value).Unstructured()) {
		return 1
	}
	if e.Key == nil {
		return 0
	}
	for _, key := range *e.Key {
		if field := n.Get(key.Name); !field.IsNull() {
			if !field.spells(key.Value.Unstructured()) {
				return 0
			}
			met++
		}
	}
	return met
}

func (n *Node) spells(v any) bool {
	switch v := v.(type) {
	case string:
		return n.IsScalar() && n.Value == v
	case bool:
		b, ok := n.Bool()
		return ok && b == v
	case int:
		return n.spells(int64(v))
	case float64:
		number, _ := n.Number()
		return number == v || float64(int64(v)) == v && number == int64(v)
	case int64:
		number, _ := n.Number()
		return number == v
	}
	return false
}
