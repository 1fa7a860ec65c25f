package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// Start is the state that a plan with no cluster starts from.
type Start struct {
	// Present is in the cluster, but not the input's business. Previous is what the input was before.
	Present, Previous []*source.Doc
	Version           string
}

// Offline plans the input in a sandbox that holds the starting state. A namespace that neither defines is taken to exist.
func Offline(ctx context.Context, request Request, start Start) (*Result, error) {
	s, err := openStage(ctx, request, start.Version)
	if err != nil {
		return nil, err
	}
	defer s.server.Stop()

	held := map[object.ID]bool{}
	// Policies come last: the input may be what brings the previous objects into line with them.
	isPolicy := func(doc *source.Doc) bool { return kinds.Of(object.GroupKind(doc.Ref())).Policy }
	policies := slices.DeleteFunc(slices.Clone(start.Present), func(doc *source.Doc) bool { return !isPolicy(doc) })
	present, err := s.install(ctx, request, slices.DeleteFunc(slices.Clone(start.Present), isPolicy), "", held)
	if err != nil {
		return nil, err
	}
	previous, err := s.install(ctx, request, start.Previous, request.ApplySet, held)
	if err != nil {
		return nil, err
	}
	if _, err := s.install(ctx, request, policies, "", held); err != nil {
		return nil, err
	}
	r, err := begin(ctx, s.reader, request)
	if err != nil {
		return nil, err
	}
	if err := r.assumeNamespaces(ctx, s, held); err != nil {
		return nil, err
	}
	planner, err := r.rehearse(ctx, s, r.items, true)
	if err != nil {
		return nil, err
	}
	var webhooks []string
	for _, items := range [][]*input.Item{present, previous, r.items} {
		for _, it := range items {
			if it.Rule().Webhook {
				webhooks = append(webhooks, it.Ref.Name)
			}
		}
	}
	r.warnOfWebhooks(webhooks)
	r.warnOfLeftovers(previous)
	return r.finish(ctx, planner, true)
}

func (r *run) assumeNamespaces(ctx context.Context, s *stage, held map[object.ID]bool) error {
	for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
		held[namespaceID(name)] = true
	}
	for id := range identities(r.items) {
		held[id] = true
	}
	needing := append([]*input.Item{{Ref: plan.Ref{Namespace: r.Namespace}}}, r.items...)
	return s.seed(ctx, assumedNamespaces(r.catalog, needing, held))
}

// install stores a starting state: an export as it is, and any other manifest as applying it would.
// Its own policies do not judge it, since they may be younger than its objects.
func (s *stage) install(ctx context.Context, request Request, docs []*source.Doc, applySet string, held map[object.ID]bool) ([]*input.Item, error) {
	if len(docs) == 0 {
		return nil, nil
	}
	request.Docs, request.Selector, request.Only, request.ApplySet = docs, "", nil, applySet
	request.Policy = predict.Policy{Manager: request.Policy.Manager, Take: true}
	r, err := begin(ctx, s.reader, request)
	if err != nil {
		return nil, err
	}
	exports, manifests := split(r.items, func(it *input.Item) bool { return it.Export.Whole != nil && !it.Blocked() })
	var exported []removal.Target
	for _, it := range exports {
		exported = append(exported, removal.Target{Resource: it.Resource, Object: it.Export.Whole})
		r.record(&predict.Step{Item: it, Object: plan.Object{Ref: it.Ref, Action: plan.None}})
	}
	if err := r.assumeNamespaces(ctx, s, held); err != nil {
		return nil, err
	}
	if err := s.seed(ctx, exported); err != nil {
		return nil, err
	}
	if _, err := r.rehearse(ctx, s, manifests, false); err != nil {
		return nil, err
	}
	if err := r.startError(); err != nil {
		return nil, err
	}
	_, unseeded := split(manifests, isFoundation)
	objects := r.results(unseeded)
	if r.set != nil {
		record, _ := r.set.Widening()
		objects = append(objects, removal.Target{Resource: record.Resource, Object: record.Content})
	}
	return r.items, s.seed(ctx, objects)
}

// StartError says that the starting state cannot be applied.
func StartError(problems []plan.Problem) error {
	lines := []string{"the starting state cannot be applied:"}
	for _, p := range problems {
		if p.Severity == plan.Error && p.Source != nil {
			lines = append(lines, strings.TrimRight(fmt.Sprintf("  %s: %s %s", p.Source, p.Message, p.Hint), " "))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (r *run) startError() error {
	var problems []plan.Problem
	for _, it := range r.items {
		if step := r.step(it.ID()); step.Blocked() {
			problems = append(problems, view(step, false).Problems...)
		}
	}
	if problems == nil {
		return nil
	}
	return StartError(problems)
}

// warnOfLeftovers names what the input has dropped and no prune will remove.
func (r *run) warnOfLeftovers(previous []*input.Item) {
	if r.set != nil || r.Selector != "" || len(r.Only) > 0 || r.Unreadable {
		return
	}
	current := identities(r.items)
	for _, it := range previous {
		if !current[it.ID()] {
			r.warn(plan.CodeRetained, fmt.Sprintf("%s is no longer in the input, and stays in the cluster.", it.Ref), "Delete it, or apply with --prune.")
		}
	}
}
