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
	pending := sync.OnceValue(r.pendingByCue)
	for _, it := range others {
		if needed := missed(r.step(it.ID()), pending); needed != nil {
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

// pendingByCue returns the pending writes by what would point to them in a refusal:
// a new object by its name, and a changed limit under "".
func (r *run) pendingByCue() map[string][]*predict.Step {
	pending := map[string][]*predict.Step{}
	for _, it := range r.items {
		switch step := r.step(it.ID()); {
		case step.Action == plan.Create:
			pending[step.Name] = append(pending[step.Name], step)
		case step.Action != plan.None && len(it.Rule().Refusals) > 0:
			pending[""] = append(pending[""], step)
		}
	}
	return pending
}

// missed returns the pending write of an earlier stage that may lift the server's refusal of the step.
func missed(step *predict.Step, pending func() map[string][]*predict.Step) *predict.Step {
	for _, p := range step.Problems {
		if p.Code != plan.CodeDenied && p.Code != plan.CodeNotFound {
			continue
		}
		for _, cue := range append(strings.FieldsFunc(p.Message, func(r rune) bool { return strings.ContainsRune(`"\ /,`, r) }), "") {
			for _, earlier := range pending()[cue] {
				inScope := earlier.Namespace == step.Namespace ||
					earlier.Namespace == "" && (object.GroupKind(earlier.Ref) != kinds.Namespace || earlier.Name == step.Namespace)
				if inScope && earlier.Item.Rule().Stage < step.Item.Rule().Stage && blames(p.Message, earlier) {
					return earlier
				}
			}
		}
	}
	return nil
}

// blames reports whether a refusal rests on the object as it is before the step: on its absence, as
// for a Pod's class or a binding's role, or on a limit that it sets.
func blames(message string, step *predict.Step) bool {
	if step.Action == plan.Create {
		return strings.Contains(message, "found") && strings.Contains(strings.ToLower(message), strings.ToLower(step.Kind))
	}
	return slices.ContainsFunc(step.Item.Rule().Refusals, func(words string) bool { return strings.Contains(message, words) })
}

// planBySchema plans an item that no server can judge yet.
func (r *run) planBySchema(ctx context.Context, planner *predict.Planner, it *input.Item, why string) {
	unchecked := *it
	unchecked.Unchecked = why
	step := planner.Step(ctx, &unchecked)
	step.Item, step.Deferred = it, true
	r.record(step)
}
