package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/plan"
)

// rehearseOnCopy plans the items in a sandbox that holds a copy of what concerns them, with the newer objects on top.
func (r *run) rehearseOnCopy(ctx context.Context, items []*input.Item, newer []removal.Target, version string) (*predict.Planner, error) {
	var s *stage
	var unmatched string
	var err error
	var starting sync.WaitGroup
	starting.Go(func() {
		if version != "" {
			s, err = openStage(ctx, r.Request, version)
		} else {
			s, unmatched, err = openStageLike(ctx, r.Request, r.reader)
		}
	})
	copied := r.takeSnapshot(ctx, items)
	if starting.Wait(); err != nil {
		return nil, err
	}
	defer s.server.Stop()
	refused, err := s.offer(ctx, copied.seedable(newer))
	if err := errors.Join(copied.err, err); err != nil {
		return nil, err
	}
	for _, reason := range refused {
		r.warn(plan.CodeUnchecked, refusal.Sentence(reason), "")
	}
	planner, err := r.rehearse(ctx, s, items, true)
	if err != nil {
		return nil, err
	}
	r.warnOfWebhooks(copied.webhooks)
	if slices.Sort(copied.unread); len(copied.unread) > 0 {
		r.warn(plan.CodeUnchecked, fmt.Sprintf("The sandbox was not given the cluster's %s, which this identity may not read.", strings.Join(slices.Compact(copied.unread), ", ")), "")
	}
	if unmatched != "" {
		r.warn(plan.CodeUnchecked, fmt.Sprintf("The sandbox cannot emulate Kubernetes %s, so it used the defaults and validation of its own version.", unmatched), "")
	}
	return planner, r.replanRemovals(ctx, items)
}

// replanRemovals finds what goes with each replaced object in the cluster, of which the sandbox held only a part.
func (r *run) replanRemovals(ctx context.Context, items []*input.Item) error {
	var removals removal.Memory
	for _, it := range items {
		if step := r.step(it.ID()); step.Removal != nil {
			options := step.Removal.Options
			options.NoDryRun = true
			step.Problems = slices.DeleteFunc(step.Problems, func(p plan.Problem) bool {
				return p.Code != plan.CodeDenied && slices.Contains(step.Removal.Problems, p)
			})
			step.SetRemoval(removals.Plan(ctx, r.reader, r.catalog, []removal.Target{{Resource: it.Resource, Object: it.Live}}, options)[0])
		}
	}
	return ctx.Err()
}

func (r *run) warnOfWebhooks(names []string) {
	if slices.Sort(names); len(names) > 0 {
		r.warn(plan.CodeUnchecked, fmt.Sprintf("The sandbox calls no webhook, so what it checked leaves out %s.", strings.Join(slices.Compact(names), ", ")), "")
	}
}

// planWaiting plans the items that need a Namespace or a CRD from the same input: in the sandbox, or by schema if there is none.
func (r *run) planWaiting(ctx context.Context, planner *predict.Planner, items []*input.Item) {
	var awaited []*input.Item
	for _, it := range r.items {
		if isFoundation(it) && slices.ContainsFunc(items, func(needy *input.Item) bool {
			return needy.Definition == it || it.ID() == namespaceID(needy.Ref.Namespace)
		}) {
			awaited = append(awaited, it)
		}
	}
	_, err := r.rehearseOnCopy(ctx, items, r.results(awaited), "")
	reason := "belay-sandbox is not installed"
	if err != nil && !errors.Is(err, sandbox.ErrNotInstalled) {
		reason = "the sandbox failed"
		r.warn(plan.CodeUnchecked, fmt.Sprintf("The sandbox failed: %v.", err), "")
	}
	parallel.Each(r.reader.Concurrency(), items, func(it *input.Item) {
		if err != nil {
			r.planBySchema(ctx, planner, it, "it needs a Namespace or CRD from this input, and "+reason)
		}
		r.step(it.ID()).Deferred = true
	})
}

// FromCluster plans the input in the sandbox, on a copy of the objects concerned.
func FromCluster(ctx context.Context, reader *cluster.Reader, request Request, version string) (*Result, error) {
	r, err := begin(ctx, reader, request)
	if err != nil {
		return nil, err
	}
	planner, err := r.rehearseOnCopy(ctx, r.items, nil, version)
	if err != nil {
		return nil, err
	}
	return r.finish(ctx, planner, false)
}
