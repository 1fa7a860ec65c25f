package schema

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/belay-k8s/belay/internal/fieldpath"
)

const document = `{"components": {"schemas": {
	"Gadget": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Gadget"}], "properties": {
		"apiVersion": {"type": "string"}, "kind": {"type": "string"},
		"metadata": {"allOf": [{"$ref": "` + refPrefix + objectMeta + `"}], "default": {}},
		"limits": {"type": "object", "additionalProperties": {"$ref": "` + refPrefix + quantity + `"}},
		"surge": {"format": "int-or-string"},
		"raw": {"type": "object"},
		"args": {"type": "array", "items": {"type": "string"}},
		"finalizers": {"type": "array", "items": {"type": "string"}, "x-kubernetes-patch-strategy": "merge"},
		"ports": {"type": "array", "items": {"$ref": "` + refPrefix + `Port"},
			"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"]},
		"volumes": {"type": "array", "items": {"$ref": "` + refPrefix + `Port"},
			"x-kubernetes-patch-strategy": "merge,retainKeys", "x-kubernetes-patch-merge-key": "port"},
		"selector": {"allOf": [{"$ref": "` + refPrefix + `Port"}], "x-kubernetes-map-type": "atomic"},
		"tree": {"$ref": "` + refPrefix + `Tree"}}},
	"Port": {"type": "object", "properties": {"port": {"type": "integer"}, "protocol": {"type": "string", "default": "TCP"}}},
	"Tree": {"type": "object", "properties": {"leaf": {"type": "boolean"}, "next": {"$ref": "` + refPrefix + `Tree"}}},
	"Unused": {"type": "string"},
	"` + quantity + `": {"oneOf": [{"type": "string"}, {"type": "number"}]},
	"` + objectMeta + `": {"type": "object", "properties": {"name": {"type": "string"}}}}}}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decoded[T any](text string) (v T) {
	err := json.Unmarshal([]byte(text), &v)
	return must(v, err)
}

func gadget() *Kind { return must(ParseDocument([]byte(document))).Kind("example.com", "v1", "Gadget") }

func at(k *Kind, path string) *Schema { return k.Root.At(must(fieldpath.Parse(path))) }

func TestKindSurvivesTheCache(t *testing.T) {
	stored := must(gadget().Marshal())
	if strings.Contains(string(stored), "Unused") {
		t.Error("a definition that nothing refers to is stored")
	}
	for _, k := range []*Kind{gadget(), must(Unmarshal(stored))} {
		for path, want := range map[string]Type{
			"metadata.name": String, "limits.cpu": Quantity, "surge": IntOrString, "ports[0].port": Integer,
			"tree.next.next.leaf": Boolean, "raw.a[0].b": Any,
		} {
			if !at(k, path).Is(want) {
				t.Errorf("%s is not %q", path, want)
			}
		}
		for claim, holds := range map[string]bool{
			"an unknown field is not allowed":      !k.Root.Allows("other"),
			"a map allows any key":                 at(k, "limits").Allows("other"),
			"an object with no fields allows any":  at(k, "raw").Allows("other"),
			"a plain list is atomic":               at(k, "args").Atomic([]any{}),
			"a merged list of scalars is a set":    at(k, "finalizers").Set,
			"a reference may be made atomic":       at(k, "selector").Atomic(map[string]any{}),
			"a list's items take its retainKeys":   at(k, "volumes[0]").RetainKeys,
			"other references are not made so too": !at(k, "ports[0]").Atomic(map[string]any{}) && !at(k, "ports[0]").RetainKeys,
		} {
			if !holds {
				t.Errorf("it is false that %s", claim)
			}
		}
	}
}

func TestUnusableSchemas(t *testing.T) {
	if must(ParseDocument([]byte(document))).Kind("example.com", "v2", "Gadget") != nil {
		t.Error("a kind is found under another version")
	}
	if _, err := ParseDocument([]byte("<html>")); err == nil {
		t.Error("HTML is taken for a document")
	}
	for _, text := range []string{"", "{}", `{"root": "a", "definitions": {"a": null}}`} {
		if _, err := Unmarshal([]byte(text)); err == nil {
			t.Errorf("%q is taken for a stored kind", text)
		}
	}
}

func TestCustom(t *testing.T) {
	k := must(Custom("example.com", "v1", "Widget", decoded[map[string]any](`{"type": "object", "properties": {
		"metadata": {"type": "object"},
		"size": {"x-kubernetes-int-or-string": true, "nullable": true},
		"inner": {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true}}}`), gadget()))
	if !at(k, "metadata.name").Is(String) || !at(k, "inner.metadata.name").Is(String) || !at(k, "inner.kind").Is(String) {
		t.Error("a resource's own fields are not described")
	}
	if size := at(k, "size"); !size.Is(IntOrString) || !size.Nullable || k.Root.Allows("other") || !at(k, "inner").Allows("other") {
		t.Errorf("got %+v", k.Root)
	}
	if open := must(Custom("example.com", "v1", "Widget", nil, gadget())); !open.Root.Allows("other") {
		t.Error("a CRD with no schema refuses a field")
	}
}

func TestElements(t *testing.T) {
	for _, test := range []struct{ path, list, want string }{
		{"ports", `[{"port": 53}, {"port": 53, "protocol": "UDP"}]`, "[port=53,protocol=TCP][port=53,protocol=UDP] true"},
		{"ports", `[{"port": 53}, {"port": 53, "protocol": "TCP"}]`, "[0][1] false"},
		{"volumes", `[{"port": 1}]`, "[port=1] true"},
		{"finalizers", `["a", "b"]`, "[=a][=b] true"},
		{"args", `["a", "b"]`, "[0][1] false"},
		{"raw.a", `[{"name": "x"}, {"name": "y"}]`, "[name=x][name=y] true"},
		{"raw.a", `[{"name": "x"}, {}]`, "[0][1] false"},
		{"raw.a", `[{"name": {"b": 1}}]`, "[0] false"},
	} {
		elements, named := at(gadget(), test.path).Elements(decoded[[]any](test.list))
		if got := fmt.Sprint(fieldpath.Path(elements), named); got != test.want {
			t.Errorf("%s %s: got %s, want %s", test.path, test.list, got, test.want)
		}
	}
}

func TestTypedMergesByKey(t *testing.T) {
	k := gadget()
	object := func(ports string) map[string]any {
		return decoded[map[string]any](`{"apiVersion": "example.com/v1", "kind": "Gadget", "ports": ` + ports + `}`)
	}
	merged := must(must(k.Typed(object(`[{"port": 1}]`))).Merge(must(k.Typed(object(`[{"port": 2}]`)))))
	if ports, _ := fieldpath.Of("ports").Get(merged.AsValue().Unstructured()); fmt.Sprint(ports) != "[map[port:1] map[port:2]]" {
		t.Errorf("got %v", ports)
	}
	if _, err := k.Typed(object(`"text"`)); err == nil {
		t.Error("text is taken for a list")
	}
}
