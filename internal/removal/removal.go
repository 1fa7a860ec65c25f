// Package removal works out what deleting objects would take with it, and whether that may be.
package removal

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/plan"
)

// Target is a live object with its resource.
type Target struct {
	Resource cluster.Resource
	Object   object.Object
}

// Ref names the target.
func (t Target) Ref() plan.Ref { return object.RefOf(t.Object) }

// UID returns the target's uid.
func (t Target) UID() string { return object.UID(t.Object) }

func (t Target) owners() []string {
	var uids []string
	for _, ref := range object.Get[[]any](t.Object, "metadata", "ownerReferences") {
		uids = append(uids, object.Get[string](ref, "uid"))
	}
	return uids
}

// Derived reports whether the cluster made the object by itself, and would make it again.
func (t Target) Derived() bool {
	rule := kinds.Of(t.Resource.GroupKind())
	return rule.Derived || rule.Builtin == object.Name(t.Object) || rule.DerivedIfOwned && len(t.owners()) > 0
}

// Options say how a run deletes.
type Options struct {
	Propagation metav1.DeletionPropagation
	// DeleteContents allows deleting a Namespace or a CRD that still holds objects.
	DeleteContents bool
	// Staying are the objects that the same run wants to exist.
	Staying []plan.Ref
	// NoDryRun leaves admission unasked.
	NoDryRun bool
}

// Removal is the plan for deleting one object.
type Removal struct {
	Target
	Options Options
	// Going holds the metadata of all that goes with the target and is no target itself. Tree is its shape.
	Going    []Target
	Tree     []plan.Dependent
	Problems []plan.Problem
	// Asked is true if admission has seen a dry run of the delete.
	Asked bool
	// Owned is true if the target depends on another one. Rank counts the targets that depend on this one.
	Owned bool
	Rank  int

	general []plan.Problem
}

// Request returns the conditional delete.
func (r *Removal) Request() cluster.Request {
	return cluster.Request{Verb: cluster.Delete, Resource: r.Resource, Live: r.Object, Propagation: r.Options.Propagation}
}

// Plan returns a removal for each target, given that all of them are deleted.
func Plan(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, targets []Target, options Options) []*Removal {
	return new(Memory).Plan(ctx, reader, catalog, targets, options)
}

// Memory lets removals that are planned one by one, against one server, share their lists.
type Memory struct{ inventories sync.Map }

// Plan is the package's Plan, on what was listed the first time.
func (m *Memory) Plan(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, targets []Target, options Options) []*Removal {
	orphan := options.Propagation == metav1.DeletePropagationOrphan
	take, _ := m.inventories.LoadOrStore(fmt.Sprint(scope(targets, orphan)), sync.OnceValue(func() *inventory {
		return takeInventory(ctx, reader, catalog, targets, orphan)
	}))
	s := survey{inventory: take.(func() *inventory)(), targets: map[string]bool{}}
	var owners, held []Target
	for _, t := range targets {
		if s.targets[t.UID()] = true; !orphan {
			owners = append(owners, t)
		}
		held = append(held, s.contents(t)...)
	}
	s.expected, s.gone = s.doomed(owners), s.doomed(append(owners, held...))

	removals, owned := make([]*Removal, len(targets)), map[string]bool{}
	for i, t := range targets {
		r := &Removal{Target: t, Options: options}
		first := s.contents(t)
		if !orphan {
			first = append(first, s.byOwner[t.UID()]...)
		}
		r.Tree = s.grow(r, first, map[string]bool{})
		r.Problems = slices.Concat(protection(r), s.leftovers(r), collateral(r))
		if !orphan {
			r.Rank = s.reached(t.UID(), s.targets, owned)
		}
		removals[i] = r
	}
	for _, r := range removals {
		r.Owned = owned[r.UID()]
	}
	placeGaps(removals, slices.Clone(s.gaps), orphan)
	if !options.NoDryRun {
		parallel.Each(reader.Concurrency(), removals, func(r *Removal) { r.ask(ctx, reader, catalog) })
	}
	return removals
}

// survey is an inventory with the fate of its objects, by uid.
type survey struct {
	*inventory
	targets map[string]bool
	// expected go because they or their owners were named. gone adds the contents of Namespaces and CRDs.
	expected, gone map[string]bool
}

// grow returns the tree of those candidates that go, and adds them to r.Going.
func (s survey) grow(r *Removal, candidates []Target, seen map[string]bool) []plan.Dependent {
	var tree []plan.Dependent
	// Those with no owner come first, so that the others appear under theirs.
	for _, unowned := range []bool{true, false} {
		for _, t := range candidates {
			if unowned != (len(t.owners()) == 0) || !s.gone[t.UID()] || s.targets[t.UID()] || seen[t.UID()] {
				continue
			}
			seen[t.UID()] = true
			r.Going = append(r.Going, t)
			tree = append(tree, plan.Dependent{Ref: t.Ref(), Dependents: s.grow(r, s.byOwner[t.UID()], seen)})
		}
	}
	return tree
}

func protection(r *Removal) []plan.Problem {
	var problems []plan.Problem
	for i, t := range append([]Target{r.Target}, r.Going...) {
		if !kinds.Protected(t.Object) {
			continue
		}
		p := plan.Problem{
			Severity: plan.Error, Code: plan.CodeProtected,
			Message: fmt.Sprintf("%s is labelled %s=true.", t.Ref(), kinds.ProtectLabel),
			Hint:    "Remove that label first if it should go.",
		}
		if i > 0 {
			p.Message = fmt.Sprintf("%s would go with it, and is labelled %s=true.", t.Ref(), kinds.ProtectLabel)
		}
		problems = append(problems, p)
	}
	return problems
}

// leftovers refuses a Namespace or CRD that holds anything which the user did not name.
func (s survey) leftovers(r *Removal) []plan.Problem {
	if r.Options.DeleteContents {
		return nil
	}
	contents := s.contents(r.Target)
	present := map[object.ID]bool{}
	for _, t := range contents {
		present[object.IDOf(t.Ref())] = true
	}
	var names []string
	for _, t := range contents {
		if !s.targets[t.UID()] && !s.expected[t.UID()] && !t.Derived() && !object.Terminating(t.Object) && !present[kinds.Mirrored(t.Ref())] {
			names = append(names, t.Ref().String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []plan.Problem{{
		Severity: plan.Error, Code: plan.CodeNotEmpty,
		Message: fmt.Sprintf("It still holds %s.", some(names)),
		Hint:    "Delete or move those first, or pass --delete-contents to lose them with it.",
	}}
}

// collateral refuses a removal that would take something which the same run applies or keeps.
func collateral(r *Removal) []plan.Problem {
	going := map[object.ID]bool{}
	for _, t := range r.Going {
		going[object.IDOf(t.Ref())] = true
	}
	var names []string
	for _, ref := range r.Options.Staying {
		if going[object.IDOf(ref)] || r.holds(ref) {
			names = append(names, ref.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []plan.Problem{{
		Severity: plan.Error, Code: plan.CodeNotEmpty,
		Message: fmt.Sprintf("It would take with it %s, which should stay.", some(names)),
		Hint:    "Put it back in the input, or take those out too.",
	}}
}

// ask has admission judge the stored object, by a dry run.
func (r *Removal) ask(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog) {
	if object.Terminating(r.Object) {
		return
	}
	if !cluster.HonoursDryRun(r.Resource, nil) {
		if kind, _ := reader.Schema(ctx, catalog, r.Resource); !cluster.HonoursDryRun(r.Resource, kind) {
			r.Problems = append(r.Problems, plan.Problem{
				Severity: plan.Warning, Code: plan.CodeUnchecked,
				Message: "Admission was not asked: an aggregated API may ignore a dry run and delete for real.",
			})
			return
		}
	}
	reply, err := reader.DryRun(ctx, r.Request())
	r.Asked = true
	for _, f := range refusal.Of(err, nil, nil) {
		r.Problems = append(r.Problems, f.Problem())
	}
	r.Problems = append(r.Problems, refusal.Warnings(reply)...)
}
