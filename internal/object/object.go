// Package object reads Kubernetes objects in their decoded JSON form.
//
// Objects are shared between goroutines and never changed in place:
// a function that alters one returns a copy.
package object

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/belay-k8s/belay/plan"
)

// Object is a decoded object, with int64 for integers.
type Object = map[string]any

// LastApplied is the annotation in which client-side apply keeps a copy of the manifest.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Get returns the value under the nested fields, or the zero value if there is none of type T.
func Get[T any](root any, fields ...string) T {
	for _, name := range fields {
		m, _ := root.(map[string]any)
		root = m[name]
	}
	v, _ := root.(T)
	return v
}

// Strings returns the strings in the list under the nested fields.
func Strings(root any, fields ...string) []string {
	var result []string
	for _, item := range Get[[]any](root, fields...) {
		if s, ok := item.(string); ok {
			result = append(result, s)
		}
	}
	return result
}

// Name returns metadata.name.
func Name(o Object) string { return Get[string](o, "metadata", "name") }

// Namespace returns metadata.namespace.
func Namespace(o Object) string { return Get[string](o, "metadata", "namespace") }

// UID returns metadata.uid.
func UID(o Object) string { return Get[string](o, "metadata", "uid") }

// Version returns metadata.resourceVersion.
func Version(o Object) string { return Get[string](o, "metadata", "resourceVersion") }

// Label returns a label's value.
func Label(o Object, key string) string { return Get[string](o, "metadata", "labels", key) }

// Annotation returns an annotation's value.
func Annotation(o Object, key string) string { return Get[string](o, "metadata", "annotations", key) }

// Finalizers returns metadata.finalizers.
func Finalizers(o Object) []string { return Strings(o, "metadata", "finalizers") }

// ManagedFields returns metadata.managedFields.
func ManagedFields(o Object) []any { return Get[[]any](o, "metadata", "managedFields") }

// Terminating reports whether the object is being deleted.
func Terminating(o Object) bool { return Get[string](o, "metadata", "deletionTimestamp") != "" }

// RefOf names the object.
func RefOf(o Object) plan.Ref {
	return plan.Ref{APIVersion: Get[string](o, "apiVersion"), Kind: Get[string](o, "kind"), Namespace: Namespace(o), Name: Name(o)}
}

// GroupKind returns the group and kind that a reference names.
func GroupKind(r plan.Ref) schema.GroupKind {
	group, _, versioned := strings.Cut(r.APIVersion, "/")
	if !versioned {
		group = ""
	}
	return schema.GroupKind{Group: group, Kind: r.Kind}
}

// ID identifies an object whichever API version it is seen through.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// IDOf returns the identity of what a reference names.
func IDOf(r plan.Ref) ID { return ID{GroupKind(r), r.Namespace, r.Name} }

// ServerMetadata lists the fields of metadata that only the server sets.
var ServerMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
	"deletionGracePeriodSeconds", "selfLink", "managedFields",
}

// Content returns the object without the metadata that the server keeps,
// and without status where that is a subresource. The content of nil is nil.
func Content(o Object, statusSubresource bool) Object {
	if o == nil {
		return nil
	}
	content := maps.Clone(o)
	if statusSubresource {
		delete(content, "status")
	}
	metadata := maps.Clone(Get[Object](o, "metadata"))
	for _, name := range ServerMetadata {
		delete(metadata, name)
	}
	content["metadata"] = metadata
	return content
}

// Equal compares decoded JSON. It takes 1 and 1.0 for the same number.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		if !ok || len(a) != len(b) {
			return false
		}
		for i := range a {
			if !Equal(a[i], b[i]) {
				return false
			}
		}
		return true
	case int64:
		return a == b || float64(a) == b
	case float64:
		i, ok := b.(int64)
		return a == b || ok && a == float64(i)
	case string, bool, nil:
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

// IsZero reports whether v is a value that a Go type's omitempty leaves out, or a map of such values.
func IsZero(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, child := range v {
			if !IsZero(child) {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	}
	return v == nil || v == "" || v == false || Equal(v, int64(0))
}

// JSON returns a value as compact JSON with sorted keys.
func JSON(v any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // decoded JSON always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

// Brief returns a value as JSON that is short enough for a message.
func Brief(v any) string {
	const limit = 120
	if text := []rune(JSON(v)); len(text) > limit {
		return string(text[:limit]) + "…"
	}
	return JSON(v)
}
