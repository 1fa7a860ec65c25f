// Package pipeline plans a whole input: it decides which objects the cluster can judge, which need
// the sandbox, and what is pruned.
package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/applyset"
	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// Request says what to plan, and how.
type Request struct {
	Docs      []*source.Doc
	Namespace string
	Selector  string
	Only      []string
	Policy    predict.Policy
	// ApplySet, if set, names the set whose former members are pruned.
	ApplySet       string
	DeleteContents bool
	// Unreadable is true if part of the input could not be read, so that nothing can be said to have left it.
	Unreadable bool

	// Connect opens a connection to a sandbox.
	Connect  func(*rest.Config) (*cluster.Cluster, error)
	Progress func(phase string, done, total int, current string)
}

// Result is a plan with what it takes to carry it out.
type Result struct {
	Steps    []*predict.Step
	Problems []plan.Problem
	// Planner plans a step again if its object moves.
	Planner *predict.Planner
	// Set is nil unless the run prunes.
	Set *applyset.Set

	predecessors map[*predict.Step]object.Object
}

// run is one input being planned against one state of the world.
type run struct {
	Request
	reader  *cluster.Reader
	catalog *cluster.Catalog
	items   []*input.Item
	set     *applyset.Set

	mutex    sync.Mutex
	steps    map[object.ID]*predict.Step
	problems []plan.Problem
}

// begin reads the input against a server.
func begin(ctx context.Context, reader *cluster.Reader, request Request) (*run, error) {
	r := &run{Request: request, reader: reader, steps: map[object.ID]*predict.Step{}}
	r.Progress("reading", 0, 0, "")
	var err error
	if r.catalog, err = reader.Discover(ctx); err != nil {
		return nil, err
	}
	docs, err := input.Select(r.Docs, r.catalog, r.Selector, r.Only)
	if err != nil {
		return nil, err
	}
	r.items = input.Resolver{Cluster: reader, Catalog: r.catalog, Namespace: r.Namespace}.Resolve(ctx, docs)
	if r.ApplySet != "" {
		if r.set, err = applyset.Open(ctx, reader, r.catalog, r.Namespace, r.ApplySet, r.Policy.Manager, r.Policy.Adopt); err != nil {
			return nil, err
		}
	}
	for _, it := range r.items {
		switch {
		case it.File == nil:
		case r.set == nil:
			it.File = applyset.Preserve(it.File, it.Live, r.Policy.Manager)
		case it.ID() == object.IDOf(r.set.Parent):
			return nil, fmt.Errorf("%s is in the input, so it cannot hold the ApplySet's record; choose another --applyset name", it.Ref)
		default:
			it.File = r.set.Enrol(it.Ref, it.File)
		}
	}
	return r, ctx.Err()
}

func (r *run) planner(reader *cluster.Reader, catalog *cluster.Catalog, by plan.CheckedBy) *predict.Planner {
	return &predict.Planner{Cluster: reader, Catalog: catalog, Policy: r.Policy, CheckedBy: by, Input: r.items}
}

// plan predicts the items side by side, and records their steps.
func (r *run) plan(ctx context.Context, p *predict.Planner, items []*input.Item) {
	parallel.Each(p.Cluster.Concurrency(), items, func(it *input.Item) { r.record(p.Step(ctx, it)) })
}

func (r *run) record(step *predict.Step) {
	r.mutex.Lock()
	r.steps[object.IDOf(step.Ref)] = step
	done := len(r.steps)
	r.mutex.Unlock()
	r.Progress("planning", done, len(r.items), step.Ref.String())
}

func (r *run) step(id object.ID) *predict.Step {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.steps[id]
}

func (r *run) warn(code plan.Code, message, hint string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.problems = append(r.problems, plan.Problem{Severity: plan.Warning, Code: code, Message: message, Hint: hint})
}

// finish puts the steps in the input's order, and adds those that prune.
func (r *run) finish(ctx context.Context, planner *predict.Planner, dryRuns bool) (*Result, error) {
	result := &Result{Planner: planner, Set: r.set}
	for _, it := range r.items {
		result.Steps = append(result.Steps, r.step(it.ID()))
	}
	if r.set != nil && !r.Unreadable {
		pruned, err := r.prune(ctx, planner.CheckedBy, dryRuns)
		if err != nil {
			return nil, err
		}
		result.Steps = append(result.Steps, pruned...)
	}
	result.Problems, result.predecessors = r.problems, r.findPredecessors(ctx, result.Steps)
	return result, ctx.Err()
}

// split returns the items that meet a condition, and the others.
func split(items []*input.Item, condition func(*input.Item) bool) (yes, no []*input.Item) {
	for _, it := range items {
		if condition(it) {
			yes = append(yes, it)
		} else {
			no = append(no, it)
		}
	}
	return yes, no
}

func isFoundation(it *input.Item) bool { return it.Rule().Stage == kinds.Foundation }

// Against plans the input against a cluster.
func Against(ctx context.Context, reader *cluster.Reader, request Request) (*Result, error) {
	r, err := begin(ctx, reader, request)
	if err != nil {
		return nil, err
	}
	planner := r.planner(reader, r.catalog, plan.ByCluster)
	foundations, others := split(r.items, isFoundation)
	r.plan(ctx, planner, foundations)

	waiting, ready := split(others, func(it *input.Item) bool { return r.awaits(it) != nil && planner.Shortcut(it) == nil })
	var rehearsal sync.WaitGroup
	if len(waiting) > 0 {
		rehearsal.Go(func() { r.planWaiting(ctx, planner, waiting) })
	}
	r.plan(ctx, planner, ready)
	rehearsal.Wait()
	for _, it := range ready {
		if needed := r.missed(r.step(it.ID())); needed != nil {
			r.planBySchema(ctx, planner, it, fmt.Sprintf("it needs %s, which is written first", needed.Ref))
		}
	}
	return r.finish(ctx, planner, true)
}

// awaits returns the step of the Namespace or CRD that must be written before the cluster can judge the item.
func (r *run) awaits(it *input.Item) *predict.Step {
	if it.Definition != nil {
		crd := r.step(it.Definition.ID())
		if crd.Action != plan.None && (crd.After == nil || !object.Equal(crd.Before["spec"], crd.After["spec"])) {
			return crd
		}
	}
	if namespace := r.step(namespaceID(it.Ref.Namespace)); namespace != nil && namespace.Action == plan.Create {
		return namespace
	}
	return nil
}

func namespaceID(name string) object.ID { return object.ID{GroupKind: kinds.Namespace, Name: name} }

// missed returns the new object of an earlier stage for whose absence the server refused the step,
// as admission does for a Pod's class or account, and authorization for a binding's role.
func (r *run) missed(step *predict.Step) *predict.Step {
	for _, p := range step.Problems {
		if p.Code != plan.CodeDenied && p.Code != plan.CodeNotFound || !strings.Contains(p.Message, "found") {
			continue
		}
		words := strings.FieldsFunc(p.Message, func(r rune) bool { return strings.ContainsRune(`"\ /,`, r) })
		for _, it := range r.items {
			earlier := it.Rule().Stage < step.Item.Rule().Stage && (it.Ref.Namespace == "" || it.Ref.Namespace == step.Namespace)
			if earlier && it.Live == nil && slices.Contains(words, it.Ref.Name) && strings.Contains(strings.ToLower(p.Message), strings.ToLower(it.Ref.Kind)) {
				return r.step(it.ID())
			}
		}
	}
	return nil
}

// planBySchema plans an item that no server can judge yet.
func (r *run) planBySchema(ctx context.Context, planner *predict.Planner, it *input.Item, why string) {
	unchecked := *it
	unchecked.Unchecked = why
	step := planner.Step(ctx, &unchecked)
	step.Item, step.Deferred = it, true
	r.record(step)
}
