package ownership

import (
	"slices"
	"strconv"

	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
)

// Merged is what a forced apply hands to the server's defaulting and admission.
type Merged struct {
	Content object.Object
	Owners  Owners
	// NeedsUpdate is true where server-side apply cannot produce Content:
	// it refuses repeated list keys, and turns a map that it empties into null.
	NeedsUpdate bool
}

// Merge applies file to the live content locally, with the server's own merge library.
func (a Applier) Merge(live, file object.Object, owners Owners) (Merged, error) {
	s := a.Kind.Root
	repeated := repeatedLists(s, file)
	distinct := file
	for _, path := range repeated {
		items, _ := path.Get(file)
		distinct = path.With(distinct, a.withoutKeys(path, object.Get[[]any](items), map[string]int{}))
	}
	merged, err := a.apply(live, distinct, owners)
	if err != nil {
		return Merged{}, err
	}
	for _, path := range repeated {
		written, _ := path.Get(file)
		all, _ := path.Get(merged.Content)
		items := object.Get[[]any](written)
		others := a.withoutKeys(path, object.Get[[]any](all), keyCounts(s.At(path), items))
		merged.Content = path.With(merged.Content, slices.Concat(items, others))
	}
	merged.NeedsUpdate = len(repeated) > 0 || len(repeatedLists(s, live)) > 0
	a.mendEmptied(&merged, live, file)
	return merged, nil
}

// withoutKeys returns the first item of each key that is not among those seen.
func (a Applier) withoutKeys(list fieldpath.Path, items []any, seen map[string]int) []any {
	s := a.Kind.Root.At(list)
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		e, _ := s.Identify(item)
		seen[fieldpath.Label(e)]++
		return seen[fieldpath.Label(e)] > 1
	})
}

// mendEmptied puts right the maps and lists whose last entry the merge removed.
// Such a one is empty if the file has it, and otherwise absent.
func (a Applier) mendEmptied(merged *Merged, live, file object.Object) {
	walk(a.Kind.Root, nil, live, func(path fieldpath.Path, _ any, leaf bool) bool {
		if leaf {
			return true
		}
		now, present := Lookup(a.Kind.Root, merged.Content, path)
		if len(object.Get[object.Object](now))+len(object.Get[[]any](now)) > 0 {
			return true
		}
		if written, ok := Lookup(a.Kind.Root, file, path); ok {
			merged.Content = path.With(merged.Content, written)
			_, isMap := written.(object.Object)
			merged.NeedsUpdate = merged.NeedsUpdate || a.Kind.Custom || isMap && *path[0].FieldName != "metadata"
		} else if present && now == nil {
			merged.Content = path.Without(merged.Content)
			merged.NeedsUpdate = merged.NeedsUpdate || a.Kind.Custom && *path[0].FieldName != "metadata"
		}
		return false
	})
}

func (a Applier) apply(live, file object.Object, owners Owners) (Merged, error) {
	liveTyped, err := a.Kind.Typed(live)
	if err != nil {
		return Merged{}, err
	}
	fileTyped, err := a.Kind.Typed(file)
	if err != nil {
		return Merged{}, err
	}
	mine := append(owners.Mine(a.Manager), Entry{Manager: a.Manager, Operation: Apply, Fields: smd.NewSet()})[0]
	mine.APIVersion = a.APIVersion
	owners = append(Owners{mine}, owners.Others(a.Manager)...)
	managers := smd.ManagedFields{}
	for i, e := range owners {
		managers[strconv.Itoa(i)] = smd.NewVersionedSet(e.Fields, oneVersion, e.Operation == Apply)
	}
	updater := (&merge.UpdaterBuilder{Converter: unconverted{}, ReturnInputOnNoop: true}).BuildUpdater()
	result, managers, err := updater.Apply(liveTyped, fileTyped, oneVersion, managers, "0", true)
	if err != nil {
		return Merged{}, err
	}
	for i := range owners {
		owners[i].Fields = smd.NewSet()
		if set, ok := managers[strconv.Itoa(i)]; ok {
			owners[i].Fields = set.Set().Difference(identitySet)
		}
	}
	return Merged{Content: object.Get[object.Object](result.AsValue().Unstructured()), Owners: owners}, nil
}

var identitySet = smd.NewSet(smd.Path(identity[0]), smd.Path(identity[1]), smd.Path(identity[2]), smd.Path(identity[3]), smd.Path(fieldpath.Of("metadata")))

// Only the server can convert between API versions. Locally every writer's paths are
// taken as they stand, which is why a dry run has the last word on every merge.
const oneVersion smd.APIVersion = "local"

type unconverted struct{}

func (unconverted) Convert(v *typed.TypedValue, _ smd.APIVersion) (*typed.TypedValue, error) {
	return v, nil
}
func (unconverted) IsMissingVersionError(error) bool { return false }
