package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/plan"
)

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

// missed returns the pending write of an earlier stage that may lift the server's refusal of the step.
func (r *run) missed(step *predict.Step) *predict.Step {
	for _, p := range step.Problems {
		if p.Code != plan.CodeDenied && p.Code != plan.CodeNotFound {
			continue
		}
		for _, it := range r.items {
			earlier := r.step(it.ID())
			inScope := it.Ref.Namespace == step.Namespace || it.Ref.Namespace == "" && (it.ID().GroupKind != kinds.Namespace || it.Ref.Name == step.Namespace)
			if it.Rule().Stage < step.Item.Rule().Stage && inScope && earlier.Action != plan.None && blames(p.Message, earlier) {
				return earlier
			}
		}
	}
	return nil
}

// blames reports whether a refusal rests on the object as it is before the step: on its absence, as
// for a Pod's class or a binding's role, or on a limit that it sets.
func blames(message string, step *predict.Step) bool {
	if step.Action != plan.Create {
		return slices.ContainsFunc(step.Item.Rule().Refusals, func(words string) bool { return strings.Contains(message, words) })
	}
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(`"\ /,`, r) })
	return strings.Contains(message, "found") && slices.Contains(words, step.Name) && strings.Contains(strings.ToLower(message), strings.ToLower(step.Kind))
}

// planBySchema plans an item that no server can judge yet.
func (r *run) planBySchema(ctx context.Context, planner *predict.Planner, it *input.Item, why string) {
	unchecked := *it
	unchecked.Unchecked = why
	step := planner.Step(ctx, &unchecked)
	step.Item, step.Deferred = it, true
	r.record(step)
}
