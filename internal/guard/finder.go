package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	concurrentLists = 16 // for one Namespace
	pageSize        = 500
)

// finder looks for the protected objects that a review does not carry. It keeps no cache and its
// lists name no resourceVersion, so it sees every label whose write was acknowledged.
// It needs one verb, list.
type finder struct {
	selector  labels.Selector
	discovery *discovery.DiscoveryClient
	metadata  metadata.Interface
}

func newFinder(config *rest.Config) (*finder, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "belay-guard"
	config.QPS = -1 // A client-side queue would eat the review's time; the server has its own.
	config.WarningHandlerWithContext = rest.NoWarnings{}

	selector, err := metav1.LabelSelectorAsSelector(protectedSelector())
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &finder{selector: selector, discovery: discoveryClient, metadata: metadataClient}, nil
}

// list returns the protected objects of one kind; an empty namespace means all of them.
// On an error it also returns those found so far.
func (f *finder) list(ctx context.Context, k kind, namespace string, only fields.Selector) ([]ref, error) {
	options := metav1.ListOptions{LabelSelector: f.selector.String(), FieldSelector: only.String(), Limit: pageSize}
	var found []ref
	for {
		page, err := f.metadata.Resource(k.resource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return found, fmt.Errorf("listing %s: %w", k.resource.GroupResource(), err)
		}
		for i := range page.Items {
			if protects(f.selector, &page.Items[i]) {
				found = append(found, refTo(k, &page.Items[i]))
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return found, nil
		}
	}
}

// inNamespace returns the protected objects of a Namespace, sorted. An error means that there may
// be more than those returned.
func (f *finder) inNamespace(ctx context.Context, namespace string) ([]ref, error) {
	kinds, discoveryErr := f.namespacedKinds(ctx)
	lists := make([][]ref, len(kinds))
	var group errgroup.Group
	group.SetLimit(concurrentLists)
	for i, k := range kinds {
		group.Go(func() (err error) {
			lists[i], err = f.list(ctx, k, namespace, fields.Everything())
			if apierrors.IsNotFound(err) {
				return nil // Its CRD went since discovery.
			}
			return err
		})
	}
	listErr := group.Wait()

	found := slices.Concat(lists...)
	slices.SortFunc(found, func(a, b ref) int {
		return cmp.Or(cmp.Compare(a.kind.name, b.kind.name), cmp.Compare(a.name, b.name), cmp.Compare(a.uid, b.uid))
	})
	// An Event is served by two groups.
	found = slices.CompactFunc(found, func(a, b ref) bool { return a.uid == b.uid && a.name == b.name })
	return found, cmp.Or(discoveryErr, listErr)
}

// namespacedKinds returns the kinds that go with a Namespace. With a broken API group it returns
// the others, and an error.
func (f *finder) namespacedKinds(ctx context.Context) ([]kind, error) {
	groups, err := f.discovery.ServerPreferredNamespacedResourcesWithContext(ctx)
	var kinds []kind
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		version, parseErr := schema.ParseGroupVersion(group.GroupVersion)
		if parseErr != nil {
			err = errors.Join(err, parseErr)
			continue
		}
		for _, resource := range group.APIResources {
			kinds = append(kinds, kind{resource: version.WithResource(resource.Name), name: resource.Kind})
		}
	}
	return kinds, err
}
