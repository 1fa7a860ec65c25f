package ownership

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// Applier is the writer on whose behalf ownership is worked out, for one object.
type Applier struct {
	Manager    string
	APIVersion string
	Kind       *schema.Kind
}

const clientSideManager = "kubectl-client-side-apply"

var lastApplied = fieldpath.Of("metadata", "annotations", object.LastApplied)

// Inherit returns the live object's owners once the applier has taken what is its due:
// its own plain updates, the fields of the adopted managers, and what client-side apply
// recorded. What a manager wrote through a subresource stays that manager's.
func (a Applier) Inherit(live object.Object, adopted []string) Owners {
	var rest Owners
	inherited := smd.NewSet()
	owners := Of(live)
	recorded, clientSide := a.clientSideRecord(live, owners)
	unchanged := smd.NewSet()
	if clientSide {
		inherited, unchanged = a.clientSideFields(live, recorded)
	} else {
		owners = a.Current(live)
	}
	for _, e := range owners {
		switch {
		case e.Subresource != "" || e.IsApplyOf(a.Manager):
			rest = append(rest, e)
		case clientSide && isClientSide(e): // what the annotation does not list was a default
		case e.Manager == a.Manager || slices.Contains(adopted, e.Manager):
			inherited = inherited.Union(e.Fields).Union(storedAsData(e.Fields, live))
		default:
			if e.Operation == Update { // such as the "kubectl create" that came before
				e.Fields = e.Fields.Difference(unchanged)
			}
			rest = append(rest, e)
		}
	}
	return a.grant(rest, inherited)
}

// storedAsData returns the keys of a Secret's data that a writer applied as stringData, under which name it owns them.
func storedAsData(fields *smd.Set, live object.Object) *smd.Set {
	keys := smd.NewSet()
	if object.GroupKind(object.RefOf(live)) != kinds.Secret {
		return keys
	}
	for key := range object.Get[object.Object](live, "data") {
		if fields.Has(smd.Path(fieldpath.Of("stringData", key))) {
			keys.Insert(smd.Path(fieldpath.Of("data", key)))
		}
	}
	return keys
}

// isClientSide covers "kubectl create --save-config" and old kubectls, which write the annotation under other names.
func isClientSide(e Entry) bool {
	return e.Operation == Update && (e.Manager == clientSideManager ||
		(e.Manager == "kubectl" || e.Manager == "kubectl-create") && e.Fields.Has(smd.Path(lastApplied)))
}

// Current returns the live object's owners as an apply will find them.
// Where none is recorded, the server gives every field to a stand-in.
func (a Applier) Current(live object.Object) Owners {
	if owners := Of(live); len(owners) > 0 {
		return owners
	}
	a.Manager = "before-first-apply"
	content := object.Content(live, true)
	owners := a.Claim(nil, content, Leaves(a.Kind.Root, content, nil))
	for i := range owners {
		owners[i].Operation = Update
	}
	return owners
}

// clientSideRecord returns the manifest in kubectl's annotation.
// An annotation that another tool keeps is left to that tool.
func (a Applier) clientSideRecord(live object.Object, owners Owners) (object.Object, bool) {
	var recorded object.Object
	if json.Unmarshal([]byte(object.Annotation(live, object.LastApplied)), &recorded) != nil || recorded == nil {
		return nil, false
	}
	return recorded, len(owners) == 0 || slices.ContainsFunc(owners, isClientSide)
}

// clientSideFields returns the recorded manifest's paths with the annotation's own,
// and those of them that still hold the recorded value.
func (a Applier) clientSideFields(live, recorded object.Object) (all, unchanged *smd.Set) {
	for key, v := range object.Get[object.Object](recorded, "stringData") {
		recorded = fieldpath.Of("data", key).With(recorded, base64.StdEncoding.EncodeToString([]byte(object.Get[string](v))))
	}
	all, unchanged = smd.NewSet(smd.Path(lastApplied)), smd.NewSet()
	walk(a.Kind.Root, nil, object.Content(recorded, true), func(path fieldpath.Path, v any, leaf bool) bool {
		stored, present := path.Get(live)
		if isIdentity(path) || !present || v == nil && (stored != nil || !a.Kind.Custom) {
			return false
		}
		// kubectl records an empty annotations map that the manifest never had.
		if leaf && len(path) == 2 && *path[0].FieldName == "metadata" {
			return false
		}
		if leaf || path[len(path)-1].FieldName == nil {
			all.Insert(smd.Path(path))
			if !leaf || Same(a.Kind.Root.At(path), stored, v) {
				unchanged.Insert(smd.Path(path))
			}
		}
		return true
	})
	return all, unchanged
}

// Claim makes the applier the only owner of the values at the paths, so that an apply which leaves them out removes them.
func (a Applier) Claim(owners Owners, live object.Object, paths []fieldpath.Path) Owners {
	claimed := smd.NewSet()
	for _, path := range paths {
		claimed.Insert(smd.Path(path))
		v, _ := path.Get(live)
		walk(a.Kind.Root.At(path), path, v, func(path fieldpath.Path, _ any, _ bool) bool {
			claimed.Insert(smd.Path(path))
			return true
		})
	}
	owners = slices.Clone(owners)
	for i := range owners {
		owners[i].Fields = owners[i].Fields.RecursiveDifference(claimed)
	}
	return a.grant(owners, claimed)
}

// Release gives up the applier's hold on a path, so that an apply which leaves it out does not remove it.
func (a Applier) Release(owners Owners, path fieldpath.Path) Owners {
	owners = slices.Clone(owners)
	for i, e := range owners {
		if e.IsApplyOf(a.Manager) {
			owners[i].Fields = e.Fields.RecursiveDifference(smd.NewSet(smd.Path(path)))
		}
	}
	return owners
}

// Restate returns the owners with the applier's entries, of either operation, replaced by its entry in wanted.
func (a Applier) Restate(owners, wanted Owners) Owners {
	others := owners.where(func(e Entry) bool { return e.Manager != a.Manager || e.Subresource != "" })
	return append(wanted.Mine(a.Manager), others...)
}

func (a Applier) grant(owners Owners, fields *smd.Set) Owners {
	if fields.Empty() {
		return owners
	}
	mine := append(owners.Mine(a.Manager), Entry{Manager: a.Manager, Operation: Apply, APIVersion: a.APIVersion, Fields: smd.NewSet()})[0]
	mine.Fields = mine.Fields.Union(fields)
	return append(Owners{mine}, owners.Others(a.Manager)...)
}

// Find returns the writer's path that the server spells this way in a conflict.
func (o Owners) Find(spelling string) (fieldpath.Path, Owners) {
	var found fieldpath.Path
	holders := o.where(func(e Entry) bool {
		held := false
		e.Fields.Iterate(func(p smd.Path) {
			if !held && strings.HasSuffix(spelling, p[len(p)-1].String()) && p.String() == spelling {
				found, held = fieldpath.Path(p.Copy()), true
			}
		})
		return held
	})
	return found, holders
}
