package predict

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

// replace handles a refusal that names an immutable field. The step becomes a replacement only
// if that was asked for, nothing else is wrong, and the successor is as sure as it can be made.
func (u *update) replace(ctx context.Context, step *Step, a *attempt) error {
	rule := u.it.Rule()
	if !u.Policy.Replace || rule.Irreplaceable || faults(a) > 0 {
		for _, f := range a.findings {
			if f.Code == plan.CodeImmutable {
				u.refuseImmutable(step, f, a)
			} else {
				step.refuse([]refusal.Finding{f})
			}
		}
		return nil
	}
	file := u.it.File
	for _, path := range u.kept {
		if target, ok := u.counterpart(path, file); ok {
			v, _ := path.Get(u.live)
			file = target.With(file, v)
		}
	}
	portable, err := u.checkSuccessor(ctx, step, file)
	if err != nil || step.Blocked() {
		return err
	}
	if step.Write, step.Restate, err = u.creation(u.it, file); err != nil {
		return err
	}
	successor := func() (object.Object, error) {
		after, err := u.afresh(ctx, u.it, portable)
		for _, path := range u.pinned(file) {
			if after != nil {
				after = copyValue(path, file, after)
			}
		}
		return after, err
	}
	after, err := successor()
	if err != nil {
		return err
	}
	if after == nil {
		after = file
		step.warn(plan.CodeUnchecked, nil, "The server's defaults for the new object are not shown: it refused a dry run under another name.", "")
	}
	step.Action, step.After = plan.Replace, after
	e := explanation{step: step, before: u.live, file: file, update: u}
	e.explain()
	e.checkStored()
	step.RestartsPods = rule.RollsPods && !rule.OrphansOnReplace || rule.Restarts(u.live, step.After)
	u.planRemoval(ctx, step)
	return u.compareAgain(step, successor)
}

// planRemoval records what goes with the old object.
func (u *update) planRemoval(ctx context.Context, step *Step) {
	options := removal.Options{Propagation: metav1.DeletePropagationBackground}
	if u.it.Rule().OrphansOnReplace {
		options.Propagation = metav1.DeletePropagationOrphan
	}
	for _, it := range u.Input {
		options.Staying = append(options.Staying, it.Ref)
	}
	step.SetRemoval(u.removals.Plan(ctx, u.Cluster, u.Catalog, []removal.Target{{Resource: u.it.Resource, Object: u.it.Live}}, options)[0])
}

// pinned returns the paths at which the file chooses a value that the server would otherwise allocate.
func (u *update) pinned(file object.Object) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, pattern := range u.it.Rule().Allocated {
		paths = append(paths, pattern.Expand(file)...)
	}
	return slices.DeleteFunc(paths, func(path fieldpath.Path) bool {
		v, _ := path.Get(file)
		return v == "None" || object.IsZero(v)
	})
}

// checkSuccessor dry-runs the create, which must pass validation and admission and fail only on
// the name. It returns the file without the allocated values that the old object still holds.
func (u *update) checkSuccessor(ctx context.Context, step *Step, file object.Object) (object.Object, error) {
	held := map[string]bool{}
	for _, path := range u.pinned(u.live) {
		v, _ := path.Get(u.live)
		held[object.JSON(v)] = true
	}
	for _, path := range u.pinned(file) {
		step.warn(plan.CodeUnchecked, path, fmt.Sprintf("Whether %s can have %s is known only once the old object is gone.", path, u.show(path, file)), "")
		if v, _ := path.Get(file); held[object.JSON(v)] {
			file = path.Without(file)
		}
	}
	// A plain create, because only that reaches storage before it learns that the name is taken.
	_, err := u.Cluster.DryRun(ctx, cluster.Request{Verb: cluster.Create, Resource: u.it.Resource, Manager: u.Policy.Manager, Content: file, MayExist: true})
	switch {
	case apierrors.IsAlreadyExists(err):
	case err == nil:
		return nil, &cluster.MovedError{}
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		step.warn(plan.CodeUnchecked, nil, "The quota is full while the old object stands, so whether it has room for the new one is not known.", "")
	default:
		step.refuse(refusal.Of(err, u.schema, file))
	}
	return file, nil
}

// refuseImmutable names the field. The server often names only a part of the object that holds it.
func (u *update) refuseImmutable(step *Step, f refusal.Finding, a *attempt) {
	var changed []fieldpath.Path
	for _, c := range diff.Between(u.schema, u.live, a.after) {
		if !c.Path.Overlaps(f.Path) {
			continue
		}
		// A StatefulSet's refusal quotes the fields that may change.
		if next := c.Path[min(len(f.Path), len(c.Path)-1)].FieldName; next == nil || !strings.Contains(f.Message, "'"+*next+"'") {
			changed = append(changed, c.Path)
		}
	}
	path, at, message := f.Path, f.Path, fmt.Sprintf("%s cannot be changed in place.", f.Path)
	if len(f.Path) == 0 {
		message = f.Message
	}
	if len(changed) > 0 && len(changed[0]) > len(f.Path) {
		at = changed[0]
		if message = fmt.Sprintf("%s cannot be changed in place, and the file changes %s.", f.Path, at); len(f.Path) <= 1 && *at[0].FieldName == "spec" {
			path = at[:2]
			message = fmt.Sprintf("%s cannot be changed in place.", path)
		}
	}
	hint := "Pass --replace to delete the object and create it again."
	switch {
	case u.it.Rule().Irreplaceable:
		hint = fmt.Sprintf("A %s is never replaced, as its data would go with it. Undo the change, or move the data to a new one.", u.it.Ref.Kind)
	case u.Policy.Replace:
		hint = "It can be replaced once the other errors are fixed."
	}
	step.fail(plan.CodeImmutable, at, message, hint)
	step.Problems[len(step.Problems)-1].Path = path.String()
}
