// Package pipeline plans a whole input: it decides which objects the cluster can judge, which need
// the sandbox, and what is pruned.
package pipeline

import (
	"context"
	"fmt"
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
