package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/removal"
)

// snapshot is a copy of what a cluster holds that bears on some items. Taking it needs only get and list.
type snapshot struct {
	*run
	ctx        context.Context
	namespaces []string

	lock    sync.Mutex
	objects map[object.ID]removal.Target
	// unread names what the identity may not read, and webhooks those that a sandbox leaves out.
	unread, webhooks []string
	err              error
}

func (r *run) takeSnapshot(ctx context.Context, items []*input.Item) *snapshot {
	s := &snapshot{run: r, ctx: ctx, objects: map[object.ID]removal.Target{}}
	namespaces, _ := r.catalog.Group(kinds.Namespace)
	reads := map[string]func(){}
	for _, it := range items {
		if it.Unchecked != "" || it.Kind == nil {
			continue
		}
		s.add(it.Resource, it.Live)
		if name := it.Ref.Namespace; name != "" && !slices.Contains(s.namespaces, name) {
			s.namespaces = append(s.namespaces, name)
			reads[name] = func() { s.getNamespace(namespaces, it) }
		}
		if it.Definition != nil {
			s.add(it.Definition.Resource, it.Definition.Live)
		} else if it.Kind.Custom {
			reads["/"+it.Resource.String()] = func() { s.getDefinition(it.Resource) }
		}
	}
	for _, resource := range r.catalog.Preferred() {
		rule := kinds.Of(resource.GroupKind())
		if rule.ShapesAdmission && rule.Stage != kinds.Foundation || rule.Webhook || resource.GroupKind() == kinds.Autoscaler {
			reads["//"+resource.String()] = func() { s.list(resource, s.namespaces) }
		}
	}
	parallel.Each(r.reader.Concurrency(), slices.Collect(maps.Values(reads)), func(read func()) { read() })
	s.addParameters()
	return s
}

func (s *snapshot) add(resource cluster.Resource, objects ...object.Object) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, o := range objects {
		if o != nil {
			s.objects[object.IDOf(object.RefOf(o))] = removal.Target{Resource: resource, Object: o}
		}
	}
}

// note records a failed read. One that the identity has no right to is only a gap.
func (s *snapshot) note(resource cluster.Resource, err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if apierrors.IsForbidden(err) {
		s.unread = append(s.unread, resource.Plural)
	} else if err != nil {
		s.err = fmt.Errorf("copying %s from the cluster: %w", resource, err)
	}
}

func (s *snapshot) getNamespace(resource cluster.Resource, of *input.Item) {
	namespace, err := s.reader.Get(s.ctx, resource, "", of.Ref.Namespace)
	if s.note(resource, err); err != nil {
		namespace = assumedNamespaces(s.catalog, []*input.Item{of}, map[object.ID]bool{})[0].Object
	}
	s.add(resource, namespace)
}

func (s *snapshot) getDefinition(of cluster.Resource) {
	crds, _ := s.catalog.Group(kinds.CRD)
	crd, err := s.reader.Get(s.ctx, crds, "", of.String())
	s.note(crds, err)
	s.add(crds, crd)
}

func (s *snapshot) list(resource cluster.Resource, namespaces []string) {
	if !resource.Namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		objects, err := s.reader.List(s.ctx, resource, cluster.Query{Namespace: namespace})
		s.note(resource, err)
		if !kinds.Of(resource.GroupKind()).Webhook {
			s.add(resource, objects...)
			continue
		}
		s.lock.Lock()
		for _, o := range objects {
			s.webhooks = append(s.webhooks, object.Name(o))
		}
		s.lock.Unlock()
	}
}

// addParameters copies the objects that the admission policies read.
func (s *snapshot) addParameters() {
	namespaces, parameters := slices.Clone(s.namespaces), map[string]cluster.Resource{}
	for _, t := range s.objects {
		spec := object.Get[object.Object](t.Object, "spec")
		if !kinds.Of(t.Resource.GroupKind()).Policy {
			continue
		}
		if namespace := object.Get[string](spec, "paramRef", "namespace"); namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
		if resource, err := s.catalog.Kind(object.Get[string](spec, "paramKind", "apiVersion"), object.Get[string](spec, "paramKind", "kind")); err == nil {
			parameters[resource.String()] = resource
		}
	}
	for _, resource := range parameters {
		if s.list(resource, namespaces); !cluster.HonoursDryRun(resource, nil) {
			s.getDefinition(resource)
		}
	}
}

// seedable returns the snapshot's objects, but for custom resources whose CRD could not be read.
func (s *snapshot) seedable(newer []removal.Target) []removal.Target {
	for _, t := range newer {
		s.add(t.Resource, t.Object)
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(s.objects)), func(t removal.Target) bool {
		_, defined := s.objects[object.ID{GroupKind: kinds.CRD, Name: t.Resource.String()}]
		return !defined && !cluster.HonoursDryRun(t.Resource, nil)
	})
}
