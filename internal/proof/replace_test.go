package proof

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

func TestImmutableFields(t *testing.T) {
	t.Parallel()
	binding := func(role string) string {
		return doc("rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+role+"}")
	}
	claims := func(size string) string {
		return withPod("StatefulSet", "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}}],", "", "")
	}
	job := func(image string) string {
		return doc("batch/v1", "Job", "spec: {template: {metadata: {annotations: {about: sets up the admission webhook}}, spec: {restartPolicy: Never, containers: [{name: a, image: "+image+"}]}}}")
	}
	balancer := func(class string) string {
		return service("type: LoadBalancer, loadBalancerClass: example.com/" + class + ", ports: [{port: 80, nodePort: 30007}]")
	}
	gadget := custom(t, `{"type": "object", "properties": {"zone": {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
		"class": {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "Immutable field."}]}}}`)
	for _, c := range []struct{ name, old, file, field string }{
		{"a binding's role", binding("a"), binding("b"), "roleRef"},
		{"a Secret's type", doc("v1", "Secret", "stringData: {a: b}"), doc("v1", "Secret", "type: example.com/a, stringData: {a: b}"), "type"},
		{"a Secret's type left out", doc("v1", "Secret", "type: example.com/a"), doc("v1", "Secret", ""), "type"},
		{"claim templates", claims("1Gi"), claims("2Gi"), "spec.volumeClaimTemplates"},
		{"a Job's pod", job("a"), job("b"), "spec.template"},
		{"a Service with its own node port", balancer("a"), balancer("b"), "spec.loadBalancerClass"},
		{"a transition rule", gadget("zone: a"), gadget("zone: b"), "spec.zone"},
		{"a transition rule with a message", gadget("class: a"), gadget("class: b"), "spec.class"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.converge(c.old, plain)
			uid := object.UID(w.get(c.old))
			if p := w.refused(c.file, plain, plan.CodeImmutable); p.Path != c.field || !strings.Contains(p.Hint, "--replace") {
				t.Errorf("the problem is at %s: %s %s", p.Path, p.Message, p.Hint)
			}
			if planned := w.converge(c.file, replace); planned.Action != plan.Replace || object.UID(w.get(c.file)) == uid {
				t.Errorf("it was not replaced: %s", summary(planned))
			}
		})
	}
}

func TestReplacementUnderAStampingWebhook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	testenv.Mutating(t, w.namespace, "configmaps", []string{"CREATE"}, func(r *admissionv1.AdmissionRequest, o map[string]any) {
		object.Get[object.Object](o, "metadata")["annotations"] = object.Object{"stamp": string(r.UID)}
	})
	w.converge(doc("v1", "ConfigMap", "immutable: true, data: {a: b}"), plain)
	for _, c := range w.converge(doc("v1", "ConfigMap", "immutable: true, data: {a: c}"), replace).Changes {
		if c.KnownAfterApply != (c.Path == "metadata.annotations.stamp") {
			t.Errorf("%s is known after apply: %t", c.Path, c.KnownAfterApply)
		}
	}
}

func TestWordsAloneReplaceNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.converge(withPod("Deployment", "", "", ""), plain)
	w.refused(withPod("Deployment", "", "serviceAccountName: it is immutable,", ""), plain, plan.CodeInvalid)

	w.converge(doc("v1", "ConfigMap", "data: {a: b}"), plain)
	testenv.Validating(t, w.namespace, "configmaps", []string{"UPDATE"}, func(*admissionv1.AdmissionRequest) error {
		return errors.New("data.a: Invalid value: field is immutable")
	})
	w.refused(doc("v1", "ConfigMap", "data: {a: c}"), replace, plan.CodeDenied)
}

func TestSecretQuotedByAWebhook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	phrase := strings.Repeat("swordfish marlin ", 60)
	w.converge(doc("v1", "Secret", "stringData: {a: old-swordfish}"), plain)
	testenv.Validating(t, w.namespace, "secrets", []string{"UPDATE"}, func(r *admissionv1.AdmissionRequest) error {
		var old, now corev1.Secret
		err := errors.Join(json.Unmarshal(r.OldObject.Raw, &old), json.Unmarshal(r.Object.Raw, &now))
		escaped, _ := json.Marshal(string(now.Data["b"]))
		line, _, _ := strings.Cut(string(now.Data["c"]), "\n")
		return errors.Join(err, fmt.Errorf("weak: %s, was %q (%v); %s; bad line %s; in %s", now.Data["a"], old.Data["a"], old.Data["a"], escaped, line, r.Object.Raw))
	})
	file := doc("v1", "Secret", `stringData: {a: `+phrase+`, b: "<swordfish>", c: "one swordfish\ntwo"}`)
	if p := w.refused(file, plain, plan.CodeDenied); !strings.Contains(p.Message, "weak: ") {
		t.Errorf("the webhook's reason is lost: %s", p.Message)
	}
	text := object.JSON(w.plan(file, plain).Plan)
	for _, spelling := range []string{"swordfish", "marlin", "c3dvcmRmaXNo", "115 119 111"} {
		if strings.Contains(text, spelling) {
			t.Errorf("%s shows in %s", spelling, text)
		}
	}
}
