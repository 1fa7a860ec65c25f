package predict

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// conflict is another writer's field that stands in the file's way.
type conflict struct {
	path  fieldpath.Path
	owner ownership.Entry
	// scope is what the file must give up for the field to stay. It is the field itself, unless
	// the file does not set that but something next to it which rules it out.
	scope fieldpath.Path
}

// resolve finds the write that stores the file, and the conflicts that it would override.
func (u *update) resolve(ctx context.Context, file object.Object) (*attempt, []conflict, error) {
	a, err := u.prepare(file, nil)
	if err != nil {
		return nil, nil, err
	}
	// Nearly every change needs the probe for stale defaults, so it travels beside the first dry run.
	if u.it.Unchecked == "" && !object.Equal(a.merged.Content, u.live) {
		var probing sync.WaitGroup
		defer probing.Wait()
		probe := u.prober(ctx, a)
		probing.Go(func() { _, _ = probe() }) // converge takes up the result
	}
	conflicts, err := u.contested(ctx, a)
	if err != nil {
		return nil, nil, err
	}
	if a, err = u.converge(ctx, a); err != nil {
		return nil, nil, err
	}
	conflicts = slices.DeleteFunc(conflicts, func(c conflict) bool {
		before, present := c.path.Get(u.live)
		after, _ := c.path.Get(a.after)
		return present && ownership.Same(u.schema.At(c.path), before, after)
	})
	for _, path := range a.cleared {
		if owners := u.others(path); len(owners) > 0 {
			conflicts = append(conflicts, conflict{path, owners[0], path.Parent()})
		}
	}
	return a, conflicts, nil
}

// contested judges the attempt, and returns the other writers' fields that the file sets differently.
// An unforced dry run names them. Where apply cannot carry the content, the merge has to.
func (u *update) contested(ctx context.Context, a *attempt) ([]conflict, error) {
	if a.merged.NeedsUpdate || u.it.Unchecked != "" {
		return u.overwritten(a), u.judge(ctx, a)
	}
	unforced, err := u.dryRun(ctx, u.it, cluster.Request{Verb: cluster.Apply, Live: u.it.Live, Content: a.file}, a.merged.Content)
	if err != nil {
		return nil, err
	}
	fields := cluster.Conflicts(unforced.err)
	if len(fields) == 0 && u.direct(a) {
		a.verdict = unforced
		return nil, nil
	}
	slices.Sort(fields)
	var conflicts []conflict
	for _, field := range slices.Compact(fields) {
		if path, holders := u.owners.Others(u.Policy.Manager).Find(field); len(holders) > 0 {
			conflicts = append(conflicts, u.translated(conflict{path, holders[0], path}, a)...)
		} else if _, recorded := u.recorded.Find(field); len(recorded) == 0 {
			return nil, unforced.err // a conflict that cannot be placed must not be forced
		}
	}
	return conflicts, u.judge(ctx, a)
}

// translated places a conflict that the server names by the path of another API version.
// It is then among the values that the file changes and that nobody seems to hold.
func (u *update) translated(c conflict, a *attempt) []conflict {
	if !u.inOtherVersion(c.owner) || c.path.In(u.live) {
		return []conflict{c}
	}
	var placed []conflict
	for _, change := range diff.Between(u.schema, u.live, a.merged.Content) {
		path := ownership.Unit(u.schema, u.live, change.Path)
		known := slices.ContainsFunc(placed, func(c conflict) bool { return c.path.Equal(path) })
		if path.In(u.live) && u.has(a.file, path) && len(u.owners.At(u.schema, u.live, path)) == 0 && !known {
			placed = append(placed, conflict{path, c.owner, path})
		}
	}
	if len(placed) == 0 {
		return []conflict{c}
	}
	return placed
}

// narrowScope returns the one change of the file that rules the other writer's field out,
// so that the rest can be made. If there is no such one it returns the whole scope.
func (u *update) narrowScope(ctx context.Context, c conflict, file object.Object) (fieldpath.Path, error) {
	if c.scope.Equal(c.path) {
		return c.scope, nil
	}
	whole, err := u.try(ctx, file, nil)
	if err != nil {
		return nil, err
	}
	var tried []fieldpath.Path
	for _, change := range diff.Between(u.schema, u.live, whole.merged.Content) {
		if len(change.Path) <= len(c.scope) || !change.Path.Within(c.scope) || change.Path.WithinAny(tried) {
			continue
		}
		part, trial := change.Path[:len(c.scope)+1], *u // a trial keeps nothing for good
		tried, trial.kept = append(tried, part), slices.Clip(u.kept)
		if a, err := trial.try(ctx, trial.givingUp(file, part), nil); err != nil || faults(a) < faults(whole) {
			return part, err
		}
	}
	return c.scope, nil
}

// givingUp returns the file changed so that applying it leaves the path as it is, or absent.
func (u *update) givingUp(file object.Object, path fieldpath.Path) object.Object {
	if !path.In(u.live) {
		return path.Without(file)
	}
	return u.withKept(file, []fieldpath.Path{path})
}

func (u *update) overwritten(a *attempt) []conflict {
	var conflicts []conflict
	for _, c := range diff.Between(u.schema, u.live, a.merged.Content) {
		path := ownership.Unit(u.schema, u.live, c.Path)
		known := slices.ContainsFunc(conflicts, func(c conflict) bool { return c.path.Equal(path) })
		if owners := u.others(path); len(owners) > 0 && c.Op != plan.OpReorder && u.has(a.file, path) && !known {
			conflicts = append(conflicts, conflict{path, owners[0], path})
		}
	}
	return conflicts
}

// show returns the value at a path for a message.
func (u *update) show(path fieldpath.Path, root object.Object) string {
	v, ok := path.Get(root)
	if !ok {
		return "absent"
	}
	return brief(u.it.Ref, path, v)
}

// brief returns a value for a message, masked if it is secret.
func brief(ref plan.Ref, path fieldpath.Path, v any) string {
	if secret.Is(ref) {
		if v = secret.Mask(path, v, nil, ""); v == secret.Hidden {
			return secret.Hidden
		}
	}
	return object.Brief(v)
}

func (u *update) describe(c conflict, file object.Object) string {
	theirs := fmt.Sprintf("%s is %s, set by %s", c.path, u.show(c.path, u.live), c.owner)
	if c.scope.Equal(c.path) {
		return fmt.Sprintf("%s; the file says %s.", theirs, u.show(c.path, file))
	}
	return theirs + "; the server does not accept the file's change beside it."
}

func (u *update) block(step *Step, c conflict, file object.Object) {
	step.fail(plan.CodeConflict, c.path, u.describe(c, file), "Pass --on-conflict take to overwrite it, or --on-conflict keep to leave it.")
	step.ownedBy(c.owner.Manager)
}

// report notes a conflict that was settled for the other writer.
func (u *update) report(step *Step, c conflict, file object.Object) {
	outcome := fmt.Sprintf("The live %s stays.", c.scope)
	if !c.scope.In(u.live) {
		outcome = fmt.Sprintf("The file's %s is left out.", c.scope)
	}
	step.warn(plan.CodeKept, c.path, u.describe(c, file)+" "+outcome, "")
	step.ownedBy(c.owner.Manager)
}
