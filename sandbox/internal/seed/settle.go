package seed

import (
	"context"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// settleTimeout bounds each wait, and is within the server's minute for a request.
const settleTimeout = 25 * time.Second

// cached are the resources that admission and authorization read from a cache, and not from etcd.
var cached = map[string][]string{
	"":                          {"namespaces", "limitranges", "resourcequotas"},
	"networking.k8s.io":         {"ingressclasses", "servicecidrs"},
	"node.k8s.io":               {"runtimeclasses"},
	"rbac.authorization.k8s.io": {"clusterroles", "clusterrolebindings", "roles", "rolebindings"},
	"scheduling.k8s.io":         {"priorityclasses"},
	"storage.k8s.io":            {"storageclasses"},
}

// settle returns once admission acts on all that etcd holds.
func (s *Seeder) settle(ctx context.Context) error {
	if err := await(ctx, s.cachesInEffect); err != nil {
		return err
	}
	for _, plugin := range s.policies {
		if err := plugin.settle(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// await repeats a check until it finds nothing amiss.
func await(ctx context.Context, check func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	var last error
	pauses := wait.Backoff{Duration: 2 * time.Millisecond, Factor: 1.5, Cap: 50 * time.Millisecond, Steps: 10}.DelayFunc()
	err := pauses.Until(bounded, true, true, func(context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("not in effect after %s: %w", settleTimeout, last)
	}
	return nil
}

func (s *Seeder) cachesInEffect(ctx context.Context) error {
	for group, names := range cached {
		for _, name := range names {
			resource := schema.GroupVersionResource{Group: group, Version: "v1", Resource: name}
			informer, err := s.server.Informers.ForResource(resource)
			if err != nil {
				return err
			}
			// Those that the server uses have all synced before it is ready.
			if informer.Informer().HasSynced() {
				if err := s.cacheInEffect(ctx, resource.GroupResource(), informer.Informer()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Seeder) cacheInEffect(ctx context.Context, resource schema.GroupResource, informer cache.SharedIndexInformer) error {
	if !informer.HasSynced() {
		return fmt.Errorf("the cache of %s is still loading", resource)
	}
	return s.matchesEtcd(ctx, resource, revisionsOf(informer.GetStore().List()))
}

func (s *Seeder) matchesEtcd(ctx context.Context, resource schema.GroupResource, revisions map[string]string) error {
	stored, err := s.etcd.Revisions(ctx, s.prefix(resource))
	if err == nil && !maps.Equal(stored, revisions) {
		return fmt.Errorf("the cache of %s is behind", resource)
	}
	return err
}

// revisionsOf maps each object's namespace/name to its resourceVersion.
func revisionsOf[T any](objects []T) map[string]string {
	revisions := make(map[string]string, len(objects))
	for _, item := range objects {
		object := any(item).(metav1.Object)
		revisions[cache.MetaObjectToName(object).String()] = object.GetResourceVersion()
	}
	return revisions
}
