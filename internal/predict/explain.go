package predict

import (
	"slices"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/plan"
)

// explanation gives each difference between before and the step's After its cause.
// In doubt the cause is the manifest, because a reader may hide the server's changes.
type explanation struct {
	step         *Step
	before, file object.Object
	// update is nil for a new object.
	update  *update
	cleared []fieldpath.Path

	// departures are the differences from the file to After. extras are the paths of those that only add.
	departures []diff.Change
	extras     []fieldpath.Path
	// paths has the path of each of the step's changes.
	paths []fieldpath.Path
}

var lastApplied = fieldpath.Of("metadata", "annotations", object.LastApplied)

func (e *explanation) explain() {
	s := e.step.Item.Kind.Root
	e.departures = diff.Between(s, e.file, e.step.After)
	for _, c := range e.departures {
		if c.Op == plan.OpAdd && !ownership.IsKeyField(c.Path) && !e.misaligned(c.Path) {
			e.extras = append(e.extras, c.Path)
		}
	}
	e.step.Changes, e.paths = nil, nil
	for _, c := range diff.Between(s, e.before, e.step.After) {
		if c.Op != plan.OpAdd || c.Path.WithinAny(e.extras) {
			e.record(c)
			continue
		}
		// The file adds this, and the server may add more inside it.
		inside := slices.DeleteFunc(slices.Clone(e.extras), func(extra fieldpath.Path) bool { return !extra.Within(c.Path) })
		written := e.step.After
		for _, extra := range slices.Backward(inside) {
			written = extra.Without(written)
		}
		c.After, _ = c.Path.Get(written)
		e.record(c)
		for _, extra := range inside {
			v, _ := extra.Get(e.step.After)
			e.record(diff.Change{Path: extra, Op: plan.OpAdd, After: v})
		}
	}
}

// misaligned reports whether the path lies in a list without names whose items the server also
// altered or dropped. Which of the stored items are the file's is then a guess.
func (e *explanation) misaligned(path fieldpath.Path) bool {
	at := slices.IndexFunc(path, isIndex)
	return at >= 0 && slices.ContainsFunc(e.departures, func(c diff.Change) bool { return c.Path.Within(path[:at]) && e.unfaithful(c) })
}

// inStandIn reports whether the path lies inside an item that the server adds to a list without
// names. A change there means that the item stands where an old one did, which the file may have removed.
func (e *explanation) inStandIn(path fieldpath.Path) bool {
	for i, step := range path.Parent() {
		if isIndex(step) && path[:i+1].WithinAny(e.extras) && path[:i].In(e.before) {
			return e.update != nil && e.update.mayBeMine(path[:i])
		}
	}
	return false
}

func isIndex(e fieldpath.Element) bool { return e.Index != nil }

func (e *explanation) record(c diff.Change) {
	change := c.As(e.cause(c))
	if u := e.update; u != nil && c.Op != plan.OpReorder {
		if owners := u.others(c.Path); len(owners) > 0 && (c.Op != plan.OpAdd || len(ownership.Unit(u.schema, u.live, c.Path)) < len(c.Path)) {
			change.Owner = owners[0].Manager
		}
	}
	change.KnownAfterApply = change.Cause != plan.CauseManifest && c.Op != plan.OpRemove && e.madeUp(c)
	e.step.Changes, e.paths = append(e.step.Changes, change), append(e.paths, c.Path)
}

func (e *explanation) cause(c diff.Change) plan.Cause {
	u := e.update
	written, inFile := c.Path.Get(e.file)
	exact := !slices.ContainsFunc(c.Path, isIndex)
	switch {
	case c.Path.WithinAny(e.cleared) || c.Path.Equal(lastApplied):
		return plan.CauseRepair
	case c.Op == plan.OpAdd && c.Path.WithinAny(e.extras) && !e.inStandIn(c.Path):
		return plan.CauseServer
	case e.step.Action == plan.Replace && !inFile && e.step.Item.Rule().IsAllocated(c.Path):
		return plan.CauseRepair
	case c.Op == plan.OpAdd || u == nil || !exact:
		return plan.CauseManifest
	case inFile && c.Op != plan.OpReorder && object.Equal(written, c.Before):
		return plan.CauseServer // the file has not moved; admission has
	case ownership.Unit(u.schema, u.live, c.Path).In(e.file) || u.mayBeMine(c.Path):
		return plan.CauseManifest
	case e.step.Action == plan.Replace || slices.ContainsFunc(e.cleared, c.Path.Overlaps):
		return plan.CauseRepair
	}
	return plan.CauseServer
}

// madeUp reports whether the change holds an allocated value that the dry run only invented.
// One that the live object has, as when a port moves with its node port, is real.
func (e *explanation) madeUp(c diff.Change) bool {
	rule := e.step.Item.Rule()
	for _, pattern := range rule.Allocated {
		for _, path := range pattern.Expand(e.before) {
			if v, _ := path.Get(e.before); e.step.Action == plan.Update && object.Equal(v, c.After) {
				return false
			}
		}
	}
	return rule.IsAllocated(c.Path)
}
