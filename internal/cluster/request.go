package cluster

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
)

// build turns a Request into HTTP. It is the one place where preconditions are set.
func (r *Reader) build(q Request, dryRun bool) *rest.Request {
	namespace, name := q.target()
	var request *rest.Request
	var body any
	validation := metav1.FieldValidationStrict
	switch q.Verb {
	case Delete:
		options := object.Object{"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": q.Propagation, "preconditions": q.preconditions()}
		if dryRun {
			options["dryRun"] = []string{"All"} // with a body, the server ignores the query
		}
		return r.request("DELETE", q.Resource, namespace, name).SetHeader("Content-Type", "application/json").Body([]byte(object.JSON(options)))
	case Create:
		request, body = r.request("POST", q.Resource, namespace, "").SetHeader("Content-Type", "application/json"), q.Content
	case Update:
		request, body = r.request("PATCH", q.Resource, namespace, name).SetHeader("Content-Type", string(types.JSONPatchType)), q.patch()
	case Apply:
		content := maps.Clone(q.Content)
		content["metadata"] = merged(object.Get[object.Object](content, "metadata"), q.preconditions())
		request = r.request("PATCH", q.Resource, namespace, name).SetHeader("Content-Type", string(types.ApplyYAMLPatchType))
		request, body = request.Param("force", strconv.FormatBool(q.Force)), content
		// An apply refuses unknown fields in any case. Strict would only parse the body again, for repeated keys that it cannot have.
		validation = metav1.FieldValidationIgnore
	}
	if dryRun {
		request.Param("dryRun", "All")
	}
	return request.Param("fieldManager", q.Manager).Param("fieldValidation", validation).Body([]byte(yamlSafe(object.JSON(body))))
}

// preconditions tie a request to Live. The resourceVersion alone would let an apply create
// a deleted object again, so the uid goes with it. A resourceVersion that no object can have
// makes an apply create-only.
func (q Request) preconditions() object.Object {
	if q.Live == nil {
		return object.Object{"resourceVersion": "1"}
	}
	return object.Object{"uid": object.UID(q.Live), "resourceVersion": object.Version(q.Live)}
}

// patch returns a JSON Patch that sets each top-level field which differs.
func (q Request) patch() []any {
	live := q.Resource.Content(q.Live)
	content := q.Content
	if content == nil {
		content = live
	}
	kept := object.Object{}
	for _, name := range object.ServerMetadata {
		if v := object.Get[any](q.Live, "metadata", name); v != nil && name != "uid" && name != "resourceVersion" {
			kept[name] = v
		}
	}
	if q.ManagedFields != nil {
		kept["managedFields"] = append(entries(q.ManagedFields, false), entries(object.ManagedFields(q.Live), true)...)
	}
	var ops []any
	add := func(name string, v any) string {
		path := "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		ops = append(ops, object.Object{"op": "add", "path": path, "value": v})
		return path
	}
	add("metadata", merged(object.Get[object.Object](content, "metadata"), kept, q.preconditions()))
	for _, name := range slices.Sorted(maps.Keys(merged(live, content))) {
		v, wanted := content[name]
		if old, had := live[name]; name == "metadata" || had && wanted && object.Equal(old, v) {
			continue
		}
		// Adding first lets the patch apply to any version, so that a moved object fails on its precondition.
		if path := add(name, v); !wanted {
			ops = append(ops, object.Object{"op": "remove", "path": path})
		}
	}
	return ops
}

func merged(layers ...object.Object) object.Object {
	result := object.Object{}
	for _, layer := range layers {
		maps.Copy(result, layer)
	}
	return result
}

// yamlSafe escapes the characters that JSON allows in a string but YAML refuses or takes for
// a line break, because the server reads the body of an apply as YAML.
func yamlSafe(text string) string {
	unsafe := func(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff }
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(`\u` + strconv.FormatInt(int64(r)+0x10000, 16)[1:])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
