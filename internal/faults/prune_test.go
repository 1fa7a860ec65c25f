package faults

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

const (
	idLabel    = "applyset.kubernetes.io/id"
	toolingKey = "applyset.kubernetes.io/tooling"
	kindsKey   = "applyset.kubernetes.io/contains-group-kinds"
)

var shop = belay.PlanOptions{Prune: "shop"}

func (f *fixture) record() object.Object { return build("v1", "Secret", f.ns, "shop", "") }

func (f *fixture) expectKinds(want string) {
	f.Helper()
	if got := object.Annotation(f.live(f.record()), kindsKey); got != want {
		f.Errorf("the record lists %q, want %q", got, want)
	}
}

// applyAs is a server-side apply by some other program.
func (f *fixture) applyAs(manager string, o object.Object) {
	f.Helper()
	u := &unstructured.Unstructured{Object: o}
	resource := schema.FromAPIVersionAndKind(u.GetAPIVersion(), "").GroupVersion().WithResource(strings.ToLower(u.GetKind()) + "s")
	_, err := testenv.Dynamic(f).Resource(resource).Namespace(u.GetNamespace()).Apply(f.Context(), u.GetName(), u, metav1.ApplyOptions{FieldManager: manager})
	must(f, err)
}

func TestARecordOfVersion1IsRead(t *testing.T) {
	f := newFixture(t)
	text, err := os.ReadFile("testdata/record-v1.json")
	must(t, err)
	record := decode(string(text))
	f.ns = object.Namespace(record)
	f.as(testenv.Config(t))
	members := []object.Object{f.configMap("old"), workload("Deployment", f.ns+"-other", "web", "a", "")}
	for _, o := range members {
		namespace := f.create(t, build("v1", "Namespace", "", object.Namespace(o), ""))
		defer f.call(http.MethodDelete, pathOf(namespace), nil)
		f.applyAs("belay", with(o, "labels", object.Object{memberLabel: object.Label(record, idLabel)}))
	}
	f.applyAs("belay", record)
	f.carryOut(f.plan(shop, f.configMap("new")))
	f.expectPresent(false, members...)
	f.expectKinds("ConfigMap")

	f.patch(record, metadata("annotations", toolingKey, "belay/v2"))
	if _, err := f.belay.Plan(t.Context(), parse(f.configMap("new")), shop); err == nil || !strings.Contains(err.Error(), "upgrade belay") {
		t.Errorf("a newer record gives the error %v", err)
	}
}

// The managers, labels and annotations here are those that kubectl 1.34 leaves.
func TestTakingOverASetFromKubectl(t *testing.T) {
	for _, mode := range []string{"client-side", "server-side"} {
		t.Run(mode, func(t *testing.T) {
			f := newFixture(t)
			sum := sha256.Sum256([]byte("shop." + f.ns + ".Secret."))
			id := "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1"
			f.applyAs("kubectl-applyset", with(with(f.record(), "labels", object.Object{idLabel: id}), "annotations", object.Object{
				toolingKey: "kubectl/v1.34.0", kindsKey: "ConfigMap,ServiceAccount", "applyset.kubernetes.io/additional-namespaces": "",
			}))
			stays, goes := build("v1", "ConfigMap", f.ns, "one", `"data": {"key": "value", "dropped": "x"}`), build("v1", "ServiceAccount", f.ns, "robot", "")
			for _, o := range []object.Object{stays, goes} {
				if with(o, "labels", object.Object{memberLabel: id}); mode == "server-side" {
					f.applyAs("kubectl", o)
					continue
				}
				with(o, "annotations", object.Object{object.LastApplied: object.JSON(o)})
				f.do(t, http.MethodPost, collection("v1", object.RefOf(o).Kind, f.ns)+"?fieldManager=kubectl-client-side-apply", o)
			}
			if _, err := f.belay.Plan(t.Context(), parse(f.configMap("one")), shop); err == nil || !strings.Contains(err.Error(), "--adopt kubectl") {
				t.Fatalf("without --adopt the error is %v", err)
			}
			f.carryOut(f.plan(belay.PlanOptions{Prune: "shop", Adopt: []string{"kubectl"}}, f.configMap("one")))
			f.expectPresent(false, goes)
			if data := f.live(stays)["data"]; !object.Equal(data, f.configMap("one")["data"]) {
				t.Errorf("the data is %v", data)
			}
			// The set is belay's now, and so is its member.
			f.carryOut(f.plan(shop, f.configMap("two")))
			f.expectPresent(false, stays)
		})
	}
}

func TestKeepMarkers(t *testing.T) {
	f := newFixture(t)
	account := func(name, field, key, value string) object.Object {
		return with(build("v1", "ServiceAccount", f.ns, name, ""), field, object.Object{key: value})
	}
	kept := []object.Object{
		account("helm", "annotations", "helm.sh/resource-policy", "keep"),
		account("argo", "annotations", "argocd.argoproj.io/sync-options", "Validate=false, Prune=false"),
		account("flux", "annotations", "kustomize.toolkit.fluxcd.io/prune", "disabled"),
		account("flux-label", "labels", "kustomize.toolkit.fluxcd.io/prune", "disabled"),
	}
	unmarked := account("plain", "annotations", "argocd.argoproj.io/sync-options", "Prune=true")
	f.carryOut(f.plan(shop, append(kept, unmarked)...))
	proposal := f.plan(shop, f.configMap("one"))
	f.expectProblem(proposal, plan.CodeKept, "helm.sh/resource-policy")
	f.carryOut(proposal)
	f.expectPresent(true, kept...)
	f.expectPresent(false, unmarked)
	f.expectKinds("ConfigMap,ServiceAccount")
}

func TestACopyOfTheLabelMakesNoMember(t *testing.T) {
	f := newFixture(t)
	f.carryOut(f.plan(shop, f.configMap("one")))
	original := f.live(f.configMap("one"))
	copyOf := func(name string) object.Object {
		o := with(f.configMap(name), "labels", object.Get[any](original, "metadata", "labels"))
		return with(o, "managedFields", object.ManagedFields(original))
	}
	copies := []object.Object{f.create(t, ownedBy(copyOf("owned"), original)), f.create(t, copyOf("loose"))}
	proposal := f.plan(shop, f.configMap("one"))
	f.expectProblem(proposal, plan.CodeKept, "did not put it there")
	f.carryOut(proposal)
	f.expectPresent(true, copies...)
}

func TestTwoRunsLoseTrackOfNoMember(t *testing.T) {
	first := func(t *testing.T) (*fixture, object.Object, object.Object) {
		f := newFixture(t)
		one, robot := f.configMap("one"), build("v1", "ServiceAccount", f.ns, "robot", "")
		f.carryOut(f.plan(shop, one, robot))
		return f, one, build("v1", "ServiceAccount", f.ns, "newcomer", "")
	}
	t.Run("the record is narrowed after the plan", func(t *testing.T) {
		f, one, newcomer := first(t)
		adds := f.plan(shop, one, newcomer)
		f.carryOut(f.plan(shop, one))
		f.carryOut(adds)
		f.expectKinds("ConfigMap,ServiceAccount")
	})
	t.Run("a member is added after the plan", func(t *testing.T) {
		f, one, newcomer := first(t)
		empties := f.plan(shop, one)
		f.carryOut(f.plan(shop, one, newcomer))
		f.carryOut(empties)
		f.expectKinds("ConfigMap,ServiceAccount")
	})
	t.Run("the record is narrowed during the writes", func(t *testing.T) {
		f, one, newcomer := first(t)
		adds := f.plan(shop, one, newcomer)
		f.intercept(func(r *http.Request) *http.Response {
			if isWrite(r) && r.URL.Path == pathOf(newcomer) {
				f.call(http.MethodPatch, pathOf(f.record()), metadata("annotations", kindsKey, "ConfigMap"))
			}
			return nil
		})
		f.carryOut(adds)
		f.expectKinds("ConfigMap,ServiceAccount")
	})
}
