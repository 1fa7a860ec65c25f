package proof

import (
	"errors"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

func (w world) set(file, manager, at, value string) {
	w.Helper()
	w.edit(file, manager, func(o object.Object) object.Object { return path(at).With(o, w.parse("v: " + value)["v"]) })
}

// Each case has another writer's value which the file does not set, and which rules the file's out.
func TestOneOfHeldByAnotherWriter(t *testing.T) {
	t.Parallel()
	gadget := custom(t, `{"type": "object", "x-kubernetes-validations": [{"rule": "!(has(self.disk) && has(self.bucket))"}],
		"properties": {"size": {"type": "integer"}, "disk": {"type": "string"}, "bucket": {"type": "string"}}}`)
	for _, c := range []struct{ name, old, file, theirs, mine, beside string }{
		{
			"probe", withPod("Deployment", "", "", "livenessProbe: {tcpSocket: {port: 80}}"), withPod("Deployment", "", "", "livenessProbe: {grpc: {port: 80}}, tty: true"),
			app + ".livenessProbe.tcpSocket", app + ".livenessProbe.grpc", app + ".tty",
		},
		{
			"variable", withPod("Deployment", "", "", "env: [{name: A, value: a}]"),
			withPod("Deployment", "", "", "env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: b}}}], tty: true"),
			app + ".env[name=A].value", app + ".env[name=A].valueFrom", app + ".tty",
		},
		{
			"volume", withPod("Deployment", "", "volumes: [{name: a, emptyDir: {}}],", ""), withPod("Deployment", "", "volumes: [{name: a, configMap: {name: a}}],", "tty: true"),
			"spec.template.spec.volumes[name=a].emptyDir", "spec.template.spec.volumes[name=a].configMap", app + ".tty",
		},
		{
			"port of the same name", service("ports: [{name: http, port: 80}]"), service("selector: {a: b}, ports: [{name: http, port: 8080}]"),
			"spec.ports[port=80,protocol=TCP]", "spec.ports[port=8080,protocol=TCP]", "spec.selector",
		},
		{"rule on the whole spec", gadget("disk: a"), gadget("bucket: b, size: 2"), "spec.disk", "spec.bucket", "spec.size"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.create(c.old, "installer")
			if p := w.refused(c.file, plain, plan.CodeConflict); p.Owner != "installer" || p.Path != c.theirs {
				t.Errorf("the conflict is with %q at %s", p.Owner, p.Path)
			}
			w.problem(w.converge(c.file, yield), plan.CodeKept)
			if stored := w.get(c.file); !path(c.theirs).In(stored) || path(c.mine).In(stored) || !path(c.beside).In(stored) {
				t.Errorf("keeping theirs stores %s", object.JSON(stored["spec"]))
			}
			w.converge(c.file, take)
			if stored := w.get(c.file); path(c.theirs).In(stored) || !path(c.mine).In(stored) {
				t.Errorf("taking stores %s", object.JSON(stored["spec"]))
			}
		})
	}
}

func TestLockThatAWebhookUpholdsIsNotTaken(t *testing.T) {
	t.Parallel()
	gadget, w := custom(t, `{"type": "object", "properties": {"size": {"type": "integer"}, "locked": {"type": "boolean"}}}`), newWorld(t)
	w.converge(gadget("size: 1"), plain)
	w.set(gadget(""), "other", "spec.locked", "true")
	testenv.Validating(t, w.namespace, "gadgets", []string{"UPDATE"}, func(r *admissionv1.AdmissionRequest) error {
		if object.Get[bool](w.parse(string(r.Object.Raw)), "spec", "locked") {
			return errors.New("it is locked")
		}
		return nil
	})
	w.refused(gadget("size: 2"), take, plan.CodeDenied)
}

func TestKeep(t *testing.T) {
	t.Parallel()
	gadget := custom(t, `{"type": "object", "properties": {"hooks": {"type": "array", "items": {"type": "object",
		"properties": {"name": {"type": "string"}, "url": {"type": "string"}, "ca": {"type": "string"}}}}}}`)
	for _, c := range []struct{ name, old, at, theirs, keep, file, check, want string }{
		{
			"a wildcard in a keyed list", withPod("Deployment", "", "", ""), app + ".image", "app:2", "spec.template.spec.containers[*].image",
			withPod("Deployment", "", "", "tty: true"), app + ".image", "app:2",
		},
		{
			"a value that only belay holds", withPod("Deployment", "replicas: 3,", "", ""), "metadata.labels.a", "b", "spec.replicas",
			withPod("Deployment", "", "", "tty: true"), "spec.replicas", "3",
		},
		{
			"inside an atomic list that the file leaves alone", gadget("hooks: [{name: a, ca: none}]"), "spec.hooks[0].ca", "real", "spec.hooks[*].ca",
			gadget("hooks: [{name: a, ca: none}]"), "spec.hooks", "[{name: a, ca: real}]",
		},
		{
			"inside an atomic list that the file reorders", gadget("hooks: [{name: a, ca: real}]"), "metadata.labels.a", "b", "spec.hooks[*].ca",
			gadget("hooks: [{name: b, ca: none}, {name: a, url: x}]"), "spec.hooks", "[{name: b, ca: none}, {name: a, url: x, ca: real}]",
		},
		{
			"inside an atomic list without names", gadget("hooks: [{url: a, ca: one}, {url: b, ca: two}]"), "metadata.labels.a", "b", "spec.hooks[*].ca",
			gadget("hooks: [{url: b}]"), "spec.hooks", "[{url: b, ca: two}]",
		},
		{
			"inside an atomic map", service("selector: {app: a, colour: blue}, ports: [{port: 80}]"), "spec.selector.colour", "green", "spec.selector.colour",
			service("selector: {app: a, colour: blue}, ports: [{port: 81}]"), "spec.selector", "{app: a, colour: green}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.converge(c.old, plain)
			w.set(c.old, "other", c.at, c.theirs)
			w.converge(c.file, belay.PlanOptions{Keep: []string{c.keep}})
			w.is(c.file, c.check, c.want)
		})
	}
}

func TestRemovedItemWithAnotherWritersField(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	old := withPod("Deployment", "", "", "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]")
	w.converge(old, plain)
	w.set(old, "other", app+".ports[containerPort=53,protocol=UDP].name", "theirs")
	if p := w.problem(w.converge(withPod("Deployment", "", "", "ports: [{containerPort: 53}]"), plain), plan.CodeDisplaced); p.Owner != "other" {
		t.Errorf("the field is said to be %q's", p.Owner)
	}
}
