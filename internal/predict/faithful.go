package predict

import (
	"context"
	"fmt"
	"slices"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/plan"
)

// unfaithful reports whether a departure from the file loses something that the file says.
// A zero value that a built-in kind omits or defaults does not, nor does a respelt quantity.
func (e *explanation) unfaithful(c diff.Change) bool {
	kind := e.step.Item.Kind
	if c.Op != plan.OpRemove && c.Op != plan.OpChange {
		return false
	}
	parent := kind.Root.At(c.Path.Parent())
	omitted := (!kind.Custom || c.Path.Within(fieldpath.Of("metadata"))) && parent != nil && parent.Values == nil && parent.Items == nil
	return !(omitted && object.IsZero(c.Before)) && !ownership.Same(kind.Root.At(c.Path), c.Before, c.After)
}

// checkStored looks up every field of the file in what the server would store.
func (e *explanation) checkStored() {
	for _, c := range e.departures {
		switch {
		case !e.unfaithful(c):
		case c.Op == plan.OpRemove:
			e.step.warn(plan.CodeDropped, c.Path, fmt.Sprintf("%s is %s in the file, but the server will not store it.", c.Path, e.brief(c.Path, c.Before)),
				"Admission removes it, or it needs a feature that this cluster has turned off.")
		default:
			e.step.warn(plan.CodeRewritten, c.Path,
				fmt.Sprintf("%s is %s in the file, but the server will store %s.", c.Path, e.brief(c.Path, c.Before), e.brief(c.Path, c.After)), "")
		}
	}
}

func (e *explanation) brief(path fieldpath.Path, v any) string { return brief(e.step.Ref, path, v) }

// checkDisplaced warns of other writers' fields inside something that the file removes.
// The server counts that as no conflict.
func (e *explanation) checkDisplaced() {
	for i, c := range e.step.Changes {
		if c.Op == plan.OpRemove && c.Cause == plan.CauseManifest && c.Owner != "" &&
			!e.update.has(e.file, ownership.Unit(e.update.schema, e.update.live, e.paths[i])) {
			e.step.warn(plan.CodeDisplaced, e.paths[i], fmt.Sprintf("The file removes %s, and what %s set in it goes too.", c.Path, c.Owner), "")
			e.step.ownedBy(c.Owner)
		}
	}
}

// checkRetained warns of what the file has dropped and the object keeps, unless a new object would have it too.
func (u *update) checkRetained(ctx context.Context, step *Step, a *attempt) error {
	staying := slices.DeleteFunc(ownership.Leaves(u.schema, u.live, nil), func(path fieldpath.Path) bool {
		before, _ := path.Get(u.live)
		after, stays := path.Get(a.after)
		return u.has(a.file, path) || !stays || !object.Equal(before, after) || !u.mayBeMine(path) ||
			path.WithinAny(u.kept) || ownership.IsKeyField(path) && u.has(a.file, path.Parent())
	})
	if len(staying) == 0 {
		return nil
	}
	created, err := u.afresh(ctx, u.it, a.file)
	var reported []fieldpath.Path
	for _, path := range staying {
		before, _ := path.Get(u.live)
		anew, _ := path.Get(created)
		owners, allocated := u.others(path), u.it.Rule().IsAllocated(path)
		if path.WithinAny(reported) || !allocated && (object.Equal(before, anew) || created == nil && len(owners) == 0) {
			continue
		}
		// Name the whole list item where the file has dropped that.
		if item := enclosingItem(path); !u.has(a.file, item) {
			path = item
		}
		reported = append(reported, path)
		stays := fmt.Sprintf("The file no longer sets %s, but it stays %s", path, u.show(path, u.live))
		if len(owners) == 0 {
			step.warn(plan.CodeRetained, path, stays+": the server keeps it.", "To be rid of it, delete the object and apply again.")
			continue
		}
		step.warn(plan.CodeRetained, path, fmt.Sprintf("%s: %s holds it too.", stays, owners[0].Manager),
			fmt.Sprintf("If that writer is retired, pass --adopt %s.", owners[0].Manager))
		step.ownedBy(owners[0].Manager)
	}
	return err
}
