package pipeline

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

// prune returns a step for each member of the set that the input no longer holds.
func (r *run) prune(ctx context.Context, checkedBy plan.CheckedBy, dryRuns bool) ([]*predict.Step, error) {
	for _, it := range r.items {
		if it.File == nil {
			return nil, nil // its identity is not known for sure, and the plan is blocked already
		}
	}
	leavers, problems, err := r.set.Leavers(ctx, r.reader, r.catalog, identities(r.items))
	if err != nil {
		return nil, err
	}
	r.problems = append(r.problems, problems...)
	if dryRuns && checkedBy == plan.ByCluster {
		r.checkRecord(ctx)
	}

	options := removal.Options{Propagation: metav1.DeletePropagationBackground, DeleteContents: r.DeleteContents, NoDryRun: !dryRuns, Staying: []plan.Ref{r.set.Parent}}
	for _, it := range r.items {
		options.Staying = append(options.Staying, it.Ref)
	}
	var steps []*predict.Step
	var targets []removal.Target
	for _, leaver := range leavers {
		if leaver.Spared == "" {
			targets = append(targets, leaver.Target)
			continue
		}
		options.Staying = append(options.Staying, leaver.Ref())
		steps = append(steps, &predict.Step{Object: plan.Object{
			Ref: leaver.Ref(), Action: plan.None, CheckedBy: plan.ByComparison, After: leaver.Resource.Content(leaver.Object),
			Problems: []plan.Problem{{Severity: plan.Warning, Code: plan.CodeKept, Message: fmt.Sprintf("It is not in the input, and is not pruned: %s.", leaver.Spared)}},
		}})
	}
	removals := removal.Plan(ctx, r.reader, r.catalog, targets, options)
	for _, planned := range removals {
		steps = append(steps, predict.ForRemoval(planned, checkedBy))
	}
	r.problems = append(r.problems, removal.General(removals)...)
	return steps, nil
}

// checkRecord makes sure that the set's record can be written, unless its namespace is still to come.
func (r *run) checkRecord(ctx context.Context) {
	request, needed := r.set.Widening()
	if namespace := r.step(namespaceID(r.set.Parent.Namespace)); !needed || namespace != nil && namespace.Action == plan.Create {
		return
	}
	_, err := r.reader.DryRun(ctx, request)
	for _, f := range refusal.Of(err, nil, nil) {
		f.Message = fmt.Sprintf("The ApplySet's record, %s, cannot be written: %s", r.set.Parent, f.Message)
		r.problems = append(r.problems, f.Problem())
	}
}
