package cluster_test

import (
	"strings"
	"testing"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// An apply does not ask for strict validation, so this holds the server to refusing all the same.
func TestEveryWriteRefusesAnUnknownField(t *testing.T) {
	widgets := testenv.InstallCRD(t, "Widget", `{"type": "object", "properties": {"size": {"type": "integer"}}}`)
	namespace := testenv.Namespace(t)
	c, err := cluster.Connect(testenv.Config(t), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := c.Discover(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for kind, apiVersion := range map[string]string{"Widget": widgets.GroupVersion().String(), "ResourceQuota": "v1"} {
		resource, err := catalog.Kind(apiVersion, kind)
		if err != nil {
			t.Fatal(err)
		}
		for _, place := range []string{"metadata", "spec"} {
			for _, verb := range []cluster.Verb{cluster.Apply, cluster.Create} {
				content := object.Object{"apiVersion": apiVersion, "kind": kind, "metadata": object.Object{"namespace": namespace, "name": "one"}, "spec": object.Object{}}
				object.Get[object.Object](content, place)["typo"] = "value"
				_, err := c.Write(t.Context(), cluster.Request{Verb: verb, Resource: resource, Manager: "test", Content: content})
				if err == nil || !strings.Contains(err.Error(), place+".typo") {
					t.Errorf("verb %d on a %s with %s.typo gives %v", verb, kind, place, err)
				}
			}
		}
	}
}
