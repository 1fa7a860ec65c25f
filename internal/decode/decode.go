// Package decode gives the values of a document their types, as the object's schema decides.
package decode

import (
	"maps"
	"slices"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// Options say what the cluster knows of the object's kind.
type Options struct {
	// Namespace is for a namespaced object that names none.
	Namespace                     string
	Namespaced, StatusSubresource bool
}

// Result is a decoded object.
type Result struct {
	// Object is decoded JSON, without what the server sets. After an error it holds what could be read.
	Object   map[string]any
	Problems []plan.Problem
	Export   Export
}

// Export is what a document that was printed from a live object says of that object.
type Export struct {
	UID, ResourceVersion string
	Generation           int64
	// Whole is the object with its server-set metadata and status. It is nil unless the document has managedFields.
	Whole map[string]any
}

// Object decodes a document. A nil schema stands for a kind that has none.
func Object(d *source.Doc, s *schema.Schema, o Options) Result {
	s = withKnownFields(s, d.Ref())
	w := walker{doc: d, options: o, trail: make([]step, 0, 16)}
	result := Result{Object: w.object(s), Problems: w.problems()}

	metadata := d.Root().Get("metadata")
	result.Export.UID = metadata.Get("uid").String()
	result.Export.ResourceVersion = metadata.Get("resourceVersion").String()
	if generation := metadata.Get("generation"); generation != nil {
		number, _ := generation.Number()
		result.Export.Generation, _ = number.(int64)
	}
	if managed := metadata.Get("managedFields"); managed != nil && len(managed.Content) > 0 {
		whole := walker{doc: d, options: o, whole: true}
		result.Export.Whole = whole.object(s)
	}
	return result
}

func (w *walker) object(s *schema.Schema) map[string]any {
	object := w.fields(w.doc.Root(), s)
	if metadata, ok := object["metadata"].(map[string]any); ok {
		if namespace, _ := metadata["namespace"].(string); namespace == "" {
			delete(metadata, "namespace")
			if w.options.Namespaced && w.options.Namespace != "" {
				metadata["namespace"] = w.options.Namespace
			}
		}
		if annotations, _ := metadata["annotations"].(map[string]any); len(annotations) == 0 && w.hadLastApplied {
			delete(metadata, "annotations")
		}
	}
	if isSecret(w.doc.Ref()) {
		foldStringData(object)
	}
	return object
}

// ignores reports whether a field of the map being read is none of the file's business.
func (w *walker) ignores(name string) bool {
	switch {
	case len(w.trail) == 0:
		return name == "status" && w.options.StatusSubresource && !w.whole
	case len(w.trail) > 2 || w.trail[0].name != "metadata":
		return false
	case len(w.trail) == 2:
		ignored := name == object.LastApplied && w.trail[1].name == "annotations" && !w.whole
		w.hadLastApplied = w.hadLastApplied || ignored
		return ignored
	}
	if slices.Contains(object.ServerMetadata, name) {
		return !w.whole
	}
	return name == "namespace" && !w.options.Namespaced
}

var (
	text      = &schema.Schema{Type: schema.String}
	stringMap = &schema.Schema{Type: schema.Object, Values: text}
	anyMeta   = &schema.Schema{Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{
		"name": text, "namespace": text, "labels": stringMap, "annotations": stringMap,
	}}
	anyObject = &schema.Schema{Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{
		"apiVersion": text, "kind": text, "metadata": anyMeta,
	}}
)

// withKnownFields stands in for a missing schema with what holds for every object.
func withKnownFields(s *schema.Schema, ref plan.Ref) *schema.Schema {
	switch {
	case s != nil && s.Fields["metadata"] != nil:
		return s
	case isSecret(ref):
		return anySecret
	case s == nil || len(s.Fields) == 0:
		return anyObject
	}
	completed := *s
	completed.Fields = maps.Clone(anyObject.Fields)
	maps.Copy(completed.Fields, s.Fields)
	return &completed
}
