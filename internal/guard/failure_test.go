package guard

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestDeniesWithoutRights(t *testing.T) {
	c := newCluster(t)
	c.register(startGuard(t, c.as("nobody")))
	ns, crd := c.namespace(), c.crd("Namespaced")

	wantError(t, ns.delete(), "cannot check Namespace "+ns.GetName(), "forbidden")
	wantError(t, crd.delete(), "cannot check CustomResourceDefinition "+crd.GetName(), "forbidden")
	err := c.evict(c.pod(ns.GetName(), "web"))
	wantError(t, err, "cannot check Pod "+ns.GetName()+"/web", "forbidden")
	if !apierrors.IsTooManyRequests(err) {
		t.Errorf("a drain would not retry after %#v", err)
	}
}

// The eviction webhook fails open, so a guard that waited for its lookup would let the Pod go.
func TestDeniesAnEvictionWhenTheLookupHangs(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	c := newCluster(t)
	c.register(startGuard(t, &rest.Config{Host: silent.URL}))

	wantError(t, c.evict(c.pod(c.namespace().GetName(), "web")), "cannot check Pod", "deadline exceeded")
}

func TestDeniesANamespaceWhileAnAPIGroupIsBroken(t *testing.T) {
	broken := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(broken.Close)
	c, _ := guarded(t)
	empty, holder := c.namespace(), c.namespace()
	check(t, c.configMap(holder, "settings").protect())
	crd := c.crd("Namespaced")

	c.create(`{apiVersion: v1, kind: Service, metadata: {namespace: default, name: loopback}, spec: {type: ExternalName, externalName: 127.0.0.1}}`)
	service := c.create(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.broken.test},
		spec: {group: broken.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true,
			service: {namespace: default, name: loopback, port: %d}}}`, broken.Listener.Addr().(*net.TCPAddr).Port)
	t.Cleanup(func() {
		check(t, service.delete())
		eventually(t, "the Namespace can go", func() bool { return empty.delete() == nil })
	})
	eventually(t, "discovery has the group", func() bool { return empty.delete(metav1.DryRunAll) != nil })

	wantError(t, empty.delete(), "cannot check Namespace", "broken.test/v1")
	wantError(t, holder.delete(), "/settings (and perhaps others")
	check(t, crd.delete())
}

func TestDeniesACRDThatServesNoVersion(t *testing.T) {
	c, _ := guarded(t)
	crd := c.crd("Cluster")
	check(t, c.widget(crd, "", "gear").protect())
	check(t, crd.patch(`{"spec": {"versions": [{"name": "v1", "served": false, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`))
	wantError(t, crd.delete(), "cannot check", "serves no version")
}

func TestAllowsACRDThatWasNeverEstablished(t *testing.T) {
	c, _ := guarded(t)
	group := c.crd("Cluster").Object["spec"].(map[string]any)["group"]
	clash := c.create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: others.%[1]s},
		spec: {group: %[1]s, scope: Cluster, names: {plural: others, kind: Widget}, versions: [
			{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group)
	check(t, clash.delete())
}

func TestDeadGuard(t *testing.T) {
	c := newCluster(t)
	g := startGuard(t, c.asGuard())
	c.registerAsInstalled(g)
	ns, crd := c.namespace(), c.crd("Namespaced")
	kept := c.configMap(ns, "kept")
	check(t, kept.protect())
	check(t, g.stop())

	// What it would have had to judge stays.
	for _, o := range []object{kept, ns, crd} {
		wantError(t, o.delete(), "failed calling webhook")
	}

	// Ordinary deletes and updates work, and so does lifting the protection.
	check(t, c.configMap(ns, "plain").delete())
	check(t, c.widget(crd, ns.GetName(), "plain").delete())
	check(t, kept.patch(`{"data": {"a": "b"}}`))
	check(t, kept.lift())
	check(t, kept.client.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))

	// A drain works to its end, the kubelet's part included, even for a protected Pod.
	check(t, c.evict(c.pod(ns.GetName(), "plain")))
	pod := c.pod(ns.GetName(), "protected")
	check(t, pod.protect())
	check(t, c.evict(pod))
	check(t, pod.patch(`{"metadata": {"annotations": {"stopping": "yes"}}}`))
	check(t, pod.client.Delete(t.Context(), pod.GetName(), *metav1.NewDeleteOptions(0)))

	// It can be repaired or removed, even if someone labelled its parts.
	own := c.pod(name, "guard")
	check(t, own.protect())
	check(t, own.delete())
	objects := installed(t)
	check(t, c.object(objects["Namespace"]).delete(metav1.DryRunAll))
	registration := c.object(objects["ValidatingWebhookConfiguration"])
	check(t, registration.protect())
	check(t, registration.delete(metav1.DryRunAll))
}
