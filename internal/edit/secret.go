package edit

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/secret"
)

var data = fieldpath.Of("data")

// secretPaths returns the places where an object holds secret values.
func secretPaths(o object.Object) []fieldpath.Path {
	if !secret.Is(object.RefOf(o)) {
		return nil
	}
	var paths []fieldpath.Path
	for _, parent := range []fieldpath.Path{annotations, data} {
		entries, _ := parent.Get(o)
		for _, name := range slices.Sorted(maps.Keys(object.Get[object.Object](entries))) {
			if path := parent.Field(name); secret.Holds(path, object.Get[any](entries, name)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// placeholder is what stands for a hidden value, as it would be stored.
func placeholder(path fieldpath.Path) string {
	if path.Within(data) {
		return base64.StdEncoding.EncodeToString([]byte(secret.Hidden))
	}
	return secret.Hidden
}

func hide(o object.Object) object.Object {
	for _, path := range secretPaths(o) {
		o = path.With(o, placeholder(path))
	}
	return o
}

// readable moves the values of a Secret that are text to stringData.
func readable(o object.Object) object.Object {
	if !secret.Is(object.RefOf(o)) {
		return o
	}
	parts := object.Object{"data": object.Object{}, "stringData": object.Object{}}
	for key, v := range object.Get[object.Object](o, "data") {
		if text, ok := decoded(v); ok {
			object.Get[object.Object](parts, "stringData")[key] = text
		} else {
			object.Get[object.Object](parts, "data")[key] = v
		}
	}
	o = maps.Clone(o)
	maps.Copy(o, parts)
	for name, part := range parts {
		if len(object.Get[object.Object](part)) == 0 {
			delete(o, name)
		}
	}
	return o
}

// decoded returns what a value in base64 stands for, if that is text.
func decoded(v any) (string, bool) {
	raw, err := base64.StdEncoding.DecodeString(object.Get[string](v))
	binary := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }
	return string(raw), err == nil && utf8.Valid(raw) && !strings.ContainsFunc(string(raw), binary)
}
