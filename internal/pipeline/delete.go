package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// Deletion says what to delete, and how.
type Deletion struct {
	Docs []*source.Doc
	// Names are KIND/NAME pairs.
	Names          []string
	Namespace      string
	IgnoreNotFound bool
	Options        removal.Options
}

// Delete plans the deletion of the named objects. Of a document only its identity counts.
func Delete(ctx context.Context, reader *cluster.Reader, d Deletion) (*Result, error) {
	catalog, err := reader.Discover(ctx)
	if err != nil {
		return nil, err
	}
	items, err := d.items(catalog)
	if err != nil {
		return nil, err
	}
	_, served := split(items, func(it *input.Item) bool { return len(it.Problems) > 0 })
	var targets []removal.Target
	for i, found := range input.Lookup(ctx, reader, nil, served) {
		it := served[i]
		switch {
		case found.Err != nil:
			it.Problems = append(it.Problems, refusal.Of(found.Err, nil, nil)[0].Problem())
		case found.Object == nil:
			it.Problems = append(it.Problems, d.notFound("It does not exist."))
		case it.Export.UID != "" && it.Export.UID != object.UID(found.Object):
			it.Problems = append(it.Problems, plan.Problem{
				Severity: plan.Error, Code: plan.CodeOutdated,
				Message: "The file is a copy of an earlier object of this name.", Hint: "To delete the present one, name it as KIND/NAME.",
			})
		default:
			targets = append(targets, removal.Target{Resource: it.Resource, Object: found.Object})
		}
	}
	removals := removal.Plan(ctx, reader, catalog, targets, d.Options)
	result := &Result{Planner: &predict.Planner{Cluster: reader, Catalog: catalog}, Problems: removal.General(removals)}
	for _, it := range items {
		step := &predict.Step{Object: plan.Object{Ref: it.Ref, Action: plan.Delete, CheckedBy: plan.BySchema, Problems: it.Problems}}
		if len(it.Problems) == 0 {
			step, removals = predict.ForRemoval(removals[0], plan.ByCluster), removals[1:]
		} else if !step.Blocked() {
			step.Action, step.CheckedBy = plan.None, plan.ByComparison
		}
		if it.Doc != nil {
			at := it.Doc.Source()
			step.Source = &at
		}
		result.Steps = append(result.Steps, step)
	}
	return result, ctx.Err()
}

func (d Deletion) notFound(message string) plan.Problem {
	if d.IgnoreNotFound {
		return plan.Problem{Severity: plan.Warning, Code: plan.CodeNotFound, Message: message}
	}
	return plan.Problem{Severity: plan.Error, Code: plan.CodeNotFound, Message: message, Hint: "Pass --ignore-not-found to go on without it."}
}

// items returns each named object once. One of a kind that is not served has its problem, and no resource.
func (d Deletion) items(catalog *cluster.Catalog) ([]*input.Item, error) {
	var items []*input.Item
	seen := map[object.ID]bool{}
	add := func(it *input.Item) {
		if !seen[it.ID()] {
			seen[it.ID()], items = true, append(items, it)
		}
	}
	for _, pair := range d.Names {
		kind, name, err := input.SplitPair(pair)
		if err != nil {
			return nil, err
		}
		resource, err := catalog.Named(kind)
		if err != nil {
			return nil, err
		}
		add(&input.Item{Ref: resource.Ref(d.Namespace, name), Resource: resource})
	}
	for _, doc := range d.Docs {
		it := &input.Item{Doc: doc, Ref: doc.Ref()}
		it.Export.UID = doc.Root().Get("metadata").Get("uid").String()
		// Any version of a kind reaches the same object.
		if resource, ok := catalog.Group(object.GroupKind(it.Ref)); ok {
			it.Resource, it.Ref = resource, resource.Ref(cmp.Or(it.Ref.Namespace, d.Namespace), it.Ref.Name)
		} else if _, err := catalog.Kind(it.Ref.APIVersion, it.Ref.Kind); errors.Is(err, cluster.ErrUnavailable) {
			it.Problems = []plan.Problem{{Severity: plan.Error, Code: plan.CodeUnavailable, Message: refusal.Sentence(err.Error())}}
		} else {
			it.Problems = []plan.Problem{d.notFound(fmt.Sprintf("The server has no kind %s in %s.", it.Ref.Kind, it.Ref.APIVersion))}
		}
		add(it)
	}
	return items, nil
}
