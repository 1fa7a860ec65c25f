package applyset

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

var labelPath = fieldpath.Of("metadata", "labels", memberLabel)

// Enrol returns the file as a member of the set.
func (s *Set) Enrol(ref plan.Ref, file object.Object) object.Object {
	s.wanted.add(ref)
	return labelPath.With(file, s.id)
}

// Preserve returns the file for a run with no set. Its object stays in any set that it is in, and joins
// none: a label in the file is a leftover of an export, perhaps of another object.
func Preserve(file, live object.Object, manager string) object.Object {
	if id := object.Label(live, memberLabel); id != "" && labelledBy(live, manager) {
		return labelPath.With(file, id)
	}
	return labelPath.Without(file)
}

// labelledBy tells a member from a controller's copy, which has the label from that controller.
func labelledBy(o object.Object, managers ...string) bool {
	return slices.ContainsFunc(ownership.Of(o).At(nil, o, labelPath), func(e ownership.Entry) bool { return slices.Contains(managers, e.Manager) })
}

// Leaver is an object with the set's label that the input no longer holds.
type Leaver struct {
	removal.Target
	// Spared, if set, says why it is not pruned.
	Spared string
}

// Leavers finds the objects to prune, and warns of the kinds that it cannot look at.
func (s *Set) Leavers(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, input map[object.ID]bool) ([]Leaver, []plan.Problem, error) {
	listings, problems := s.listings(catalog)
	var mutex sync.Mutex
	var leavers []Leaver
	var failure error
	parallel.Each(reader.Concurrency(), listings, func(l listing) {
		found, err := s.leaversIn(ctx, reader, l, input)
		mutex.Lock()
		defer mutex.Unlock()
		if leavers = append(leavers, found...); err != nil {
			failure = fmt.Errorf("listing the ApplySet's %s: %w", l.resource, err)
		}
	})
	slices.SortFunc(leavers, func(a, b Leaver) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
	for _, leaver := range leavers {
		if s.pruned.add(leaver.Ref()); leaver.Spared != "" {
			s.wanted.add(leaver.Ref())
		}
	}
	return leavers, problems, failure
}

type listing struct {
	resource  cluster.Resource
	namespace string
}

func (s *Set) listings(catalog *cluster.Catalog) (listings []listing, problems []plan.Problem) {
	record := recorded(s.live)
	namespaces := sets.List(record.namespaces.Clone().Insert(s.Parent.Namespace))
	for _, name := range sets.List(record.kinds) {
		gk := kschema.ParseGroupKind(name)
		resource, served := catalog.Group(gk)
		switch {
		case served && resource.Namespaced:
			for _, namespace := range namespaces {
				listings = append(listings, listing{resource, namespace})
			}
		case served:
			listings = append(listings, listing{resource, ""})
		case slices.ContainsFunc(catalog.Broken(), func(gv kschema.GroupVersion) bool { return gv.Group == gk.Group }):
			s.wanted = s.wanted.union(extent{sets.New(name), record.namespaces})
			problems = append(problems, plan.Problem{
				Severity: plan.Warning, Code: plan.CodeUnchecked,
				Message: fmt.Sprintf("No %s is pruned in this run, because its API group is not answering.", name),
			})
		}
	}
	return listings, problems
}

func (s *Set) members(l listing) cluster.Query {
	return cluster.Query{Namespace: l.namespace, Labels: memberLabel + "=" + s.id, MetadataOnly: true}
}

func (s *Set) leaversIn(ctx context.Context, reader *cluster.Reader, l listing, input map[object.ID]bool) ([]Leaver, error) {
	labelled, err := reader.List(ctx, l.resource, s.members(l))
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	var names []string
	for _, o := range labelled {
		if !input[object.IDOf(object.RefOf(o))] {
			names = append(names, object.Name(o))
		}
	}
	var leavers []Leaver
	for _, found := range reader.GetMany(ctx, l.resource, l.namespace, names) {
		if found.Err != nil {
			return nil, found.Err
		}
		o := found.Object
		leaver := Leaver{removal.Target{Resource: l.resource, Object: o}, keepMarker(o)}
		if !labelledBy(o, s.labellers...) {
			owned := len(object.Get[[]any](o, "metadata", "ownerReferences")) > 0
			if owned || kinds.Mirrored(object.RefOf(o)) != (object.ID{}) {
				continue
			}
			leaver.Spared = fmt.Sprintf("it has the set's label, but %s did not put it there", s.labellers[0])
		}
		if object.Label(o, memberLabel) == s.id {
			leavers = append(leavers, leaver)
		}
	}
	return leavers, nil
}

// keepMarker names the mark by which Helm, Argo CD or Flux would be told to leave the object.
func keepMarker(o object.Object) string {
	const helm, argo, flux = "helm.sh/resource-policy", "argocd.argoproj.io/sync-options", "kustomize.toolkit.fluxcd.io/prune"
	argoOptions := strings.FieldsFunc(object.Annotation(o, argo), func(r rune) bool { return r == ',' || r == ' ' })
	switch {
	case strings.EqualFold(strings.TrimSpace(object.Annotation(o, helm)), "keep"):
		return "it is marked " + helm + ": keep"
	case slices.Contains(argoOptions, "Prune=false"):
		return "it is marked " + argo + ": Prune=false"
	case strings.EqualFold(object.Annotation(o, flux), "disabled"), strings.EqualFold(object.Label(o, flux), "disabled"):
		return "it is marked " + flux + ": disabled"
	}
	return ""
}
