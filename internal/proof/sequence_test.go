package proof

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"pgregory.net/rapid"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// TestSequences applies generated histories with another writer at work in between. After each apply
// the stored object is the plan's, it is what a fresh create gives, the other writer's fields are
// intact, and the next plan is empty.
func TestSequences(t *testing.T) {
	for _, f := range []family{deployments(), statefulSets(), daemonSets(), cronJobs(), services(), secrets(), widgets(t)} {
		t.Run(f.kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			rapid.Check(t, func(t *rapid.T) { f.checkSequence(t, w.during(t)) })
		})
	}
}

func (f family) checkSequence(t *rapid.T, w world) {
	files := f.history(t, "o-"+rand.String(8))
	defer func() { // node ports and addresses run out
		resource, u := w.resource(files[0])
		_ = resource.Delete(ctx, u.GetName(), metav1.DeleteOptions{})
	}()
	written := object.Object{} // the other writer's values, by path
	for i, file := range files {
		t.Logf("manifest %d:\n%s", i, file)
		var options belay.PlanOptions
		if i == 0 && rapid.IntRange(0, 4).Draw(t, "origin") == 4 {
			w.createClientSide(file)
			continue
		}
		if i > 0 {
			options = f.interfere(t, w, file, written)
		}
		planned := w.converge(file, options)
		for _, p := range planned.Problems {
			if p.Code != plan.CodeRepeated && p.Code != plan.CodeServer {
				t.Fatalf("a false alarm: %s", summary(planned))
			}
		}
		stored, want := w.content(file), w.fresh(file)
		for at, v := range written {
			if now, _ := path(at).Get(stored); !object.Equal(now, v) {
				t.Fatalf("the other writer's %s is now %s: %s", at, object.JSON(now), summary(planned))
			}
			stored, want = withoutTheirs(at, stored), withoutTheirs(at, want)
		}
		if d := cmp.Diff(f.masked(want), f.masked(stored)); d != "" {
			t.Fatalf("what is stored (+) is not what a fresh create gives (-):\n%s\n%s", d, summary(planned))
		}
	}
}

// interfere lets the other writer set fields of its own, and now and then one of the file's.
// It returns the options that the next apply then needs.
func (f family) interfere(t *rapid.T, w world, file string, written object.Object) belay.PlanOptions {
	for _, at := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(f.theirs))), 0, 2).Draw(t, "theirs") {
		t.Logf("the other writer sets %s", at)
		written[at] = w.parse("v: " + f.theirs[at])["v"]
		w.edit(file, "other", func(o object.Object) object.Object { return path(at).With(o, written[at]) })
	}
	if rapid.IntRange(0, 5).Draw(t, "contest") < 5 {
		return belay.PlanOptions{}
	}
	w.patch(file, "other", "metadata: {labels: {tier: contested}}")
	if p := w.refused(file, belay.PlanOptions{}, plan.CodeConflict); p.Path != "metadata.labels.tier" || p.Owner != "other" {
		t.Fatalf("the conflict is with %s at %s", p.Owner, p.Path)
	}
	return belay.PlanOptions{OnConflict: belay.ConflictTake}
}

// withoutTheirs removes a field, and its map or list if nothing else is in that.
func withoutTheirs(at string, o object.Object) object.Object {
	o = path(at).Without(o)
	if parent, _ := path(at).Parent().Get(o); len(object.Get[[]any](parent))+len(object.Get[object.Object](parent)) == 0 {
		return path(at).Parent().Without(o)
	}
	return o
}

// masked hides the allocated values, but not whether there are any.
func (f family) masked(o object.Object) object.Object {
	for _, pattern := range f.allocated {
		for _, at := range path(pattern).Expand(o) {
			o = at.With(o, "allocated")
		}
	}
	return o
}
