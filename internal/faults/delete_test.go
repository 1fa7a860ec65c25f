package faults

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

var protection = metadata("labels", kinds.ProtectLabel, "true")

func held(o object.Object) object.Object { return with(o, "finalizers", []any{"example.com/hold"}) }

func TestProtectedDependentsAndContents(t *testing.T) {
	f := newFixture(t)
	owner := f.create(t, f.configMap("owner"))
	dependent := f.create(t, ownedBy(f.configMap("far"), f.create(t, ownedBy(f.configMap("near"), owner))))
	deletions := func() []*belay.Proposal {
		return []*belay.Proposal{f.planDelete(belay.Deletion{}, "configmap/owner"), f.planDelete(belay.Deletion{DeleteContents: true}, "namespace/"+f.ns)}
	}
	earlier := deletions()
	f.patch(dependent, protection)
	for i, later := range deletions() {
		f.expectProblem(later, plan.CodeProtected, "far would go with it")
		f.stops(earlier[i], plan.Failed, "far would go with it")
	}
	f.expectPresent(true, owner, dependent)
}

func TestANamedDependentKeepsItsPrecondition(t *testing.T) {
	f := newFixture(t)
	// A Deployment is deleted in an earlier stage than a ConfigMap.
	owner := f.create(t, workload("Deployment", f.ns, "owner", "a", ""))
	near := f.create(t, ownedBy(f.configMap("near"), owner))
	far := f.create(t, ownedBy(f.configMap("far"), near))
	proposal := f.planDelete(belay.Deletion{}, "deployment/owner", "configmap/near", "configmap/far")
	f.patch(far, protection)
	f.stops(proposal, plan.Failed, "changed since the plan")
	f.expectPresent(true, owner, near, far)
}

func TestCascades(t *testing.T) {
	for _, cascade := range []belay.Cascade{belay.CascadeBackground, belay.CascadeForeground, belay.CascadeOrphan} {
		t.Run(string(cascade), func(t *testing.T) {
			f := newFixture(t)
			owner, other := f.create(t, f.configMap("owner")), f.create(t, f.configMap("other"))
			dependent, shared := ownedBy(f.configMap("dependent"), owner), ownedBy(f.configMap("shared"), other)
			owners := func(o object.Object) []any { return object.Get[[]any](o, "metadata", "ownerReferences") }
			f.create(t, dependent)
			f.create(t, with(shared, "ownerReferences", append(owners(shared), owners(dependent)...)))

			proposal := f.planDelete(belay.Deletion{Cascade: cascade}, "configmap/owner")
			shown := proposal.Plan.Objects[0].Dependents
			if f.carryOut(proposal); cascade == belay.CascadeOrphan {
				f.expectPresent(true, dependent)
			} else {
				f.awaitGone(dependent)
			}
			if want := map[bool]int{false: 1}[cascade == belay.CascadeOrphan]; len(shown) != want {
				t.Errorf("the plan showed the dependents %v", shown)
			}
			f.expectPresent(false, owner)
			f.expectPresent(true, shared)
		})
	}
}

func TestAFinalizerLeavesADeletePending(t *testing.T) {
	f := newFixture(t)
	one := f.create(t, held(f.configMap("one")))
	f.options.Timeout = time.Millisecond
	f.stops(f.planDelete(belay.Deletion{}, "configmap/one"), plan.Pending, "example.com/hold")
	if _, err := f.belay.Apply(t.Context(), f.planDelete(belay.Deletion{}, "configmap/one"), f.options); !errors.Is(err, belay.ErrUnfinished) || f.live(one) == nil {
		t.Errorf("a second run gives %v, and must leave the finalizer", err)
	}
}

// succeed puts another object of the same name in the place of a terminating one, when belay first looks for that.
func (f *fixture) succeed(old, successor object.Object) {
	f.intercept(func(r *http.Request) *http.Response {
		if r.Method == http.MethodGet && r.URL.Path == pathOf(old) && object.Terminating(f.live(old)) {
			f.patch(old, with(object.Object{}, "finalizers", nil))
			f.create(f, successor)
		}
		return nil
	})
}

func TestASuccessorIsNeitherAwaitedNorDeleted(t *testing.T) {
	f := newFixture(t)
	one := f.create(t, held(f.configMap("one")))
	proposal := f.planDelete(belay.Deletion{}, "configmap/one")
	f.succeed(one, f.configMap("one"))
	f.carryOut(proposal)
	f.expectPresent(true, one)
}

func TestAReplaceYieldsToASuccessor(t *testing.T) {
	f := newFixture(t)
	web := func(app string) object.Object { return workload("Deployment", f.ns, "web", app, "") }
	f.carryOut(f.plan(belay.PlanOptions{}, held(web("old"))))
	proposal := f.plan(belay.PlanOptions{Replace: true}, web("mine"))
	f.succeed(web("old"), web("theirs"))
	if f.stops(proposal, plan.Failed, "created by someone else"); !contains(f.live(web("old")), web("theirs")) {
		t.Error("the other writer's object was overwritten")
	}
}

func TestReplacementsShareTheirLastLook(t *testing.T) {
	f := newFixture(t)
	three := func(app string) (objects []object.Object) {
		for _, name := range []string{"a", "b", "c"} {
			objects = append(objects, workload("Deployment", f.ns, name, app, ""))
		}
		return objects
	}
	f.carryOut(f.plan(belay.PlanOptions{}, three("old")...))
	proposal, looks := f.plan(belay.PlanOptions{Replace: true}, three("new")...), 0
	late := f.create(t, ownedBy(f.configMap("late"), f.live(three("old")[1])))
	f.intercept(func(r *http.Request) *http.Response {
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			looks++
		}
		return nil
	})
	if f.stops(proposal, plan.Failed, "late would go with it"); looks != 1 {
		t.Errorf("the namespace was listed %d times", looks)
	}
	f.expectPresent(true, late)
}
