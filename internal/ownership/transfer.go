package ownership

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/belay-k8s/belay/internal/fieldpath"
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
	recorded, clientSide := a.clientSideFields(live, owners)
	for _, e := range owners {
		switch {
		case e.Subresource != "" || e.IsApplyOf(a.Manager):
			rest = append(rest, e)
		case clientSide && isClientSide(e): // what the annotation does not list was a default
		case e.Manager == a.Manager || slices.Contains(adopted, e.Manager):
			inherited = inherited.Union(e.Fields)
		default:
			rest = append(rest, e)
		}
	}
	if clientSide {
		inherited = inherited.Union(recorded)
	}
	return a.grant(rest, inherited)
}

// isClientSide covers "kubectl create --save-config" and old kubectls, which write the annotation under other names.
func isClientSide(e Entry) bool {
	return e.Operation == Update && (e.Manager == clientSideManager ||
		(e.Manager == "kubectl" || e.Manager == "kubectl-create") && e.Fields.Has(smd.Path(lastApplied)))
}

// clientSideFields returns the paths in kubectl's annotation, and the annotation's own.
// An annotation that another tool keeps is left to that tool.
func (a Applier) clientSideFields(live object.Object, owners Owners) (*smd.Set, bool) {
	var recorded object.Object
	if json.Unmarshal([]byte(object.Annotation(live, object.LastApplied)), &recorded) != nil || recorded == nil {
		return nil, false
	}
	keepers := owners.At(a.Kind.Root, live, lastApplied)
	if !slices.ContainsFunc(owners, isClientSide) && (len(keepers) > 0 || len(owners) > 0 && len(owners.Mine(a.Manager)) == 0) {
		return nil, false
	}
	for key, v := range object.Get[object.Object](recorded, "stringData") {
		recorded = fieldpath.Of("data", key).With(recorded, v)
	}
	set := smd.NewSet(smd.Path(lastApplied))
	walk(a.Kind.Root, nil, object.Content(recorded, true), func(path fieldpath.Path, v any, leaf bool) bool {
		if isIdentity(path) || v == nil || !path.In(live) {
			return false
		}
		if leaf || path[len(path)-1].FieldName == nil {
			set.Insert(smd.Path(path))
		}
		return true
	})
	return set, true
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
