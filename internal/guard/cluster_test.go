package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// cluster is an administrator's view of the test server. A registration holds for the whole
// cluster, so the tests of this package do not run in parallel.
type cluster struct {
	t       *testing.T
	config  *rest.Config
	dynamic dynamic.Interface
	typed   kubernetes.Interface
}

func newCluster(t *testing.T) *cluster {
	config := testenv.Config(t)
	config.QPS = -1
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return &cluster{t: t, config: config, dynamic: dynamic.NewForConfigOrDie(config), typed: kubernetes.NewForConfigOrDie(config)}
}

// object is a stored object. Its methods outlive the test's context, for use in cleanups.
type object struct {
	*unstructured.Unstructured
	client dynamic.ResourceInterface
}

func (c *cluster) object(u *unstructured.Unstructured) object {
	resource, _ := meta.UnsafeGuessKindToResource(u.GroupVersionKind())
	return object{u, c.dynamic.Resource(resource).Namespace(u.GetNamespace())}
}

func (c *cluster) apply(u *unstructured.Unstructured, dryRun ...string) (object, error) {
	o := c.object(u)
	stored, err := o.client.Apply(c.t.Context(), u.GetName(), u, metav1.ApplyOptions{FieldManager: "test", DryRun: dryRun})
	return object{stored, o.client}, err
}

// create stores an object given as YAML, waiting if its kind is not served yet.
func (c *cluster) create(format string, args ...any) object {
	c.t.Helper()
	u := decode(c.t, fmt.Appendf(nil, format, args...))[0]
	var o object
	var err error
	eventually(c.t, "the kind is served", func() bool {
		o, err = c.apply(u)
		return !apierrors.IsNotFound(err)
	})
	check(c.t, err)
	return o
}

func (c *cluster) namespace() object {
	return c.create("{apiVersion: v1, kind: Namespace, metadata: {name: guard-%s}}", rand.String(8))
}

func (c *cluster) configMap(namespace object, name string) object {
	return c.create("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}}", namespace.GetName(), name)
}

// pod is bound to a node, so that it lingers after a delete, as it would for a kubelet to stop it.
func (c *cluster) pod(namespace, name string) object {
	c.create("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %s, name: default}}", namespace)
	return c.create(`{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s}, spec: {nodeName: node,
		securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
		containers: [{name: app, image: app, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`,
		namespace, name)
}

// crd defines Widget in a new group.
func (c *cluster) crd(scope string) object {
	crd := c.create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s.test},
		spec: {group: %[1]s.test, scope: %[2]s, names: {plural: widgets, kind: Widget}, versions: [
			{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, "g"+rand.String(8), scope)
	eventually(c.t, "the CRD is in discovery", func() bool {
		groups, _ := c.typed.Discovery().ServerPreferredResources() // Another group may be broken.
		for _, group := range groups {
			if "widgets."+group.GroupVersion == crd.GetName()+"/v1" {
				return true
			}
		}
		return false
	})
	return crd
}

func (c *cluster) widget(crd object, namespace, name string) object {
	return c.create("{apiVersion: %s/v1, kind: Widget, metadata: {namespace: %q, name: %s}}",
		strings.TrimPrefix(crd.GetName(), "widgets."), namespace, name)
}

func (c *cluster) evict(pod object, dryRun ...string) error {
	return c.typed.PolicyV1().Evictions(pod.GetNamespace()).Evict(context.Background(), &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.GetNamespace(), Name: pod.GetName()},
		DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun},
	})
}

func (o object) patch(format string, args ...any) error {
	_, err := o.client.Patch(context.Background(), o.GetName(), types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{})
	return err
}

func (o object) protect() error {
	return o.patch(`{"metadata": {"labels": {"belay.dev/protect": "true"}}}`)
}
func (o object) lift() error { return o.patch(`{"metadata": {"labels": {"belay.dev/protect": null}}}`) }

func (o object) delete(dryRun ...string) error {
	return o.client.Delete(context.Background(), o.GetName(), metav1.DeleteOptions{DryRun: dryRun})
}

// intact reports whether the object is stored and its deletion has not begun.
func (o object) intact(t *testing.T) bool {
	t.Helper()
	live, err := o.client.Get(context.Background(), o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false
	}
	check(t, err)
	return live.GetDeletionTimestamp() == nil
}

func decode(t *testing.T, stream []byte) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(stream))
	for {
		u := &unstructured.Unstructured{}
		err := decoder.Decode(u)
		if errors.Is(err, io.EOF) {
			return objects
		}
		check(t, err)
		objects = append(objects, u)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
