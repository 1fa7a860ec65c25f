package decode

import (
	"fmt"
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// walker reads a document beside its schema.
type walker struct {
	doc     *source.Doc
	options Options
	whole   bool // keep what the server sets

	trail          []step
	findings       []finding
	hadLastApplied bool
}

// step leads from a map or a list to one of its values. A path is only made of steps for a problem.
type step struct {
	name   string
	index  int // -1 for a field
	parent *schema.Schema
}

func (w *walker) push(s step) { w.trail = append(w.trail, s) }
func (w *walker) pop()        { w.trail = w.trail[:len(w.trail)-1] }

// value decodes anything but null. It returns false for what has to be left out.
func (w *walker) value(n *source.Node, s *schema.Schema) (any, bool) {
	switch open := s.Is(schema.Any); {
	case n.Kind == source.Map && (open || s.Type == schema.Object):
		return w.fields(n, s), true
	case n.Kind == source.List && (open || s.Type == schema.Array):
		return w.items(n, s), true
	case open:
		return w.untyped(n)
	case n.IsScalar():
		return w.scalar(n, s)
	}
	return w.mismatch(n, s)
}

func (w *walker) fields(n *source.Node, s *schema.Schema) map[string]any {
	fields := make(map[string]any, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := &n.Content[i], &n.Content[i+1]
		if w.ignores(key.Value) || w.refusesSecretKey(key) {
			continue
		}
		w.push(step{key.Value, -1, s})
		if v, ok := w.field(key, value, s); ok {
			fields[key.Value] = v
		}
		w.pop()
	}
	return fields
}

func (w *walker) field(key, value *source.Node, parent *schema.Schema) (any, bool) {
	s := parent.Field(key.Value)
	switch {
	case s == nil && !parent.Allows(key.Value):
		// Go programs print this null into every pod template, also where a CRD does not describe it.
		if key.Value != "creationTimestamp" || !value.IsNull() {
			w.refuse(key, "is not a field of "+w.doc.Ref().Kind+".", w.suggest(key.Value, parent))
		}
		return nil, false
	case !value.IsNull():
		return w.value(value, s)
	case s == nil || s.Nullable:
		return nil, true
	case s.Type == schema.String && parent.Fields[key.Value] == nil:
		w.warn(key, plan.CodeAmbiguous, "has no value and is read as an empty string.", `Write "" if that is meant, or remove the key.`)
		return "", true
	}
	return nil, false
}

func (w *walker) items(n *source.Node, s *schema.Schema) []any {
	items := make([]any, 0, len(n.Content))
	var omitted []int
	item, before := s.Item(), len(w.findings)
	for i := range n.Content {
		w.push(step{"", i, s})
		if v, ok := w.item(&n.Content[i], item); ok {
			items = append(items, v)
		} else {
			omitted = append(omitted, i)
		}
		w.pop()
	}
	if len(w.findings) > before {
		w.nameItems(w.findings[before:], n, s, items, omitted)
	}
	if len(items) > 1 && !s.Atomic(items) {
		w.checkRepeats(n, s, items, omitted)
	}
	return items
}

func (w *walker) item(n *source.Node, s *schema.Schema) (any, bool) {
	switch {
	case !n.IsNull():
		return w.value(n, s)
	case s.Is(schema.Any) || s.Nullable:
		return nil, true
	case s.Type == schema.String:
		w.warn(n, plan.CodeAmbiguous, "has no value and is left out.", `Write "" for an empty string, or remove the item.`)
	default:
		w.warn(n, plan.CodeAmbiguous, "has no value and is left out.", "Remove the item.")
	}
	return nil, false
}

// nameItems replaces the indexes in the findings' paths by keys, which are known only once the list is read.
func (w *walker) nameItems(findings []finding, n *source.Node, s *schema.Schema, items []any, omitted []int) {
	elements, named := s.Elements(items)
	if !named {
		return
	}
	for _, f := range findings {
		e := &f.path[len(w.trail)]
		if missing, gone := slices.BinarySearch(omitted, *e.Index); !gone && !lostKey(&n.Content[*e.Index], items[*e.Index-missing], s) {
			*e = elements[*e.Index-missing]
		}
	}
}

// lostKey reports whether one of an item's key fields was refused. The field's default would misname the item.
func lostKey(n *source.Node, item any, s *schema.Schema) bool {
	fields, _ := item.(map[string]any)
	return s != nil && slices.ContainsFunc(s.Keys, func(key string) bool { return fields[key] == nil && !n.Get(key).IsNull() })
}

func (w *walker) checkRepeats(n *source.Node, s *schema.Schema, items []any, omitted []int) {
	seen := map[any]int{}
	for i := range n.Content {
		missing, gone := slices.BinarySearch(omitted, i)
		if gone || lostKey(&n.Content[i], items[i-missing], s) {
			continue
		}
		key, ok := keyOf(items[i-missing], s)
		first, repeated := seen[key]
		if !repeated {
			if ok {
				seen[key] = i
			}
			continue
		}
		e, _ := s.Identify(items[i-missing])
		other := w.doc.Place(&n.Content[first], w.path().Child(fieldpath.Index(first)))
		other.Column = 0
		w.warn(&n.Content[i], plan.CodeRepeated, fmt.Sprintf("stands twice, here and at %s. Both are stored.", other), "Remove one, unless both are meant.")
		f := &w.findings[len(w.findings)-1]
		f.path = f.path.Child(e)
	}
}

// keyOf returns something comparable that tells an item of a keyed list or a set from the others.
func keyOf(item any, s *schema.Schema) (any, bool) {
	key := item
	if fields, ok := item.(map[string]any); ok && len(s.Keys) == 1 {
		if key = fields[s.Keys[0]]; key == nil && s.Items.Field(s.Keys[0]) != nil {
			key = s.Items.Field(s.Keys[0]).Default
		}
	}
	switch key.(type) {
	case string, int64:
		return key, true
	}
	e, ok := s.Identify(item)
	return [1]string{fieldpath.Label(e)}, ok
}
