package ownership

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

const (
	quantity = "io.k8s.apimachinery.pkg.api.resource.Quantity"
	names    = `{"type": "object", "additionalProperties": {"type": "string"}`
	document = `{"info": {"title": "TITLE"}, "components": {"schemas": {
	"` + quantity + `": {"oneOf": [{"type": "string"}, {"type": "number"}]},
	"Gadget": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Gadget"}], "properties": {
		"apiVersion": {"type": "string"}, "kind": {"type": "string"},
		"metadata": {"type": "object", "properties": {"name": {"type": "string"}, "labels": ` + names + `}, "annotations": ` + names + `},
			"finalizers": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}}}},
		"size": {"type": "integer"},
		"cpu": {"$ref": "#/components/schemas/` + quantity + `"},
		"limits": ` + names + `},
		"selector": ` + names + `, "x-kubernetes-map-type": "atomic"},
		"args": {"type": "array", "items": {"type": "string"}},
		"tags": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
		"probe": {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}},
		"ports": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"], "items": {
			"type": "object", "properties": {"port": {"type": "integer"}, "protocol": {"type": "string", "default": "TCP"}, "name": {"type": "string"}}}}}}}}}`
)

var builtin, custom = applier("Kubernetes"), applier("Kubernetes CRD Swagger")

func applier(title string) Applier {
	described := must(schema.ParseDocument([]byte(strings.Replace(document, "TITLE", title, 1))))
	return Applier{Manager: "belay", APIVersion: "example.com/v1", Kind: described.Kind("example.com", "v1", "Gadget")}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func at(text string) fieldpath.Path { return must(fieldpath.Parse(text)) }

// gadget returns an object with these fields, given in flow YAML.
func gadget(fields string) (o object.Object) {
	err := yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Gadget, "+fields+"}"), &o)
	return at("metadata.name").With(must(o, err), "a")
}

func recorded(content object.Object, owners Owners) object.Object {
	return at("metadata.managedFields").With(content, must(owners.Encode()))
}

// applied returns the live object after the manager's forced apply, with the ports' default filled in.
func (a Applier) applied(live object.Object, manager, fields string) object.Object {
	a.Manager = manager
	merged := must(a.Merge(object.Content(live, false), gadget(fields), Of(live)))
	for _, port := range at("ports[*]").Expand(merged.Content) {
		if !port.Field("protocol").In(merged.Content) {
			merged.Content = port.Field("protocol").With(merged.Content, "TCP")
		}
	}
	return recorded(merged.Content, merged.Owners)
}

// updated is applied for a writer that does not use server-side apply.
func (a Applier) updated(live object.Object, manager, fields string) object.Object {
	live = a.applied(live, manager, fields)
	owners := Of(live)
	owners[0].Operation = Update
	return recorded(live, owners)
}

func spelled(paths []fieldpath.Path) string {
	var texts []string
	for _, path := range paths {
		texts = append(texts, path.String())
	}
	return strings.Join(texts, " ")
}
