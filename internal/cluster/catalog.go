package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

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
