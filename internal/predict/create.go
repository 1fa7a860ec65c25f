package predict

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/plan"
)

func (p *Planner) create(ctx context.Context, it *input.Item) (*Step, error) {
	request, restate, err := p.creation(it, it.File)
	if err != nil {
		return nil, err
	}
	v, err := p.dryRun(ctx, it, request, it.File)
	if err != nil {
		return nil, err
	}
	step := p.start(it, plan.Create, v)
	step.Restate = restate
	step.refuse(v.findings)
	e := explanation{step: step, before: skeleton(it), file: it.File}
	e.explain()
	if v.err != nil {
		return step, nil
	}
	e.checkStored()
	return step, p.markUnstable(ctx, step, v)
}

// creation returns the request that creates the object from file, and the ownership to restate after it, if any.
func (p *Planner) creation(it *input.Item, file object.Object) (cluster.Request, ownership.Owners, error) {
	file = p.applier(it).WithoutBlankKeys(file)
	request := cluster.Request{Verb: cluster.Apply, Resource: it.Resource, Manager: p.Policy.Manager, Content: file}
	// An aggregated API need not take the precondition that makes an apply create-only.
	if !ownership.RepeatsKeys(it.Kind.Root, file) && cluster.HonoursDryRun(it.Resource, it.Kind) {
		return request, nil, nil
	}
	request.Verb = cluster.Create
	merged, err := p.applier(it).Merge(skeleton(it), file, nil)
	return request, merged.Owners, err
}

// skeleton returns the object with nothing but its identity.
func skeleton(it *input.Item) object.Object {
	metadata := object.Object{"name": it.Ref.Name}
	if it.Ref.Namespace != "" {
		metadata["namespace"] = it.Ref.Namespace
	}
	return object.Object{"apiVersion": it.Ref.APIVersion, "kind": it.Ref.Kind, "metadata": metadata}
}

// afresh returns what creating file would store if the live object were not in the way,
// from a dry run under another name. It returns nil if the server refuses that.
func (p *Planner) afresh(ctx context.Context, it *input.Item, file object.Object) (object.Object, error) {
	const stem = 40
	alias := it.Ref.Name[:min(len(it.Ref.Name), stem)] + "x" + rand.String(8)
	request, _, err := p.creation(it, fieldpath.Of("metadata", "name").With(file, alias))
	if err != nil || it.Unchecked != "" {
		return nil, err
	}
	v, err := p.dryRun(ctx, it, request, file)
	var taken *cluster.MovedError
	if errors.As(err, &taken) || err == nil && v.err != nil {
		return nil, nil
	}
	return object.Get[object.Object](renamed(v.after, alias, it.Ref.Name)), err
}

// renamed returns v with one string value put in place of another.
func renamed(v any, from, to string) any {
	switch v := v.(type) {
	case object.Object:
		result := make(object.Object, len(v))
		for key, child := range v {
			result[key] = renamed(child, from, to)
		}
		return result
	case []any:
		result := make([]any, len(v))
		for i, child := range v {
			result[i] = renamed(child, from, to)
		}
		return result
	}
	if v == from {
		return to
	}
	return v
}
