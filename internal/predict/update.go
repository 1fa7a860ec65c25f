package predict

import (
	"context"
	"fmt"
	"slices"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/plan"
)

// update is the prediction for an object that exists.
type update struct {
	*Planner
	it      *input.Item
	schema  *schema.Schema
	applier ownership.Applier
	// live is the object's content.
	live object.Object
	// recorded are its owners now, and owners what they are once belay has taken what is its due.
	recorded, owners ownership.Owners
	// kept are the paths whose live values stay, whatever the file says.
	kept []fieldpath.Path
}

func (p *Planner) newUpdate(it *input.Item) *update {
	a := p.applier(it)
	return &update{
		Planner: p, it: it, schema: it.Kind.Root, applier: a, live: it.Resource.Content(it.Live),
		recorded: a.Current(it.Live), owners: a.Inherit(it.Live, p.Policy.Adopt),
	}
}

// others returns the other writers that hold a path of the live object.
func (u *update) others(path fieldpath.Path) ownership.Owners {
	return u.owners.Others(u.Policy.Manager).At(u.schema, u.live, path)
}

// has reports whether there is a value at a path of content whose list items may lack their defaults, as a file's do.
func (u *update) has(content object.Object, path fieldpath.Path) bool {
	_, ok := ownership.Lookup(u.schema, content, path)
	return ok
}

// mine reports whether belay holds a path of the live object.
func (u *update) mine(path fieldpath.Path) bool {
	return len(u.owners.Mine(u.Policy.Manager).At(u.schema, u.live, path)) > 0
}

// mayBeMine is mine, or else true of any path without an owner if belay last wrote
// under another API version, whose paths need not be this one's.
func (u *update) mayBeMine(path fieldpath.Path) bool {
	return u.mine(path) || slices.ContainsFunc(u.owners.Mine(u.Policy.Manager), u.inOtherVersion) && len(u.others(path)) == 0
}

func (u *update) inOtherVersion(e ownership.Entry) bool { return e.APIVersion != u.it.Ref.APIVersion }

// attempt is one way to write the file, with the server's verdict on it.
type attempt struct {
	verdict
	file object.Object
	// cleared are the fields that belay claims in order to remove them.
	cleared []fieldpath.Path
	// claimed are the owners that the write starts from.
	claimed ownership.Owners
	merged  ownership.Merged
	probe   func() (probed, error)
}

// prepare merges the file locally, with the cleared fields claimed and so removed.
func (u *update) prepare(file object.Object, cleared []fieldpath.Path) (a *attempt, err error) {
	a = &attempt{file: file, cleared: cleared, claimed: u.applier.Claim(u.owners, u.live, cleared)}
	if a.merged, err = u.applier.Merge(u.live, file, a.claimed); err != nil {
		return nil, fmt.Errorf("the file cannot be merged with the live object: %w", err)
	}
	for _, path := range cleared {
		if u.has(a.merged.Content, path) && !u.has(file, path) { // an empty keyed list, which apply cannot see
			a.merged.Content, a.merged.NeedsUpdate = path.Without(a.merged.Content), true
		}
	}
	return a, nil
}

// direct reports whether one apply is the whole write.
func (u *update) direct(a *attempt) bool { return !a.merged.NeedsUpdate && a.claimed.Equal(u.recorded) }

// judge dry-runs the attempt. A claim cannot be dry-run ahead of its apply, so there the local merge is sent in their place.
func (u *update) judge(ctx context.Context, a *attempt) (err error) {
	request := cluster.Request{Verb: cluster.Apply, Live: u.it.Live, Content: a.file, Force: true}
	if !u.direct(a) {
		request.Verb, request.Content = cluster.Update, a.merged.Content
		if request.ManagedFields, err = a.merged.Owners.Encode(); err != nil {
			return err
		}
	}
	a.verdict, err = u.dryRun(ctx, u.it, request, a.merged.Content)
	return err
}

func (u *update) try(ctx context.Context, file object.Object, cleared []fieldpath.Path) (*attempt, error) {
	a, err := u.prepare(file, cleared)
	if err != nil {
		return nil, err
	}
	return a, u.judge(ctx, a)
}

func (p *Planner) update(ctx context.Context, it *input.Item) (*Step, error) {
	u := p.newUpdate(it)
	keep, _ := p.keepPaths(it) // Shortcut has refused an annotation that cannot be read
	file := u.withKept(u.applier.WithoutBlankKeys(it.File), keep)
	notes := &Step{Item: it}
	u.spareAutoscaled(ctx, file, notes)

	a, conflicts, err := u.resolve(ctx, file)
	// Each round gives up some of the file, and a new conflict can only come to light behind an old one.
	for round := 0; err == nil && p.Policy.Yield && len(conflicts) > 0 && round < 3; round++ {
		for _, c := range conflicts {
			if c.scope, err = u.narrowScope(ctx, c, file); err != nil {
				return nil, err
			}
			u.report(notes, c, file)
			file = u.givingUp(file, c.scope)
		}
		a, conflicts, err = u.resolve(ctx, file)
	}
	if err != nil {
		return nil, err
	}

	step := p.start(it, plan.Update, a.verdict)
	step.Problems = append(step.Problems, notes.Problems...)
	if !p.Policy.Take {
		for _, c := range conflicts {
			u.block(step, c, file)
		}
	}
	e := explanation{step: step, before: u.live, file: file, update: u, cleared: a.cleared}
	e.explain()
	switch {
	case a.err == nil:
		err = u.accept(ctx, step, a, e)
	case refusal.Count(a.findings, plan.CodeImmutable) > 0:
		err = u.replace(ctx, step, a)
	default:
		step.refuse(a.findings)
	}
	u.checkExport(step)
	return step, err
}

// accept completes the step for an attempt that the server took.
func (u *update) accept(ctx context.Context, step *Step, a *attempt, e explanation) (err error) {
	e.checkStored()
	e.checkDisplaced()
	if err := u.checkRetained(ctx, step, a); err != nil {
		return err
	}
	if err := u.markUnstable(ctx, step, a.verdict); err != nil {
		return err
	}
	switch {
	case a.merged.NeedsUpdate:
		step.Restate = a.merged.Owners
	case !u.direct(a):
		step.Write.Verb, step.Write.Content, step.Write.ManagedFields = cluster.Apply, a.file, nil
		if step.Claim, err = a.claimed.Encode(); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return !c.KnownAfterApply || c.Cause != plan.CauseServer }) {
		step.RestartsPods = u.it.Rule().Restarts(u.live, step.After)
		return nil
	}
	// Where admission stamps every write, one for ownership alone would change content that the plan does not show.
	step.OwnershipOnly = len(step.Changes) == 0 && u.changesOwnership(a)
	step.Action, step.Changes, step.Before, step.After = plan.None, nil, nil, u.live
	return nil
}

func (u *update) changesOwnership(a *attempt) bool {
	after := a.merged.Owners
	if u.direct(a) && a.reply.Object != nil {
		after = ownership.Of(a.reply.Object)
	}
	return !a.claimed.Equal(u.recorded) || !after.Mine(u.Policy.Manager).Equal(u.recorded.Mine(u.Policy.Manager))
}

// checkExport refuses an old copy of this very object, which would undo what has happened since.
// A copy that is behind in status alone, as its generation shows, may still change the spec.
func (u *update) checkExport(step *Step) {
	export := u.it.Export
	if export.UID != object.UID(u.it.Live) || export.ResourceVersion == "" || export.ResourceVersion == object.Version(u.it.Live) || step.Action == plan.None {
		return
	}
	sameSpec := export.Generation > 0 && export.Generation == object.Get[int64](u.it.Live, "metadata", "generation")
	if sameSpec && object.Equal(u.live["metadata"], step.After["metadata"]) {
		return
	}
	step.fail(plan.CodeOutdated, fieldpath.Of("metadata", "resourceVersion"),
		"The file is a copy of this object from before its latest change, which applying it could undo.",
		"Export the object again. To go back to this copy on purpose, remove metadata.uid from it.")
}
