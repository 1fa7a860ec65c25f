package removal

import (
	"context"
	"fmt"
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
	// unlisted says what could not be looked at, by reason.
	unlisted map[string][]string
}

func takeInventory(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, namespaces []string) *inventory {
	type listing struct {
		resource  cluster.Resource
		namespace string
	}
	var listings []listing
	for _, resource := range catalog.Preferred() {
		for _, namespace := range namespaces {
			if resource.Can("list") && resource.Can("delete") && (resource.Namespaced || namespace == "") && resource.Kind != "Event" {
				listings = append(listings, listing{resource, namespace})
			}
		}
	}
	inv := &inventory{byOwner: map[string][]Target{}, unlisted: map[string][]string{}}
	for _, gv := range catalog.Broken() {
		inv.unlisted["not answering"] = append(inv.unlisted["not answering"], gv.String())
	}
	var mutex sync.Mutex
	parallel.Each(reader.Concurrency(), listings, func(l listing) {
		objects, err := reader.List(ctx, l.resource, cluster.Query{Namespace: l.namespace, MetadataOnly: true})
		mutex.Lock()
		defer mutex.Unlock()
		switch {
		case apierrors.IsForbidden(err):
			inv.unlisted["no right to list"] = append(inv.unlisted["no right to list"], l.resource.String())
		case err != nil && !apierrors.IsNotFound(err):
			inv.unlisted[listFailed] = append(inv.unlisted[listFailed], l.resource.String())
		}
		for _, o := range objects {
			delete(object.Get[object.Object](o, "metadata"), "managedFields")
			inv.all = append(inv.all, Target{l.resource, o})
		}
	})
	slices.SortFunc(inv.all, func(a, b Target) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
	for _, t := range inv.all {
		for _, owner := range t.owners() {
			inv.byOwner[owner] = append(inv.byOwner[owner], t)
		}
	}
	return inv
}

const listFailed = "listing failed"

// scope returns the namespaces in which the targets can have dependents or contents.
// The one namespace "" stands for the whole cluster, as a cluster-scoped object can own anything.
func scope(targets []Target, orphan bool) []string {
	var namespaces []string
	for _, t := range targets {
		if !orphan || t.holdsOthers() {
			namespaces = append(namespaces, object.Namespace(t.Object))
		}
	}
	slices.Sort(namespaces)
	if namespaces = slices.Compact(namespaces); slices.Contains(namespaces, "") {
		return []string{""}
	}
	return namespaces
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

// gaps returns a problem for each reason why the inventory is incomplete. A gap that
// will not close by itself is a warning; a request that failed is worth another try.
func (inv *inventory) gaps() []plan.Problem {
	var problems []plan.Problem
	for reason, names := range inv.unlisted {
		slices.Sort(names)
		p := plan.Problem{
			Severity: plan.Warning, Code: plan.CodeUnchecked,
			Message: fmt.Sprintf("More may go with it than is shown (%s: %s).", reason, some(slices.Compact(names))),
		}
		if reason == listFailed {
			p.Severity, p.Code, p.Hint = plan.Error, plan.CodeUnavailable, "Try again, or repair what serves that kind."
		}
		problems = append(problems, p)
	}
	slices.SortFunc(problems, func(a, b plan.Problem) int { return strings.Compare(a.Message, b.Message) })
	return problems
}

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const few = 8
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
