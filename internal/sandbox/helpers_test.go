package sandbox_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/internal/testenv"
)

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

func TestMain(m *testing.M) { testenv.Main(m) }

// start runs a sandbox of the test's own.
func start(t testing.TB, options sandbox.Options) *sandbox.Server {
	t.Helper()
	options.Binary = testenv.Binary(t)
	server, err := sandbox.Start(t.Context(), options)
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

func parse(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func resourceOf(object *unstructured.Unstructured) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	if object.GetKind() == "Endpoints" {
		resource.Resource = "endpoints"
	}
	return resource
}

func clientFor(config *rest.Config, object *unstructured.Unstructured) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(config).Resource(resourceOf(object)).Namespace(object.GetNamespace())
}

// apply sends a manifest with server-side apply.
func apply(t testing.TB, config *rest.Config, text string, dryRun ...string) (*unstructured.Unstructured, error) {
	t.Helper()
	object := parse(t, text)
	return clientFor(config, object).Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "test", DryRun: dryRun})
}

func mustApply(t testing.TB, config *rest.Config, text string, dryRun ...string) *unstructured.Unstructured {
	t.Helper()
	stored, err := apply(t, config, text, dryRun...)
	must(t, err)
	return stored
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return done(), nil
	})
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func wantEqual[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
