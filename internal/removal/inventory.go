package removal

import (
	"context"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/plan"
)

// inventory is the metadata of every object that could go with the targets.
// Nothing points from an owner to its dependents, so they are found by listing every kind.
type inventory struct {
	all     []Target
	byOwner map[string][]Target
	// gaps are what could not be looked at.
	gaps []gap
}

// listing is one resource in one namespace, or with none in the whole cluster.
type listing struct {
	resource  cluster.Resource
	namespace string
}

// takeInventory lists what the targets can own or hold. A cluster-scoped object can own anything.
func takeInventory(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, targets []Target, orphan bool) *inventory {
	everywhere, namespaces := scope(targets, orphan)
	inv := &inventory{byOwner: map[string][]Target{}}
	if !everywhere && len(namespaces) == 0 {
		return inv
	}
	for _, gv := range catalog.Broken() {
		inv.gaps = append(inv.gaps, gap{reason: notAnswering, name: gv.String(), group: gv.Group, namespaced: true})
	}
	resources := slices.DeleteFunc(catalog.Preferred(), func(r cluster.Resource) bool {
		return !r.Can("list") || !r.Can("delete") || kinds.Of(r.GroupKind()).Log
	})
	if everywhere {
		// Whoever may not list a kind everywhere may still list it where it matters most.
		resources = inv.list(ctx, reader, resources, []string{""})
	}
	inv.list(ctx, reader, resources, namespaces)
	slices.SortFunc(inv.all, func(a, b Target) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
	for _, t := range inv.all {
		for _, owner := range t.owners() {
			inv.byOwner[owner] = append(inv.byOwner[owner], t)
		}
	}
	return inv
}

// list adds the resources' objects in the namespaces, and returns the resources that it was forbidden.
func (inv *inventory) list(ctx context.Context, reader *cluster.Reader, resources []cluster.Resource, namespaces []string) (forbidden []cluster.Resource) {
	var listings []listing
	for _, resource := range resources {
		for _, namespace := range namespaces {
			if resource.Namespaced || namespace == "" {
				listings = append(listings, listing{resource, namespace})
			}
		}
	}
	var mutex sync.Mutex
	parallel.Each(reader.Concurrency(), listings, func(l listing) {
		objects, err := reader.List(ctx, l.resource, cluster.Query{Namespace: l.namespace, MetadataOnly: true})
		mutex.Lock()
		defer mutex.Unlock()
		if err != nil && !apierrors.IsNotFound(err) {
			inv.gaps = append(inv.gaps, gapOf(l, err))
		}
		if apierrors.IsForbidden(err) {
			forbidden = append(forbidden, l.resource)
			return
		}
		for _, o := range objects {
			delete(object.Get[object.Object](o, "metadata"), "managedFields")
			inv.all = append(inv.all, Target{l.resource, o})
		}
	})
	return forbidden
}

// scope returns the namespaces that the targets are or stand in, and whether they can reach beyond those.
func scope(targets []Target, orphan bool) (everywhere bool, namespaces []string) {
	for _, t := range targets {
		switch {
		case orphan && !t.holdsOthers():
		case t.Resource.Namespaced:
			namespaces = append(namespaces, object.Namespace(t.Object))
		case t.Resource.GroupKind() == kinds.Namespace:
			everywhere, namespaces = true, append(namespaces, object.Name(t.Object))
		default:
			everywhere = true
		}
	}
	slices.Sort(namespaces)
	return everywhere, slices.Compact(namespaces)
}

// contents returns what a Namespace or a CRD holds.
func (inv *inventory) contents(t Target) []Target {
	if !t.holdsOthers() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(inv.all), func(held Target) bool { return !t.holds(held.Ref()) })
}

func (t Target) holdsOthers() bool {
	return t.Resource.GroupKind() == kinds.Namespace || t.Resource.GroupKind() == kinds.CRD
}

// holds reports whether t is the Namespace or the CRD of the object.
func (t Target) holds(ref plan.Ref) bool {
	if t.Resource.GroupKind() == kinds.Namespace {
		return ref.Namespace == object.Name(t.Object)
	}
	gk := object.GroupKind(ref)
	return t.Resource.GroupKind() == kinds.CRD &&
		gk.Group == object.Get[string](t.Object, "spec", "group") && gk.Kind == object.Get[string](t.Object, "spec", "names", "kind")
}

// doomed returns the uids of the seeds and of all that the garbage collector deletes after them:
// an object goes when the last of its owners has.
func (inv *inventory) doomed(seeds []Target) map[string]bool {
	gone, exists := map[string]bool{}, map[string]bool{}
	for _, t := range inv.all {
		exists[t.UID()] = true
	}
	for _, t := range seeds {
		gone[t.UID()] = true
	}
	for queue := slices.Clone(seeds); len(queue) > 0; queue = queue[1:] {
		for _, dependent := range inv.byOwner[queue[0].UID()] {
			// An owner that the inventory does not show may be gone, so it is not counted on.
			if !gone[dependent.UID()] && !slices.ContainsFunc(dependent.owners(), func(uid string) bool { return exists[uid] && !gone[uid] }) {
				gone[dependent.UID()] = true
				queue = append(queue, dependent)
			}
		}
	}
	return gone
}

// reached returns how many of the wanted objects depend on the one with this uid, at any remove, and marks them in found.
func (inv *inventory) reached(uid string, wanted, found map[string]bool) (n int) {
	seen := map[string]bool{uid: true}
	for queue := []string{uid}; len(queue) > 0; queue = queue[1:] {
		for _, dependent := range inv.byOwner[queue[0]] {
			if uid := dependent.UID(); !seen[uid] {
				if seen[uid], queue = true, append(queue, uid); wanted[uid] {
					found[uid] = true
					n++
				}
			}
		}
	}
	return n
}
