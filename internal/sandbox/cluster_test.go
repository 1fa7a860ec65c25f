package sandbox_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/internal/testenv"
)

func TestAReadySandboxHasWhatEveryClusterHas(t *testing.T) {
	for _, offline := range []bool{false, true} {
		client := kubernetes.NewForConfigOrDie(start(t, sandbox.Options{Offline: offline}).Config).RESTClient()
		for path, want := range map[string]string{
			"/api/v1/namespaces/default":                                         "Active",
			"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings":             "system:discovery",
			"/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/roles":    "extension-apiserver-authentication-reader",
			"/apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-admin":      `"kube-apiserver"`,
			"/apis/scheduling.k8s.io/v1/priorityclasses/system-cluster-critical": "2000000000",
			"/metrics":                 "apiserver_request_total",
			"/openapi/v2":              `"#/definitions/io.k8s.api.apps.v1.Deployment"`,
			"/openapi/v3":              "apis/apps/v1?hash=",
			"/openapi/v3/apis/apps/v1": "io.k8s.api.apps.v1.Deployment",
			"/openapi/v3/apis/apiextensions.k8s.io/v1": "CustomResourceDefinition",
		} {
			body, err := client.Get().AbsPath(path).DoRaw(t.Context())
			if err != nil || !strings.Contains(string(body), want) {
				t.Errorf("offline %t: %s lacks %s: %v", offline, path, want, err)
			}
		}
	}
}

func TestControllersFinishDeletes(t *testing.T) {
	config, namespace := testenv.Config(t), testenv.Namespace(t)
	remove := func(object *unstructured.Unstructured) {
		must(t, clientFor(config, object).Delete(t.Context(), object.GetName(), metav1.DeleteOptions{}))
	}
	awaitGone := func(object *unstructured.Unstructured) {
		eventually(t, object.GetKind()+" is gone", func() bool {
			_, err := clientFor(config, object).Get(t.Context(), object.GetName(), metav1.GetOptions{})
			return apierrors.IsNotFound(err)
		})
	}
	version := testenv.InstallCRD(t, "Owner", `{"type": "object"}`).GroupVersion()
	owner := mustApply(t, config, fmt.Sprintf(`{apiVersion: %s, kind: Owner, metadata: {name: a, namespace: %s}}`, version, namespace))
	claim := mustApply(t, config, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim,
	  metadata: {name: a, namespace: %s, ownerReferences: [{apiVersion: %s, kind: Owner, name: a, uid: %s}]},
	  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, namespace, version, owner.GetUID()))
	remove(owner)
	awaitGone(claim)

	quota := fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: %s}, spec: {hard: {secrets: 1}}}`, namespace)
	mustApply(t, config, quota)
	eventually(t, "the quota is counted", func() bool { return strings.Contains(fmt.Sprint(get(t, config, quota).Object["status"]), "used") })
	eventually(t, "roles are aggregated", func() bool {
		return get(t, config, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: view}}`).Object["rules"] != nil
	})
	whole := parse(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`}}`)
	remove(whole)
	awaitGone(whole)
}

// The offline dialer refuses even loopback, which shows that these paths go through the sandbox's
// dialer without aiming a request at any other address.
func TestOutgoingCallsGoThroughTheDialer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	server := start(t, sandbox.Options{Offline: true})
	seed(t, server,
		fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: a},
		  status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}}`, port),
		`{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {nodeName: a, containers: [{name: a}]}}`)
	_, err = kubernetes.NewForConfigOrDie(server.Config).RESTClient().Get().AbsPath("/api/v1/namespaces/default/pods/a/log").Do(t.Context()).Get()
	wantError(t, err, "the sandbox refuses to dial")

	mustApply(t, server.Config, strings.Replace(crd("Converted", "a"), ", uid: uid-of-converteds", "", 1)+fmt.Sprintf(`
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:%d"}}}`, port))
	seed(t, server)
	_, err = apply(t, server.Config, `{apiVersion: example.com/v2, kind: Converted, metadata: {name: a, namespace: default}}`)
	wantError(t, err, "the sandbox refuses to dial")
}
