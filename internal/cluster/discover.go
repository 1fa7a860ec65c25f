package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apidiscovery "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
)

// Discover asks what the server offers, in one round trip. It is never cached, so that no plan
// rests on a stale answer. A broken API group is recorded, and fails only what needs it.
func (r *Reader) Discover(ctx context.Context) (*Catalog, error) {
	c := &Catalog{}
	var core, named apidiscovery.APIGroupDiscoveryList
	g, asking := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		c.openAPI, err = r.openAPIIndex(asking)
		return err
	})
	g.Go(func() error { return r.aggregated(asking, "/api", &core) })
	g.Go(func() error { return r.aggregated(asking, "/apis", &named) })
	err := g.Wait()
	switch {
	case err != nil:
	case core.Kind != "APIGroupDiscoveryList" || named.Kind != core.Kind:
		err = r.discoverByGroup(ctx, c)
	default:
		core.Items = append(core.Items, named.Items...)
		groups, lists, failed := discovery.SplitGroupsAndResources(core)
		for _, group := range groups.Groups {
			c.add(group, lists)
		}
		c.setBroken(failed)
	}
	if err != nil {
		return nil, r.Unreachable(err)
	}
	return c, nil
}

func (r *Reader) aggregated(ctx context.Context, path string, list *apidiscovery.APIGroupDiscoveryList) error {
	a, err := r.do(ctx, func() *rest.Request {
		return r.rest.Get().AbsPath(path).SetHeader("Accept", discovery.AcceptV2+","+discovery.AcceptV1)
	})
	if err != nil {
		return err
	}
	return json.Unmarshal(a.body, list)
}

// discoverByGroup asks each group in turn, for a server or proxy that has no aggregated discovery.
func (r *Reader) discoverByGroup(ctx context.Context, c *Catalog) error {
	return retry(ctx, func() error {
		groups, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, r.discovery)
		failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
		if err != nil && !partial {
			return err
		}
		byVersion := map[kschema.GroupVersion]*metav1.APIResourceList{}
		for _, list := range lists {
			gv, _ := kschema.ParseGroupVersion(list.GroupVersion)
			byVersion[gv] = list
		}
		for _, group := range groups {
			c.add(*group, byVersion)
		}
		c.setBroken(failed)
		return nil
	})
}

func (c *Catalog) setBroken(failed map[kschema.GroupVersion]error) {
	c.broken = slices.SortedFunc(maps.Keys(failed), func(a, b kschema.GroupVersion) int { return strings.Compare(a.String(), b.String()) })
}

func (c *Catalog) add(group metav1.APIGroup, lists map[kschema.GroupVersion]*metav1.APIResourceList) {
	others := slices.DeleteFunc(slices.Clone(group.Versions), func(v metav1.GroupVersionForDiscovery) bool { return v == group.PreferredVersion })
	for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, others...) {
		gv := kschema.GroupVersion{Group: group.Name, Version: version.Version}
		if lists[gv] == nil {
			continue
		}
		served := lists[gv].APIResources
		for _, api := range served {
			if strings.Contains(api.Name, "/") {
				continue
			}
			c.resources = append(c.resources, Resource{
				GroupVersionKind: gv.WithKind(api.Kind), Plural: api.Name, Namespaced: api.Namespaced, Verbs: api.Verbs,
				Aliases:   append([]string{api.SingularName}, api.ShortNames...),
				HasStatus: slices.ContainsFunc(served, func(sub metav1.APIResource) bool { return sub.Name == api.Name+"/status" }),
			})
		}
	}
}

// Unreachable explains the failure of a first request.
func (r *Reader) Unreachable(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("the cluster at %s does not accept these credentials: %w; log in again, or pick another --context", r.host, err)
	}
	return fmt.Errorf("cannot reach the cluster at %s: %w; check the kubeconfig and its --context", r.host, err)
}

// Release returns the server's Kubernetes release, such as "1.34".
func (r *Reader) Release(ctx context.Context) (string, error) {
	a, err := r.do(ctx, func() *rest.Request { return r.rest.Get().AbsPath("/version") })
	if err != nil {
		return "", err
	}
	info, err := a.object()
	major, minor := object.Get[string](info, "major"), object.Get[string](info, "minor")
	if emulated := object.Get[string](info, "emulationMinor"); emulated != "" {
		minor = emulated
	}
	return major + "." + strings.TrimSuffix(minor, "+"), err
}
