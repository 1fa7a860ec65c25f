package input

import (
	"context"
	"maps"
	"slices"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/parallel"
)

// Lookup reads the items' live objects, one batch for each kind and namespace, and returns them in the items' order.
// With a catalog, an API version that is yet to be served is looked up through the one that is.
func Lookup(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, items []*Item) []cluster.Found {
	type place struct{ apiVersion, kind, namespace string }
	batches := map[place][]int{}
	for i, it := range items {
		at := place{it.Ref.APIVersion, it.Ref.Kind, it.Ref.Namespace}
		batches[at] = append(batches[at], i)
	}
	found := make([]cluster.Found, len(items))
	parallel.Each(reader.Concurrency(), slices.Collect(maps.Values(batches)), func(batch []int) {
		first := items[batch[0]]
		resource := first.Resource
		if catalog != nil && first.Definition != nil {
			_, unserved := catalog.Kind(first.Ref.APIVersion, first.Ref.Kind)
			if served, ok := catalog.Group(resource.GroupKind()); ok && unserved != nil {
				resource = served
			}
		}
		names := make([]string, len(batch))
		for j, i := range batch {
			names[j] = items[i].Ref.Name
		}
		byName := reader.GetMany(ctx, resource, first.Ref.Namespace, names)
		for j, i := range batch {
			if found[i] = byName[names[j]]; found[i].Object != nil && resource.Version != first.Resource.Version {
				found[i].Object = maps.Clone(found[i].Object)
				found[i].Object["apiVersion"] = first.Ref.APIVersion
			}
		}
	})
	return found
}
