package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/plan"
)

// stage is a sandbox that stands in for a cluster. Objects are put straight into its
// storage, so that they are what they were elsewhere, and everything else is a dry run.
type stage struct {
	server *sandbox.Server
	reader *cluster.Reader
}

// openStage starts a sandbox of this Kubernetes version, or of its own if that is empty.
func openStage(ctx context.Context, request Request, version string) (*stage, error) {
	request.Progress("starting the sandbox", 0, 0, "")
	server, err := sandbox.Start(ctx, sandbox.Options{KubeVersion: version, Offline: true})
	if err != nil {
		return nil, err
	}
	c, err := request.Connect(server.Config)
	if err != nil {
		server.Stop()
		return nil, err
	}
	return &stage{server, c.Reader}, nil
}

// openStageLike starts a sandbox of the cluster's version, or else of its own, and then returns the cluster's.
func openStageLike(ctx context.Context, request Request, reader *cluster.Reader) (s *stage, unmatched string, err error) {
	if _, err := sandbox.Find(); err != nil {
		return nil, "", err
	}
	release, err := reader.Release(ctx)
	if err != nil {
		return nil, "", err
	}
	if s, err = openStage(ctx, request, release); errors.Is(err, sandbox.ErrVersion) {
		s, err = openStage(ctx, request, "")
		return s, release, err
	}
	return s, "", err
}

// offer stores the objects that the sandbox can hold, says why it cannot hold the others,
// and returns once admission and discovery know of them.
func (s *stage) offer(ctx context.Context, objects []removal.Target) (refused []string, err error) {
	if len(objects) == 0 {
		return nil, nil
	}
	items := make([]sandbox.Item, len(objects))
	for i, t := range objects {
		items[i] = sandbox.Item{Group: t.Resource.Group, Resource: t.Resource.Plural, Object: t.Object}
	}
	refusals, err := s.server.Seed(ctx, items)
	for _, refusal := range refusals {
		refused = append(refused, fmt.Sprintf("the sandbox cannot hold %s: %s", objects[refusal.Index].Ref(), refusal.Reason))
	}
	return refused, err
}

// seed is offer for objects that must all be stored.
func (s *stage) seed(ctx context.Context, objects []removal.Target) error {
	refused, err := s.offer(ctx, objects)
	if err == nil && len(refused) > 0 {
		return errors.New(refused[0])
	}
	return err
}

// results returns the objects as the items' steps would store them.
func (r *run) results(items []*input.Item) []removal.Target {
	var objects []removal.Target
	for _, it := range items {
		step := r.step(it.ID())
		switch {
		case step.Blocked() || step.Action == plan.None:
		case step.Stored != nil && step.Action != plan.Replace:
			objects = append(objects, removal.Target{Resource: it.Resource, Object: step.Stored})
		default:
			objects = append(objects, removal.Target{Resource: it.Resource, Object: step.After})
		}
	}
	return objects
}

// rehearse plans the items on a stage, in waves: what shapes the admission of others is
// planned first and then stored, as it would have been by the time that they are written.
func (r *run) rehearse(ctx context.Context, s *stage, items []*input.Item, enforce bool) (*predict.Planner, error) {
	parameters := map[string]bool{}
	for _, it := range r.items {
		for _, policy := range []object.Object{it.File, it.Live} {
			if it.Rule().Policy {
				parameters[object.Get[string](policy, "spec", "paramKind", "kind")] = true
			}
		}
	}
	foundations, items := split(items, isFoundation)
	shapers, items := split(items, func(it *input.Item) bool {
		return (it.Rule().ShapesAdmission || parameters[it.Ref.Kind]) && (enforce || !it.Rule().Policy)
	})
	catalog, err := s.reader.Discover(ctx)
	if err != nil {
		return nil, err
	}
	planner := r.planner(s.reader, catalog, plan.BySandbox)
	for i, wave := range [][]*input.Item{foundations, shapers, items} {
		r.planOnStage(ctx, planner, wave)
		if i < 2 {
			// One that it cannot hold has been marked as checked by schema.
			if _, err := s.offer(ctx, r.results(wave)); err != nil {
				return nil, err
			}
		}
	}
	return planner, nil
}

// planOnStage plans each item against the stage's copy of its live object.
func (r *run) planOnStage(ctx context.Context, planner *predict.Planner, items []*input.Item) {
	items = slices.DeleteFunc(slices.Clone(items), func(it *input.Item) bool {
		step := planner.Shortcut(it)
		if step != nil {
			r.record(step)
		}
		return step != nil
	})
	doubles := make([]*input.Item, len(items))
	for i, found := range input.Lookup(ctx, planner.Cluster, nil, items) {
		it := items[i]
		double := *it
		if doubles[i] = &double; it.Unchecked != "" {
			continue
		}
		_, unserved := planner.Catalog.Kind(it.Ref.APIVersion, it.Ref.Kind)
		switch awaited := r.awaits(it); {
		case awaited != nil && awaited.Blocked():
			double.Unchecked = fmt.Sprintf("it needs %s, which is blocked", awaited.Ref)
		case found.Err != nil || it.Live != nil && found.Object == nil || unserved != nil && it.Definition == nil:
			double.Unchecked = "the sandbox cannot stand in for this kind"
		case it.Live != nil:
			// The copy has a resourceVersion of its own, which an up-to-date export must follow.
			if double.Live = found.Object; it.Export.ResourceVersion == object.Version(it.Live) {
				double.Export.ResourceVersion = object.Version(found.Object)
			}
		}
	}
	r.plan(ctx, planner, doubles)
	for _, it := range items {
		r.step(it.ID()).Item = it
	}
}

// assumedNamespaces returns a bare Namespace for each that the items need and that is not among those present.
func assumedNamespaces(catalog *cluster.Catalog, items []*input.Item, present map[object.ID]bool) []removal.Target {
	resource, _ := catalog.Group(kinds.Namespace)
	var namespaces []removal.Target
	for _, it := range items {
		if id := namespaceID(it.Ref.Namespace); id.Name != "" && !present[id] {
			present[id] = true
			namespaces = append(namespaces, removal.Target{Resource: resource, Object: object.Object{
				"apiVersion": "v1", "kind": "Namespace", "metadata": object.Object{"name": id.Name}, "status": object.Object{"phase": "Active"},
			}})
		}
	}
	return namespaces
}

func identities(items []*input.Item) map[object.ID]bool {
	ids := make(map[object.ID]bool, len(items))
	for _, it := range items {
		ids[it.ID()] = true
	}
	return ids
}
