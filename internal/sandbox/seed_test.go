package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/sandbox"
)

func items(t testing.TB, manifests ...string) []sandbox.Item {
	t.Helper()
	var batch []sandbox.Item
	for _, text := range manifests {
		object := parse(t, text)
		resource := resourceOf(object)
		batch = append(batch, sandbox.Item{Group: resource.Group, Resource: resource.Resource, Object: object.Object})
	}
	return batch
}

func seed(t testing.TB, server *sandbox.Server, manifests ...string) {
	t.Helper()
	refusals, err := server.Seed(t.Context(), items(t, manifests...))
	must(t, err)
	if len(refusals) > 0 {
		t.Fatalf("refused: %+v", refusals)
	}
}

func get(t testing.TB, config *rest.Config, text string) *unstructured.Unstructured {
	t.Helper()
	object := parse(t, text)
	stored, err := clientFor(config, object).Get(t.Context(), object.GetName(), metav1.GetOptions{})
	must(t, err)
	return stored
}

// crd defines a kind in example.com whose spec has these integer fields.
func crd(kind string, fields ...string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.example.com, uid: uid-of-%[1]s}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]s}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%[3]s: {type: integer}}}}}}
`, strings.ToLower(kind)+"s", kind, strings.Join(fields, ": {type: integer}, "))
}

func custom(kind, spec string) string {
	return fmt.Sprintf(`{apiVersion: example.com/v1, kind: %s, metadata: {name: a, namespace: default}, spec: {%s}}`, kind, spec)
}

func TestSeed(t *testing.T) {
	server := start(t, sandbox.Options{Offline: true})
	for name, test := range map[string]func(*testing.T, *sandbox.Server){
		"keeps what the server set": seedKeepsWhatTheServerSet,
		"finds each kind's place":   seedFindsEachKindsPlace,
		"refuses item by item":      seedRefusesItemByItem,
		"serves CRDs":               seedServesCRDs,
		"waits for applied CRDs":    seedWaitsForAppliedCRDs,
		"informs admission":         seedInformsAdmission,
		"takes a large batch":       seedTakesALargeBatch,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func seedKeepsWhatTheServerSet(t *testing.T, server *sandbox.Server) {
	const service = `
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: default
  uid: 0b0b0b0b-0000-0000-0000-000000000001
  generation: 7
  resourceVersion: "999999"
  creationTimestamp: "2020-01-02T03:04:05Z"
  managedFields:
  - {manager: other, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:type": {}}}}
spec:
  type: LoadBalancer
  clusterIP: 172.20.0.9
  clusterIPs: [172.20.0.9]
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  allocateLoadBalancerNodePorts: true
  externalTrafficPolicy: Cluster
  internalTrafficPolicy: Cluster
  sessionAffinity: None
  ports: [{port: 80, targetPort: 80, protocol: TCP, nodePort: 31234}]
status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}
`
	seed(t, server, service)
	want, stored := parse(t, service), get(t, server.Config, service)
	want.SetResourceVersion(stored.GetResourceVersion())
	wantEqual(t, want.Object, stored.Object)

	const change = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {%s}}`
	updated := mustApply(t, server.Config, fmt.Sprintf(change, "selector: {app: web}"), metav1.DryRunAll)
	address, _, _ := unstructured.NestedString(updated.Object, "spec", "clusterIP")
	wantEqual(t, "172.20.0.9", address)
	_, err := apply(t, server.Config, fmt.Sprintf(change, "type: NodePort"), metav1.DryRunAll)
	wantError(t, err, `conflict with "other"`)
}

func seedFindsEachKindsPlace(t *testing.T, server *sandbox.Server) {
	manifests := []string{
		`{apiVersion: v1, kind: Node, metadata: {name: a, namespace: ignored}}`,
		`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.metrics.example.com},
		  spec: {group: metrics.example.com, version: v1, service: {namespace: default, name: absent}}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "system:a"}}`,
	}
	for _, kind := range []string{
		"v1, kind: Endpoints", "v1, kind: ReplicationController", "v1, kind: Secret", "v1, kind: Pod",
		"apps/v1, kind: Deployment", "networking.k8s.io/v1, kind: Ingress", "events.k8s.io/v1, kind: Event",
		"autoscaling/v1, kind: HorizontalPodAutoscaler", "policy/v1, kind: PodDisruptionBudget",
	} {
		manifests = append(manifests, `{apiVersion: `+kind+`, metadata: {name: a, namespace: default}}`)
	}
	seed(t, server, manifests...)
	for _, text := range manifests {
		stored := get(t, server.Config, strings.Replace(text, ", namespace: ignored", "", 1))
		if created := stored.GetCreationTimestamp(); stored.GetUID() == "" || created.IsZero() {
			t.Errorf("%s has no uid or no creationTimestamp", stored.GetKind())
		}
	}
}

func seedRefusesItemByItem(t *testing.T, server *sandbox.Server) {
	const good = `{apiVersion: v1, kind: ConfigMap, metadata: {name: good, namespace: refusals}, data: {version: %s}}`
	bad := [][2]string{
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: refusals}, data: {a: 1}}`, "cannot unmarshal number"},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: refusals, labels: {a: true}}}`, "metadata is malformed"},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: a/b, namespace: refusals}}`, "metadata.name"},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`, "no metadata.namespace"},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: refusals}, data: {a: ` + strings.Repeat("x", 2<<20) + `}}`, "too large"},
		{`{apiVersion: apps/v9, kind: Deployment, metadata: {name: a, namespace: refusals}}`, "does not serve apps/v9"},
		{custom("Unknown", ""), "does not serve example.com/v1 Unknown"},
		{strings.Replace(crd("Broken", "a"), "storage: true", "storage: false", 1), "storage version"},
	}
	manifests := []string{fmt.Sprintf(good, "first"), fmt.Sprintf(good, "last")}
	for _, item := range bad {
		manifests = append(manifests, item[0])
	}
	refusals, err := server.Seed(t.Context(), items(t, manifests...))
	must(t, err)
	wantEqual(t, len(bad), len(refusals))
	for i, refusal := range refusals {
		if refusal.Index != i+2 || !strings.Contains(refusal.Reason, bad[i][1]) {
			t.Errorf("got %+v, want item %d and %q", refusal, i+2, bad[i][1])
		}
	}
	list, err := clientFor(server.Config, parse(t, manifests[0])).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	wantEqual(t, 1, len(list.Items))
	wantEqual[any](t, map[string]any{"version": "last"}, list.Items[0].Object["data"])
}

func wantInOpenAPI(t *testing.T, config *rest.Config, field string) {
	t.Helper()
	paths, err := discovery.NewDiscoveryClientForConfigOrDie(config).OpenAPIV3().Paths()
	must(t, err)
	if paths["apis/example.com/v1"] == nil {
		t.Fatal("OpenAPI lacks example.com/v1")
	}
	document, err := paths["apis/example.com/v1"].Schema("application/json")
	must(t, err)
	wantEqual(t, true, strings.Contains(string(document), `"`+field+`"`))
}

func seedServesCRDs(t *testing.T, server *sandbox.Server) {
	withWebhook := crd("Gadget", "size") + `  conversion: {strategy: Webhook, webhook: {clientConfig: {url: "https://127.0.0.1:1"}}}`
	seed(t, server, custom("Gadget", "size: 9007199254740993"), withWebhook)
	wantEqual[any](t, map[string]any{"size": int64(9007199254740993)}, get(t, server.Config, custom("Gadget", "")).Object["spec"])
	strategy, _, _ := unstructured.NestedString(get(t, server.Config, withWebhook).Object, "spec", "conversion", "strategy")
	wantEqual(t, "None", strategy)

	for round := range 10 {
		field := fmt.Sprint("field", round)
		_, err := apply(t, server.Config, custom("Gadget", field+": 1"), metav1.DryRunAll)
		wantError(t, err, "field not declared in schema")
		seed(t, server, crd("Gadget", "size", field))
		mustApply(t, server.Config, custom("Gadget", field+": 1"), metav1.DryRunAll)
		wantInOpenAPI(t, server.Config, field)
	}
}

func seedWaitsForAppliedCRDs(t *testing.T, server *sandbox.Server) {
	for _, field := range []string{"early", "late"} {
		mustApply(t, server.Config, strings.Replace(crd("Applied", field), ", uid: uid-of-applieds", "", 1))
		seed(t, server)
		mustApply(t, server.Config, custom("Applied", field+": 1"), metav1.DryRunAll)
		wantInOpenAPI(t, server.Config, field)
	}
}

func seedInformsAdmission(t *testing.T, server *sandbox.Server) {
	seed(t, server,
		`{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: baseline}}}`,
		`{apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: strict}, spec: {limits: [{type: Container, default: {cpu: 123m}}]}}`,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 42, globalDefault: true}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: never-called},
		  webhooks: [{name: a.example.com, clientConfig: {url: "https://127.0.0.1:1"}, failurePolicy: Fail, sideEffects: None,
		    admissionReviewVersions: [v1], rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}`)
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: strict}, spec: {hostPID: %t, containers: [{name: a, image: a}]}}`
	spec := mustApply(t, server.Config, fmt.Sprintf(pod, false), metav1.DryRunAll).Object["spec"].(map[string]any)
	wantEqual[any](t, int64(42), spec["priority"])
	wantEqual(t, true, strings.Contains(fmt.Sprint(spec["containers"]), "cpu:123m"))
	_, err := apply(t, server.Config, fmt.Sprintf(pod, true), metav1.DryRunAll)
	wantError(t, err, "violates PodSecurity")
}

func seedTakesALargeBatch(t *testing.T, server *sandbox.Server) {
	const count = 10000
	var definitions []string
	for i := range 12 {
		long := "{type: integer, description: " + strings.Repeat("x", 500<<10) + "}"
		definitions = append(definitions, strings.Replace(crd(fmt.Sprint("Large", i), "a"), "{type: integer}", long, 1))
	}
	batch := items(t, definitions...)
	for i := range count {
		object := parse(t, custom("Large0", "a: 1"))
		object.SetName(fmt.Sprint("object-", i))
		batch = append(batch, sandbox.Item{Group: "example.com", Resource: "large0s", Object: object.Object})
	}
	refusals, err := server.Seed(t.Context(), batch)
	must(t, err)
	wantEqual(t, 0, len(refusals))
	list, err := clientFor(server.Config, parse(t, custom("Large0", ""))).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	wantEqual(t, count, len(list.Items))
}

func TestSeedNeedsOfflineAndTheAdministrator(t *testing.T) {
	_, err := start(t, sandbox.Options{}).Seed(t.Context(), nil)
	wantError(t, err, "not offline")

	server := start(t, sandbox.Options{Offline: true})
	server.Config.BearerToken = ""
	_, err = server.Seed(t.Context(), nil)
	wantError(t, err, "forbidden")
}
