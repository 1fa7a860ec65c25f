package predict

import (
	"slices"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/plan"
)

// Agrees reports whether a newer plan of an object does what the approved one showed.
//
// A plan that the cluster did not check could not foresee its defaults and admission.
// The newer one then only has to stay within it: no value goes that it did not show going.
func Agrees(approved, newer plan.Object) bool {
	if approved.CheckedBy == plan.BySandbox || approved.CheckedBy == plan.BySchema || newer.CheckedBy == plan.BySandbox {
		return staysWithin(approved, newer)
	}
	unsettled := Unsettled(approved.Changes, newer.Changes)
	settled := func(changes []plan.Change) []plan.Change {
		return slices.DeleteFunc(slices.Clone(changes), func(c plan.Change) bool {
			return c.KnownAfterApply || c.Cause == plan.CauseServer && pathOf(c).WithinAny(unsettled)
		})
	}
	return approved.Action == newer.Action && slices.EqualFunc(settled(approved.Changes), settled(newer.Changes), func(a, b plan.Change) bool {
		return a.Path == b.Path && a.Op == b.Op && a.Owner == b.Owner && object.Equal(a.Before, b.Before) && object.Equal(a.After, b.After)
	})
}

func staysWithin(approved, newer plan.Object) bool {
	// A default of a CRD's new schema can make an update needless.
	if approved.Action != newer.Action {
		return approved.Action == plan.Update && newer.Action == plan.None && object.Equal(approved.Before["metadata"], newer.After["metadata"]) &&
			!slices.ContainsFunc(approved.Changes, func(c plan.Change) bool { return c.Op != plan.OpAdd })
	}
	return !slices.ContainsFunc(newer.Changes, func(c plan.Change) bool {
		if c.Op == plan.OpAdd || c.Cause == plan.CauseServer && c.Owner == "" {
			return false
		}
		return !slices.ContainsFunc(approved.Changes, func(shown plan.Change) bool {
			if shown.Path == c.Path {
				return shown.Owner == c.Owner && (shown.Op == plan.OpAdd && c.Owner == "" || object.Equal(shown.Before, c.Before))
			}
			was, _ := pathOf(c).Get(approved.Before)
			return pathOf(shown).Overlaps(pathOf(c)) && c.Owner == "" && (was == nil || object.Equal(was, c.Before))
		})
	})
}

// Unsettled returns the paths whose values are known only after the write.
func Unsettled(lists ...[]plan.Change) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, c := range slices.Concat(lists...) {
		if c.KnownAfterApply {
			paths = append(paths, pathOf(c))
		}
	}
	return paths
}

func pathOf(c plan.Change) fieldpath.Path {
	path, _ := fieldpath.Parse(c.Path) // it was printed from one
	return path
}

// Drift returns what became of an object's content between two readings.
func Drift(s *schema.Schema, then, now object.Object) []plan.Change {
	var changes []plan.Change
	for _, c := range diff.Between(s, then, now) {
		changes = append(changes, c.As(plan.CauseServer))
	}
	return changes
}
