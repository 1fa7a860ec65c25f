package proof

import (
	"errors"
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

var (
	plain   = belay.PlanOptions{}
	take    = belay.PlanOptions{OnConflict: belay.ConflictTake}
	yield   = belay.PlanOptions{OnConflict: belay.ConflictKeep}
	replace = belay.PlanOptions{Replace: true}
)

const app = "spec.template.spec.containers[name=app]"

// doc returns a manifest of an object named web.
func doc(apiVersion, kind, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: web}, %s}", apiVersion, kind, fields)
}

// withPod returns a workload with more fields in its spec, its pod and its container.
func withPod(kind, spec, pod, container string) string {
	return doc("apps/v1", kind, "spec: {"+spec+" selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {"+
		pod+" containers: [{name: app, image: 'app:1', "+container+"}]}}}")
}

func service(spec string) string { return doc("v1", "Service", "spec: {"+spec+"}") }

// custom defines a kind, and returns what makes its manifests from a spec.
func custom(t *testing.T, schema string) func(spec string) string {
	version := testenv.InstallCRD(t, "Gadget", schema).GroupVersion().String()
	return func(spec string) string { return doc(version, "Gadget", "spec: {"+spec+"}") }
}

// create writes the object as another writer, which then owns its defaults too.
func (w world) create(file, manager string) {
	w.Helper()
	resource, u := w.resource(file)
	_, err := resource.Create(ctx, u, metav1.CreateOptions{FieldManager: manager})
	w.must(err)
}

func (w world) applyAs(file, manager string) {
	w.Helper()
	resource, u := w.resource(file)
	_, err := resource.Apply(ctx, u.GetName(), u, metav1.ApplyOptions{FieldManager: manager, Force: true})
	w.must(err)
}

func (w world) hasCause(o plan.Object, at string, cause plan.Cause) {
	w.Helper()
	for _, c := range o.Changes {
		if c.Path == at && c.Cause == cause {
			return
		}
	}
	w.Fatalf("no change of %s has the cause %s: %s", at, cause, summary(o))
}

func TestSilentStaleDefaults(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.converge(withPod("DaemonSet", "", "serviceAccountName: a,", ""), plain)
	file := withPod("DaemonSet", "updateStrategy: {type: OnDelete},", "", "")
	planned := w.converge(file, plain)
	w.hasCause(planned, "spec.updateStrategy.rollingUpdate", plan.CauseRepair)
	w.is(file, "spec.updateStrategy", "{type: OnDelete}")
	w.is(file, "spec.template.spec.serviceAccountName", "null")
	w.is(file, "metadata.generation", "2")
}

// A StatefulSet's partition is defaulted only when the strategy's type is.
func TestDefaultHeldBackByAnother(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.converge(withPod("StatefulSet", "updateStrategy: {rollingUpdate: {partition: 1}},", "", ""), plain)
	file := withPod("StatefulSet", "updateStrategy: {},", "", "")
	w.converge(file, plain)
	w.is(file, "spec.updateStrategy.rollingUpdate.partition", "0")
}

func TestWebhookDefaultInAOneOf(t *testing.T) {
	const fields = `"properties": {"size": {"type": "integer"}, "note": {"type": "string"}, "disk": {"type": "string"}, "bucket": {"type": "string"}}`
	const rule = `"x-kubernetes-validations": [{"rule": "!(has(self.disk) && has(self.bucket))"}], `
	for _, c := range []struct {
		name, rule string
		defaultsOn []string
		validates  bool
	}{
		{"silent", "", []string{"CREATE", "UPDATE"}, false},
		{"refused by a rule", rule, []string{"CREATE", "UPDATE"}, false},
		{"set at creation and refused by a rule", rule, []string{"CREATE"}, false},
		{"refused by a webhook", "", []string{"CREATE", "UPDATE"}, true},
		{"set at creation and refused by a webhook", "", []string{"CREATE"}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			gadget, w := custom(t, `{"type": "object", `+c.rule+fields+`}`), newWorld(t)
			testenv.Mutating(t, w.namespace, "gadgets", c.defaultsOn, func(_ *admissionv1.AdmissionRequest, o map[string]any) {
				spec := object.Get[object.Object](o, "spec")
				if spec["note"] = "stays"; spec["bucket"] == nil && spec["disk"] == nil {
					spec["disk"] = "standard"
				}
			})
			if c.validates {
				testenv.Validating(t, w.namespace, "gadgets", []string{"UPDATE"}, func(r *admissionv1.AdmissionRequest) error {
					if spec := object.Get[object.Object](w.parse(string(r.Object.Raw)), "spec"); spec["bucket"] != nil && spec["disk"] != nil {
						return errors.New("set only one store")
					}
					return nil
				})
			}
			w.converge(gadget("size: 1"), plain)
			w.hasCause(w.converge(gadget("size: 1, bucket: a"), plain), "spec.disk", plan.CauseRepair)
			w.is(gadget(""), "spec", "{size: 1, bucket: a, note: stays}")
		})
	}
}

func TestEmptyListInACustomResource(t *testing.T) {
	t.Parallel()
	const set = `{"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}`
	gadget := custom(t, `{"type": "object", "properties": {"size": {"type": "integer"}, "tags": `+set+`},
		"group": {"type": "object", "properties": {"tags": `+set+`}}}, "always": `+set+`, "default": []}}}`)
	w := newWorld(t)
	for _, spec := range []string{"tags: [a]", "tags: []", "", "tags: []", "tags: [a]", "", "group: {tags: []}", "", "group: {tags: [a]}", "group: {tags: []}", "group: {}", ""} {
		w.converge(gadget("size: 1, "+spec), plain)
		w.is(gadget(""), "spec", "{size: 1, always: [], "+spec+"}")
	}
	// Nothing records who applied an empty list, so beside another applier it may be theirs.
	w.applyAs(gadget("size: 1, tags: []"), "other")
	w.settled(gadget("size: 1"), plain)
}

func TestEmptyValueAfterEmptyMap(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.converge(withPod("Deployment", "", "nodeSelector: {},", ""), plain)
	file := withPod("Deployment", "", `nodeSelector: {edge: ""},`, "")
	w.converge(file, plain)
	w.is(file, "spec.template.spec.nodeSelector", `{edge: ""}`)
}

func TestHeadlessServiceSaysThatItStaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.converge(service("clusterIP: None, ports: [{port: 80}]"), plain)
	if p := w.problem(w.converge(service("ports: [{port: 80}]"), plain), plan.CodeRetained); p.Path != "spec.clusterIP" {
		t.Errorf("%s is said to stay", p.Path)
	}
}

func TestObjectWithNoManagedFields(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	old, file := withPod("Deployment", "", "", "workingDir: /theirs"), withPod("Deployment", "strategy: {type: Recreate},", "", "")
	w.create(old, "installer")
	w.patch(old, "installer", "metadata: {managedFields: [{}]}")
	w.is(old, "metadata.managedFields", "null")
	w.refused(file, plain, plan.CodeConflict)
	w.converge(file, take)
	w.is(file, "spec.strategy", "{type: Recreate}")
	w.is(file, app+".workingDir", "/theirs")
}

func TestTwoVersionsOfOneObject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, "
	v1 := func(spec string) string {
		return doc("autoscaling/v1", "HorizontalPodAutoscaler", "spec: {"+target+spec+"}")
	}
	v2 := func(spec string) string {
		return doc("autoscaling/v2", "HorizontalPodAutoscaler", "spec: {"+target+spec+"}")
	}
	const metrics = "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]"
	w.converge(v1("minReplicas: 2, targetCPUUtilizationPercentage: 50"), plain)
	w.converge(v2(metrics), plain)
	w.is(v2(""), "spec.minReplicas", "1")
	// The server's conversion hides from it that the target was belay's.
	if p := w.problem(w.converge(v1(""), plain), plan.CodeRetained); p.Path != "spec.targetCPUUtilizationPercentage" {
		t.Errorf("%s is said to stay", p.Path)
	}

	w.patch(v1(""), "other", "spec: {targetCPUUtilizationPercentage: 70}")
	if p := w.refused(v2(metrics), plain, plan.CodeConflict); p.Owner != "other" || p.Path != "spec.metrics" {
		t.Errorf("the conflict is with %q at %s: %s", p.Owner, p.Path, p.Message)
	}
	w.converge(v2(metrics), yield)
	w.is(v1(""), "spec.targetCPUUtilizationPercentage", "70")
	w.converge(v2(metrics), take)
	w.is(v1(""), "spec.targetCPUUtilizationPercentage", "60")
}

func TestAdoptedStringData(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.applyAs(doc("v1", "Secret", "stringData: {a: one, b: two}"), "kubectl")
	file := doc("v1", "Secret", "stringData: {a: one}")
	w.converge(file, belay.PlanOptions{Adopt: []string{"kubectl"}})
	w.is(file, "data", "{a: b25l}")
}
