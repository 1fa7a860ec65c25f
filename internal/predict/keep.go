package predict

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/plan"
)

var keepAnnotation = fieldpath.Of("metadata", "annotations", "belay.dev/keep")

// keepPaths returns the paths that the policy and the file's annotation say to keep.
func (p *Planner) keepPaths(it *input.Item) ([]fieldpath.Path, error) {
	annotation, _ := keepAnnotation.Get(it.File)
	paths, err := fieldpath.ParseList(object.Get[string](annotation))
	return append(paths, p.Policy.Keep...), err
}

// withKept returns the file changed so that applying it leaves the live values at these paths.
// A value that belay alone holds is sent again; any other is left out, and stays its owner's.
func (u *update) withKept(file object.Object, patterns []fieldpath.Path) object.Object {
	for _, pattern := range patterns {
		for _, path := range pattern.Expand(u.live) {
			path = u.byKeys(path)
			target, ok := u.counterpart(path, file)
			if !ok {
				continue // the file removes the whole list item
			}
			u.kept = append(u.kept, path)
			if unit := ownership.Unit(u.schema, u.live, path); len(unit) < len(path) {
				if u.has(file, unit) || u.mine(unit) {
					v, _ := path.Get(u.live)
					file = target.With(file, v)
				}
				continue
			}
			held := object.Object{}
			for _, leaf := range ownership.Leaves(u.schema, u.live, path) {
				if u.mine(leaf) && len(u.others(leaf)) == 0 || ownership.IsKeyField(leaf) && u.mine(leaf) {
					held = copyValue(leaf, u.live, held)
				}
			}
			if path.In(held) {
				file = copyValue(path, held, file)
			} else if u.has(file, path) {
				file = path.Without(file)
			}
		}
	}
	return file
}

// counterpart returns where in the file a path of the live object belongs, or false if the
// file lacks a list item on the way. Items without names are told by their content.
func (u *update) counterpart(path fieldpath.Path, file object.Object) (fieldpath.Path, bool) {
	target := slices.Clone(path)
	for i, e := range path.Parent() {
		if isIndex(e) {
			from, _ := path[:i].Get(u.live)
			to, _ := target[:i].Get(file)
			j := diff.Counterpart(object.Get[[]any](from), object.Get[[]any](to), *e.Index)
			if j < 0 {
				return nil, false
			}
			target[i] = fieldpath.Index(j)
		}
	}
	return target, u.has(file, enclosingItem(target))
}

func copyValue(path fieldpath.Path, from, to object.Object) object.Object {
	v, _ := path.Get(from)
	return path.With(to, v)
}

// byKeys returns a path of the live object with each list item named as the plan names it.
func (u *update) byKeys(path fieldpath.Path) fieldpath.Path {
	path = slices.Clone(path)
	for i, e := range path {
		if e.FieldName == nil {
			parent, _ := path[:i].Get(u.live)
			list := object.Get[[]any](parent)
			elements, _ := u.schema.At(path[:i]).Elements(list)
			path[i] = elements[fieldpath.Find(list, e)]
		}
	}
	return path
}

// enclosingItem returns the innermost list item that the path lies in, or the root.
func enclosingItem(path fieldpath.Path) fieldpath.Path {
	for path = path.Parent(); len(path) > 0 && path[len(path)-1].FieldName != nil; {
		path = path.Parent()
	}
	return path
}

var replicas = fieldpath.Of("spec", "replicas")

// spareAutoscaled lets go of a replica count that the file has dropped in favour of an autoscaler.
// Applying would otherwise remove the count, and the workload would fall to one pod.
func (u *update) spareAutoscaled(ctx context.Context, file object.Object, notes *Step) {
	if replicas.In(file) || !replicas.In(u.live) || !u.mine(replicas) || len(u.others(replicas)) > 0 {
		return
	}
	var autoscalers []object.Object
	for _, it := range u.Input {
		if object.GroupKind(it.Ref) == kinds.Autoscaler && it.Ref.Namespace == u.it.Ref.Namespace {
			autoscalers = append(autoscalers, it.File)
		}
	}
	var err error
	if resource, ok := u.Catalog.Group(kinds.Autoscaler); ok && u.it.Resource.Namespaced {
		var live []object.Object
		live, err = u.Cluster.List(ctx, resource, cluster.Query{Namespace: u.it.Ref.Namespace})
		autoscalers = append(autoscalers, live...)
	}
	for _, autoscaler := range autoscalers {
		target := object.Get[object.Object](autoscaler, "spec", "scaleTargetRef")
		if target["kind"] == u.it.Ref.Kind && target["name"] == u.it.Ref.Name {
			u.owners, u.kept = u.applier.Release(u.owners, replicas), append(u.kept, replicas)
			notes.warn(plan.CodeKept, replicas, fmt.Sprintf("spec.replicas stays %s, and is left to the autoscaler %s.", u.show(replicas, u.live), object.Name(autoscaler)), "")
			return
		}
	}
	if err == nil {
		return
	}
	report := notes.fail
	if apierrors.IsForbidden(err) {
		report = notes.warn
	}
	report(plan.CodeUnchecked, replicas, fmt.Sprintf("The file drops spec.replicas, and whether an autoscaler sets it could not be checked: %v.", err),
		"Pass --keep spec.replicas to leave the count as it is.")
}
