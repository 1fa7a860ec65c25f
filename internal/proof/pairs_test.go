package proof

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestOtherKindsAreHistoryFree goes from one manifest to the other and back, for defaults that the generators do not reach.
func TestOtherKindsAreHistoryFree(t *testing.T) {
	t.Parallel()
	policy := func(spec string) string {
		return doc("networking.k8s.io/v1", "NetworkPolicy", "spec: {podSelector: {}, "+spec+"}")
	}
	autoscaler := func(spec string) string {
		return doc("autoscaling/v2", "HorizontalPodAutoscaler", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, "+spec+"}")
	}
	controller := func(labels string) string {
		return doc("v1", "ReplicationController", "spec: {template: {metadata: {labels: "+labels+"}, spec: {containers: [{name: a, image: a}]}}}")
	}
	budget := func(spec string) string { return doc("policy/v1", "PodDisruptionBudget", "spec: {"+spec+"}") }
	ingress := func(spec string) string {
		return doc("networking.k8s.io/v1", "Ingress", "spec: {defaultBackend: {"+spec+"}}")
	}
	deployment := func(pod, container string) string { return withPod("Deployment", "", pod, container) }
	for name, pair := range map[string][2]string{
		"policy types from rules":     {policy("ingress: [{}]"), policy("egress: [{}]")},
		"a selector from labels":      {controller("{a: b}"), controller("{c: d}")},
		"scaling rules":               {autoscaler(""), autoscaler("behavior: {scaleUp: {stabilizationWindowSeconds: 5}}")},
		"scaling rules each way":      {autoscaler("behavior: {scaleDown: {selectPolicy: Min}}"), autoscaler("behavior: {scaleUp: {selectPolicy: Min}}")},
		"an empty selector":           {budget("minAvailable: 1, selector: {matchLabels: {a: b}}"), budget("maxUnavailable: 1, selector: {}")},
		"a backend":                   {ingress("service: {name: a, port: {number: 80}}"), ingress("resource: {kind: A, name: a}")},
		"a port's name or number":     {ingress("service: {name: a, port: {number: 80}}"), ingress("service: {name: a, port: {name: b}}")},
		"a hook":                      {deployment("", "lifecycle: {preStop: {httpGet: {port: 80}}}"), deployment("", "lifecycle: {preStop: {sleep: {seconds: 1}}}")},
		"the host's network":          {deployment("hostNetwork: true,", "ports: [{containerPort: 80}]"), deployment("", "ports: [{containerPort: 80}]")},
		"an emptied struct":           {deployment("affinity: {nodeAffinity: {}},", "securityContext: {runAsUser: 1}"), deployment("affinity: {},", "securityContext: {}")},
		"a key from data to binary":   {doc("v1", "ConfigMap", "data: {a: b}"), doc("v1", "ConfigMap", "binaryData: {a: Yg==}")},
		"a target port spelt as 0":    {service("clusterIP: None, ports: [{port: 80, targetPort: 0}]"), service("clusterIP: None, ports: [{port: 80, targetPort: 81}]")},
		"a default spelt as empty":    {deployment("", "imagePullPolicy: ''"), deployment("", "imagePullPolicy: Never")},
		"a key's default spelt empty": {deployment("", "ports: [{containerPort: 80, protocol: ''}]"), deployment("", "ports: [{containerPort: 80}]")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, file := range []string{pair[0], pair[1], pair[0]} {
				planned := w.converge(file, plain)
				if d := cmp.Diff(w.fresh(file), w.content(file)); d != "" {
					t.Fatalf("what is stored (+) is not what a fresh create gives (-):\n%s\n%s", d, summary(planned))
				}
			}
		})
	}
}
