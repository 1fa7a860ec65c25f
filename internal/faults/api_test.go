package faults

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
)

// api talks to a server with none of belay's code, so that it can be a witness.
type api struct {
	host   string
	client *http.Client
}

func newAPI(t testing.TB, config *rest.Config) api {
	t.Helper()
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	return api{config.Host, client}
}

// call sends a request as the manager "other". A PATCH is a merge patch. The status is 0 if there was no answer.
func (a api) call(method, path string, body any) (int, object.Object) {
	var content io.Reader
	if body != nil {
		content = strings.NewReader(object.JSON(body))
	}
	request, err := http.NewRequest(method, a.host+path, content)
	if err != nil {
		return 0, object.Object{"message": err.Error()}
	}
	request.Header.Set("User-Agent", "other")
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := a.client.Do(request)
	if err != nil {
		return 0, object.Object{"message": err.Error()}
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, decode(string(data))
}

// do is call for a request that must succeed.
func (a api) do(t testing.TB, method, path string, body any) object.Object {
	t.Helper()
	status, answer := a.call(method, path, body)
	if status/100 != 2 {
		t.Fatalf("%s %s: %d %v", method, path, status, answer["message"])
	}
	return answer
}

// get returns nil for an object that does not exist.
func (a api) get(t testing.TB, path string) object.Object {
	t.Helper()
	status, answer := a.call(http.MethodGet, path, nil)
	if status == http.StatusNotFound {
		return nil
	} else if status != http.StatusOK {
		t.Fatalf("GET %s: %d %v", path, status, answer["message"])
	}
	return answer
}

// decode returns nil for what is no JSON object.
func decode(text string) (o object.Object) {
	if json.Unmarshal([]byte(text), &o) != nil {
		return nil
	}
	return o
}

func collection(apiVersion, kind, namespace string) string {
	path := "/apis/" + apiVersion
	if apiVersion == "v1" {
		path = "/api/v1"
	}
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	return path + "/" + strings.ToLower(kind) + "s"
}

func pathOf(o object.Object) string {
	ref := object.RefOf(o)
	return collection(ref.APIVersion, ref.Kind, ref.Namespace) + "/" + ref.Name
}

func (a api) create(t testing.TB, o object.Object) object.Object {
	t.Helper()
	ref := object.RefOf(o)
	return a.do(t, http.MethodPost, collection(ref.APIVersion, ref.Kind, ref.Namespace), o)
}

// build returns an object from its identity and the JSON of its other fields.
func build(apiVersion, kind, namespace, name, fields string, args ...any) object.Object {
	o := decode(fmt.Sprintf("{"+fields+"}", args...))
	o["apiVersion"], o["kind"] = apiVersion, kind
	if namespace != "" {
		with(o, "namespace", namespace)
	}
	return with(o, "name", name)
}

// with sets a field of the metadata, in place.
func with(o object.Object, field string, value any) object.Object {
	if o["metadata"] == nil {
		o["metadata"] = object.Object{}
	}
	object.Get[object.Object](o, "metadata")[field] = value
	return o
}

func ownedBy(o, owner object.Object) object.Object {
	return with(o, "ownerReferences", []any{object.Object{
		"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": object.Name(owner), "uid": object.UID(owner),
	}})
}

func metadata(field, key, value string) object.Object {
	return with(object.Object{}, field, object.Object{key: value})
}

func list(objects ...object.Object) []byte {
	return []byte(object.JSON(object.Object{"apiVersion": "v1", "kind": "List", "items": objects}))
}

func configMap(namespace, name string) object.Object {
	return build("v1", "ConfigMap", namespace, name, `"data": {"key": "value"}`)
}

func workload(kind, namespace, name, app, spec string) object.Object {
	return build("apps/v1", kind, namespace, name, `"spec": {%s "selector": {"matchLabels": {"app": %[2]q}},
		"template": {"metadata": {"labels": {"app": %[2]q}}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}}`, spec, app)
}

const memberLabel = "applyset.kubernetes.io/part-of"

// contains reports whether a stored value has all that a manifest's has.
func contains(stored, wanted any) bool {
	switch wanted := wanted.(type) {
	case object.Object:
		for key, v := range wanted {
			if !contains(object.Get[any](stored, key), v) {
				return false
			}
		}
		return true
	case []any:
		return slices.EqualFunc(object.Get[[]any](stored), wanted, contains)
	}
	return object.Equal(stored, wanted)
}

// eventually waits for a controller.
func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server never got there")
		}
	}
}
