package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/manifest"
	"github.com/belay-k8s/belay/plan"
)

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is one namespace, with belay and an ordinary client. Manifests are YAML text, one object each.
type world struct {
	tester
	namespace string
	belay     *belay.Client
	dynamic   dynamic.Interface
}

var ctx = context.Background()

func newWorld(t *testing.T) world {
	t.Helper()
	w := world{tester: t, namespace: testenv.Namespace(t)}
	config := testenv.Config(t)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	var err error
	w.belay, err = belay.NewClient(config, belay.Options{Namespace: w.namespace, CacheDir: t.TempDir()})
	w.must(err)
	w.dynamic, err = dynamic.NewForConfig(config)
	w.must(err)
	return w
}

// during returns the world with its failures going to t.
func (w world) during(t tester) world {
	w.tester = t
	return w
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v", err)
	}
}

func (w world) parse(text string) (o object.Object) {
	w.Helper()
	w.must(yaml.Unmarshal([]byte(text), &o))
	return o
}

func (w world) plan(file string, options belay.PlanOptions) *belay.Proposal {
	w.Helper()
	proposal, err := w.belay.Plan(ctx, manifest.Parse("file.yaml", []byte(file)), options)
	w.must(err)
	if len(proposal.Plan.Objects) != 1 {
		w.Fatalf("the plan is not of one object: %s", object.JSON(proposal.Plan))
	}
	return proposal
}

// apply plans and applies the file, checks that what is stored is what the plan showed, and returns the plan.
func (w world) apply(file string, options belay.PlanOptions) plan.Object {
	w.Helper()
	options.ShowSecrets = true
	proposal := w.plan(file, options)
	planned := proposal.Plan.Objects[0]
	report, err := w.belay.Apply(ctx, proposal, belay.ApplyOptions{NoBackup: true})
	if err != nil {
		w.Fatalf("apply: %v\n%s\n%s", err, object.JSON(report), summary(planned))
	}
	shown, stored := planned.After, w.content(file)
	for _, c := range planned.Changes {
		if v, ok := path(c.Path).Get(stored); ok && c.KnownAfterApply {
			shown = path(c.Path).With(shown, v)
		}
	}
	if d := cmp.Diff(shown, stored); d != "" {
		w.Fatalf("what is stored (+) is not what the plan showed (-):\n%s\n%s", d, summary(planned))
	}
	return planned
}

// settled checks that applying the file would write nothing.
func (w world) settled(file string, options belay.PlanOptions) {
	w.Helper()
	if next := w.plan(file, options).Plan.Objects[0]; next.Action != plan.None || next.OwnershipOnly || next.Blocked() {
		w.Fatalf("the next plan is not empty: %s", summary(next))
	}
}

// converge applies the file, and checks that once is enough.
func (w world) converge(file string, options belay.PlanOptions) plan.Object {
	w.Helper()
	planned := w.apply(file, options)
	w.settled(file, options)
	return planned
}

// problem returns the plan's first problem with this code.
func (w world) problem(o plan.Object, code plan.Code) plan.Problem {
	w.Helper()
	i := slices.IndexFunc(o.Problems, func(p plan.Problem) bool { return p.Code == code })
	if i < 0 {
		w.Fatalf("no problem is %q: %s", code, summary(o))
	}
	return o.Problems[i]
}

// refused checks that the plan is blocked, for this reason and no other.
func (w world) refused(file string, options belay.PlanOptions, code plan.Code) plan.Problem {
	w.Helper()
	o := w.plan(file, options).Plan.Objects[0]
	if !o.Blocked() || slices.ContainsFunc(o.Problems, func(p plan.Problem) bool { return p.Severity == plan.Error && p.Code != code }) {
		w.Fatalf("the plan is not blocked as %q alone: %s", code, summary(o))
	}
	return w.problem(o, code)
}

// is checks one stored value, given as YAML. Null stands for an absent one.
func (w world) is(file, at, want string) {
	w.Helper()
	if got, _ := path(at).Get(w.get(file)); !object.Equal(got, w.parse("v: " + want)["v"]) {
		w.Fatalf("%s is %s, want %s", at, object.JSON(got), want)
	}
}

func (w world) resource(file string) (dynamic.ResourceInterface, *unstructured.Unstructured) {
	w.Helper()
	u := &unstructured.Unstructured{Object: w.parse(file)}
	resource, _ := meta.UnsafeGuessKindToResource(u.GroupVersionKind())
	return w.dynamic.Resource(resource).Namespace(w.namespace), u
}

func (w world) get(file string) object.Object {
	w.Helper()
	resource, u := w.resource(file)
	stored, err := resource.Get(ctx, u.GetName(), metav1.GetOptions{})
	w.must(err)
	return stored.Object
}

func (w world) content(file string) object.Object {
	w.Helper()
	return object.Content(w.get(file), true)
}

// edit changes the stored object as another writer.
func (w world) edit(file, manager string, change func(object.Object) object.Object) {
	w.Helper()
	resource, _ := w.resource(file)
	_, err := resource.Update(ctx, &unstructured.Unstructured{Object: change(w.get(file))}, metav1.UpdateOptions{FieldManager: manager})
	w.must(err)
}

// patch sends a merge patch, given as YAML, as another writer.
func (w world) patch(file, manager, patch string) {
	w.Helper()
	resource, u := w.resource(file)
	_, err := resource.Patch(ctx, u.GetName(), types.MergePatchType, []byte(object.JSON(w.parse(patch))), metav1.PatchOptions{FieldManager: manager})
	w.must(err)
}

// createClientSide creates the object as "kubectl apply" does without --server-side.
func (w world) createClientSide(file string) {
	w.Helper()
	resource, u := w.resource(file)
	u.Object = fieldpath.Of("metadata", "annotations", object.LastApplied).With(u.Object, object.JSON(u.Object))
	_, err := resource.Create(ctx, u, metav1.CreateOptions{FieldManager: "kubectl-client-side-apply"})
	w.must(err)
}

// fresh returns what creating the file would store, by a dry run under another name that belay has no part in.
func (w world) fresh(file string) object.Object {
	w.Helper()
	resource, u := w.resource(file)
	name := u.GetName()
	u.SetName(name + "-fresh")
	created, err := resource.Create(ctx, u, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	w.must(err)
	created.SetName(name)
	return object.Content(created.Object, true)
}

func path(text string) fieldpath.Path {
	parsed, err := fieldpath.Parse(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func summary(o plan.Object) string {
	lines := []string{fmt.Sprintf("%s %s (ownership only: %t)", o.Action, o.Ref, o.OwnershipOnly)}
	for _, c := range o.Changes {
		lines = append(lines, object.JSON(c))
	}
	for _, p := range o.Problems {
		lines = append(lines, fmt.Sprintf("%s %s at %s: %s", p.Severity, p.Code, p.Path, p.Message))
	}
	return strings.Join(lines, "\n  ")
}
