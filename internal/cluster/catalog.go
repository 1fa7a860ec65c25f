package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// Resource is a kind of object, and where one API version serves it.
type Resource struct {
	kschema.GroupVersionKind
	Plural     string
	Namespaced bool
	// HasStatus is true if status is a subresource, and so no part of the content.
	HasStatus bool
	// Aliases are the singular and the short names.
	Aliases []string
	Verbs   []string
}

// APIVersion returns the value of its objects' apiVersion field.
func (r Resource) APIVersion() string { return r.GroupVersion().String() }

// Ref names one of its objects. The namespace is ignored if the kind has none.
func (r Resource) Ref(namespace, name string) plan.Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return plan.Ref{APIVersion: r.APIVersion(), Kind: r.Kind, Namespace: namespace, Name: name}
}

// String returns a name such as "deployments.apps".
func (r Resource) String() string {
	return kschema.GroupResource{Group: r.Group, Resource: r.Plural}.String()
}

// Content returns an object of this kind without what the server keeps.
func (r Resource) Content(o object.Object) object.Object { return object.Content(o, r.HasStatus) }

// Can reports whether the resource has a verb. It says nothing of the caller's rights.
func (r Resource) Can(verb string) bool { return slices.Contains(r.Verbs, verb) }

// Catalog is what a server offered at one moment.
type Catalog struct {
	// resources has each group's preferred version first.
	resources []Resource
	broken    []kschema.GroupVersion
	openAPI   map[string]string
}

// Discover asks what the server offers. It is never cached, so that no plan rests on a stale answer.
// A broken API group is recorded, and fails only what needs it.
func (r *Reader) Discover(ctx context.Context) (*Catalog, error) {
	c := &Catalog{}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		c.openAPI, err = r.openAPIIndex(ctx)
		return err
	})
	g.Go(func() error {
		return retry(ctx, func() error {
			groups, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, r.discovery)
			failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
			if err != nil && !partial {
				return err
			}
			for gv := range failed {
				c.broken = append(c.broken, gv)
			}
			slices.SortFunc(c.broken, func(a, b kschema.GroupVersion) int { return strings.Compare(a.String(), b.String()) })
			c.add(groups, lists)
			return nil
		})
	})
	if err := g.Wait(); err != nil {
		return nil, r.Unreachable(err)
	}
	return c, nil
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

func (c *Catalog) add(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) {
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		others := slices.DeleteFunc(slices.Clone(group.Versions), func(v metav1.GroupVersionForDiscovery) bool { return v == group.PreferredVersion })
		for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, others...) {
			served := byVersion[version.GroupVersion]
			for _, api := range served {
				if strings.Contains(api.Name, "/") {
					continue
				}
				c.resources = append(c.resources, Resource{
					GroupVersionKind: kschema.GroupVersionKind{Group: group.Name, Version: version.Version, Kind: api.Kind},
					Plural:           api.Name, Namespaced: api.Namespaced, Verbs: api.Verbs,
					Aliases:   append([]string{api.SingularName}, api.ShortNames...),
					HasStatus: slices.ContainsFunc(served, func(sub metav1.APIResource) bool { return sub.Name == api.Name+"/status" }),
				})
			}
		}
	}
}

// ErrUnavailable marks an error about an API group that is registered but does not answer.
var ErrUnavailable = errors.New("is not answering")

// Kind finds the resource for a manifest's apiVersion and kind.
func (c *Catalog) Kind(apiVersion, kind string) (Resource, error) {
	want := kschema.FromAPIVersionAndKind(apiVersion, kind)
	var elsewhere []string
	for _, r := range c.resources {
		if r.GroupVersionKind == want {
			return r, nil
		}
		if r.Kind == kind {
			elsewhere = append(elsewhere, r.APIVersion())
		}
	}
	if slices.Contains(c.broken, want.GroupVersion()) {
		return Resource{}, fmt.Errorf("the API group %s %w; see its APIService", apiVersion, ErrUnavailable)
	}
	if len(elsewhere) > 0 {
		return Resource{}, fmt.Errorf("the server has no %s in %s; use apiVersion %s", kind, apiVersion, strings.Join(elsewhere, " or "))
	}
	if near := c.nearest(kind); near != "" {
		return Resource{}, fmt.Errorf("the server has no kind %s in %s; did you mean %s?", kind, apiVersion, near)
	}
	return Resource{}, fmt.Errorf("the server has no kind %s in %s; install its CustomResourceDefinition, or add that to the input", kind, apiVersion)
}

func (c *Catalog) nearest(word string) string {
	best, least := "", 3
	for _, r := range c.resources {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(r.Kind)); d < least && d < len(word)/2 {
			best, least = r.Kind, d
		}
	}
	return best
}

// Named finds a resource as kubectl does: by kind, plural, singular or short name, in any case,
// with an optional ".group" or ".version.group".
func (c *Catalog) Named(text string) (Resource, error) {
	name, qualifier, qualified := strings.Cut(strings.ToLower(text), ".")
	for _, exact := range []bool{true, false} {
		for _, r := range c.resources {
			named := name == r.Plural || name == strings.ToLower(r.Kind) || !exact && name != "" && slices.Contains(r.Aliases, name)
			if named && (!qualified || qualifier == r.Group || qualifier == r.Version+"."+r.Group) {
				return r, nil
			}
		}
	}
	if near := c.nearest(name); near != "" {
		return Resource{}, fmt.Errorf("the server has no kind %q; did you mean %s?", text, near)
	}
	return Resource{}, fmt.Errorf("the server has no kind %q; kubectl api-resources lists those it has", text)
}

// Preferred returns every kind once, at its preferred version.
func (c *Catalog) Preferred() []Resource {
	seen := map[kschema.GroupKind]bool{}
	return slices.DeleteFunc(slices.Clone(c.resources), func(r Resource) bool {
		repeat := seen[r.GroupKind()]
		seen[r.GroupKind()] = true
		return repeat
	})
}

// Group finds a kind at its preferred version.
func (c *Catalog) Group(gk kschema.GroupKind) (Resource, bool) {
	i := slices.IndexFunc(c.resources, func(r Resource) bool { return r.GroupKind() == gk })
	if i < 0 {
		return Resource{}, false
	}
	return c.resources[i], true
}

// Broken lists the API group versions that are registered but do not answer.
func (c *Catalog) Broken() []kschema.GroupVersion { return c.broken }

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
