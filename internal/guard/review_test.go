package guard

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Each way is refused while the label is there, as a dry run too, and works once it is lifted.
func TestEachWayOfDeleting(t *testing.T) {
	type attempt func(dryRun ...string) error
	collection := func(o object) attempt {
		return func(dryRun ...string) error {
			return o.client.DeleteCollection(t.Context(), metav1.DeleteOptions{DryRun: dryRun}, metav1.ListOptions{})
		}
	}
	ways := map[string]func(c *cluster, ns object) (object, attempt){
		"by name": func(c *cluster, ns object) (object, attempt) {
			o := c.configMap(ns, "settings")
			return o, o.delete
		},
		"by name, with a finalizer": func(c *cluster, ns object) (object, attempt) {
			o := c.configMap(ns, "settings")
			check(c.t, o.patch(`{"metadata": {"finalizers": ["example.com/hold"]}}`))
			return o, o.delete
		},
		"a custom resource by name": func(c *cluster, ns object) (object, attempt) {
			o := c.widget(c.crd("Namespaced"), ns.GetName(), "gear")
			return o, o.delete
		},
		"a Namespace by name": func(_ *cluster, ns object) (object, attempt) { return ns, ns.delete },
		"a CRD by name": func(c *cluster, _ object) (object, attempt) {
			o := c.crd("Cluster")
			return o, o.delete
		},
		"by collection": func(c *cluster, ns object) (object, attempt) {
			o := c.configMap(ns, "settings")
			return o, collection(o)
		},
		"by eviction": func(c *cluster, ns object) (object, attempt) {
			o := c.pod(ns.GetName(), "web")
			return o, func(dryRun ...string) error { return c.evict(o, dryRun...) }
		},
		"with its Namespace": func(c *cluster, ns object) (object, attempt) {
			return c.configMap(ns, "settings"), ns.delete
		},
		"a custom resource with its Namespace": func(c *cluster, ns object) (object, attempt) {
			return c.widget(c.crd("Namespaced"), ns.GetName(), "gear"), ns.delete
		},
		"with its CRD": func(c *cluster, ns object) (object, attempt) {
			crd := c.crd("Namespaced")
			return c.widget(crd, ns.GetName(), "gear"), crd.delete
		},
		"with its cluster-scoped CRD": func(c *cluster, _ object) (object, attempt) {
			crd := c.crd("Cluster")
			return c.widget(crd, "", "gear"), crd.delete
		},
	}
	guarded(t)
	for name, prepare := range ways {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			o, remove := prepare(c, c.namespace())
			check(t, remove(metav1.DryRunAll))

			check(t, o.protect())
			named := o.GetKind() + " " + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
			for _, err := range []error{remove(metav1.DryRunAll), remove()} {
				wantError(t, err, named, "kubectl label ", "belay.dev/protect-")
				if !apierrors.IsForbidden(err) {
					t.Errorf("the status is not Forbidden: %#v", err)
				}
			}
			if !o.intact(t) {
				t.Fatal("the protected object went")
			}

			check(t, o.lift())
			check(t, remove())
			eventually(t, "the object goes", func() bool { return !o.intact(t) })
		})
	}
}

func TestProtectionCoversNothingElse(t *testing.T) {
	c, _ := guarded(t)
	ns, crd := c.namespace(), c.crd("Namespaced")
	check(t, c.pod(ns.GetName(), "kept").protect())
	check(t, c.widget(crd, ns.GetName(), "kept").protect())

	check(t, c.evict(c.pod(ns.GetName(), "neighbour")))
	check(t, c.namespace().delete())
	check(t, c.crd("Namespaced").delete())

	off := c.configMap(ns, "switched-off")
	check(t, off.patch(`{"metadata": {"labels": {"belay.dev/protect": "false"}}}`))
	check(t, off.delete())

	copied := c.create(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, metadata: {namespace: %s, name: web,
		labels: {belay.dev/protect: "true", endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}}`, ns.GetName())
	check(t, copied.delete())

	absent := c.pod(ns.GetName(), "absent")
	absent.SetName("never-there")
	if err := c.evict(absent); !apierrors.IsNotFound(err) {
		t.Errorf("evicting an absent Pod: got %v, want NotFound", err)
	}
}

func TestMessages(t *testing.T) {
	c, _ := guarded(t)
	ns := c.namespace()
	for i := range 7 {
		check(t, c.configMap(ns, fmt.Sprint("c", i)).protect())
	}
	wantError(t, ns.delete(), strings.ReplaceAll("Namespace NS holds ConfigMap NS/c0, ConfigMap NS/c1, ConfigMap NS/c2, "+
		"ConfigMap NS/c3, ConfigMap NS/c4 and 2 more, protected by the label belay.dev/protect=true. To lift the protection, "+
		"remove it from each, as in: kubectl label configmaps/c0 -n NS belay.dev/protect-", "NS", ns.GetName()))

	role := c.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "odd $(name)"}}`)
	check(t, role.protect())
	wantError(t, role.delete(), "ClusterRole odd $(name) is protected",
		"kubectl label 'clusterroles.rbac.authorization.k8s.io/odd $(name)' belay.dev/protect-")
}

func TestGarbageCollectorLeavesAProtectedDependent(t *testing.T) {
	c, g := guarded(t)
	ns := c.namespace()
	owner, dependent := c.configMap(ns, "owner"), c.configMap(ns, "dependent")
	check(t, dependent.patch(`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": %q}]}}`, owner.GetUID()))
	check(t, dependent.protect())

	check(t, owner.delete())
	eventually(t, "the collector tries", func() bool { return g.log.find(t, "name", "dependent") != nil })
	if !dependent.intact(t) {
		t.Fatal("the protected dependent went")
	}
	check(t, dependent.lift())
	eventually(t, "the collector takes it", func() bool { return !dependent.intact(t) })
}

func TestLabellingATerminatingObjectIsRefused(t *testing.T) {
	c, _ := guarded(t)
	pod := c.pod(c.namespace().GetName(), "web")
	check(t, pod.delete())
	wantError(t, pod.protect(), "Pod "+pod.GetNamespace()+"/web is already being deleted")
	check(t, pod.patch(`{"metadata": {"labels": {"other": "label"}}}`))
}
