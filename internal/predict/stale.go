package predict

import (
	"context"
	"slices"
	"sync"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/plan"
)

// converge improves on the plain write where the object's history gets in its way.
// It returns the plain one if nothing does, or if nothing helps.
func (u *update) converge(ctx context.Context, a *attempt) (*attempt, error) {
	if u.it.Unchecked != "" || !curable(a) {
		return a, nil
	}
	a, err := u.sweep(ctx, a)
	if err != nil || object.Equal(a.merged.Content, u.live) {
		return a, err
	}
	if a, err = u.refresh(ctx, a); err != nil || !slices.ContainsFunc(a.findings, u.isValidation) {
		return a, err
	}
	cured, err := u.cure(ctx, a)
	if err != nil || cured == a || cured.err != nil {
		return cured, err
	}
	return u.refresh(ctx, cured)
}

// curable is false for a refusal that no other content would change.
func curable(a *attempt) bool {
	return a.err == nil || slices.ContainsFunc(a.findings, func(f refusal.Finding) bool {
		return f.Code == plan.CodeInvalid || f.Code == plan.CodeDenied && !f.Rights
	})
}

// isValidation reports whether a finding says that the content is not valid.
// A custom resource's rules, its one-ofs among them, are often in a webhook.
func (u *update) isValidation(f refusal.Finding) bool {
	return f.Code == plan.CodeInvalid || f.Code == plan.CodeDenied && f.Webhook && u.it.Kind.Custom
}

// sweep clears the empty lists that an earlier file left behind, unless admission is where they come from.
func (u *update) sweep(ctx context.Context, a *attempt) (*attempt, error) {
	vestiges := u.applier.Vestiges(u.it.Live, a.merged.Content, a.file)
	if len(vestiges) == 0 {
		return a, nil
	}
	created, err := u.afresh(ctx, u.it, a.file)
	vestiges = slices.DeleteFunc(vestiges, func(path fieldpath.Path) bool { return path.In(created) || u.untouchable(path) })
	if err != nil || len(vestiges) == 0 {
		return a, err
	}
	swept, err := u.try(ctx, a.file, vestiges)
	if err != nil || swept.err == nil && !object.Equal(swept.after, a.after) {
		return swept, err
	}
	return a, nil
}

// refresh clears the stale defaults, if the server then takes the write or at least finds less fault.
func (u *update) refresh(ctx context.Context, a *attempt) (*attempt, error) {
	stale, err := u.stale(ctx, a)
	if err != nil || len(stale) == 0 {
		return a, err
	}
	repaired, err := u.try(ctx, a.file, slices.Concat(a.cleared, stale))
	if err != nil || repaired.err == nil || len(repaired.findings) < len(a.findings) {
		return repaired, err
	}
	return a, nil
}

// stale returns the unowned fields that the server derived from the old content and would
// derive otherwise from the new. One that it would not derive from the old content either
// has another origin, such as an older server or admission at creation, and stays.
func (u *update) stale(ctx context.Context, a *attempt) ([]fieldpath.Path, error) {
	p, err := u.prober(ctx, a)()
	unowned, freshNew := p.unowned, p.fresh
	if freshNew == nil {
		return nil, err
	}
	var suspects, missing []fieldpath.Path
	for _, c := range diff.Between(u.schema, a.after, freshNew) {
		switch path := ownership.Unit(u.schema, u.live, c.Path); {
		case u.untouchable(path) || path.WithinAny(suspects):
		case path.WithinAny(unowned) && path.In(u.live):
			suspects = append(suspects, path)
		case c.Op == plan.OpAdd:
			missing = append(missing, path)
		}
	}
	if len(suspects)+len(missing) == 0 {
		return nil, nil
	}
	freshOld, err := u.fresh(ctx, u.live, u.owners.Unowned(u.schema, u.live))
	// The server fills in some defaults only along with another. That one is cleared, and comes back as it was.
	for _, path := range unowned {
		holdsBack := func(m fieldpath.Path) bool { return m.Parent().Equal(path.Parent()) && m.In(u.live) == m.In(freshOld) }
		if slices.ContainsFunc(missing, holdsBack) && agree(path, u.live, freshNew) && !u.untouchable(path) {
			suspects = append(suspects, path)
		}
	}
	return slices.DeleteFunc(suspects, func(path fieldpath.Path) bool { return !agree(path, u.live, freshOld) }), err
}

// probed is the unowned fields of an attempt's merge, and what the server makes of that without them.
type probed struct {
	unowned []fieldpath.Path
	fresh   object.Object
}

// prober returns the attempt's probe, which is sent once however often it is called.
func (u *update) prober(ctx context.Context, a *attempt) func() (probed, error) {
	if a.probe == nil {
		file, merged := a.file, a.merged
		a.probe = sync.OnceValues(func() (p probed, err error) {
			if len(object.ManagedFields(u.it.Live)) == 0 {
				return p, nil
			}
			// The file's empty keyed lists have no owner either.
			p.unowned = slices.DeleteFunc(merged.Owners.Unowned(u.schema, merged.Content), func(path fieldpath.Path) bool { return u.has(file, path) })
			p.fresh, err = u.fresh(ctx, merged.Content, p.unowned)
			return p, err
		})
	}
	return a.probe
}

// agree reports whether two objects both have a value at the path, and the same one.
func agree(path fieldpath.Path, a, b object.Object) bool {
	x, inA := path.Get(a)
	y, inB := path.Get(b)
	return inA && inB && object.Equal(x, y)
}

// fresh returns what the server makes of the content without its unowned fields,
// or nil if there are none or it refuses.
func (u *update) fresh(ctx context.Context, content object.Object, unowned []fieldpath.Path) (object.Object, error) {
	bare := content
	for _, path := range unowned {
		bare = path.Without(bare)
	}
	for _, pattern := range slices.Concat(u.it.Rule().Allocated, u.kept) {
		for _, path := range pattern.Expand(content) {
			if enclosingItem(path).In(bare) {
				bare = copyValue(path, content, bare)
			}
		}
	}
	if object.Equal(bare, content) {
		return nil, nil
	}
	v, err := u.dryRun(ctx, u.it, cluster.Request{Verb: cluster.Update, Live: u.it.Live, Content: bare}, bare)
	if v.err != nil {
		return nil, err
	}
	return v.after, nil
}

// untouchable reports whether a repair must leave the path alone.
func (u *update) untouchable(path fieldpath.Path) bool {
	return u.it.Rule().IsAllocated(path) || slices.ContainsFunc(u.kept, path.Overlaps) ||
		slices.ContainsFunc(u.it.Rule().Allocated, func(allocated fieldpath.Path) bool { return allocated.Within(path) })
}
