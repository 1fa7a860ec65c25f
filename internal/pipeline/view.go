package pipeline

import (
	"context"
	"regexp"
	"slices"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// Plan returns the value that people and programs are shown.
func (r *Result) Plan(showSecrets bool) *plan.Plan {
	p := &plan.Plan{FormatVersion: plan.FormatVersion, Objects: make([]plan.Object, len(r.Steps)), Problems: slices.Clone(r.Problems)}
	for i, step := range r.Steps {
		if predecessor := r.predecessors[step]; predecessor != nil {
			step = against(step, predecessor)
		}
		p.Objects[i] = view(step, showSecrets)
	}
	return p
}

func view(step *predict.Step, showSecrets bool) plan.Object {
	o := step.Object
	// JSON has these as lists even when they are empty.
	o.Changes, o.Problems = append([]plan.Change{}, o.Changes...), append([]plan.Problem{}, o.Problems...)
	switch {
	case showSecrets:
		return o
	case step.Item != nil:
		return secret.MaskObject(o, step.Item.File, step.Item.Live)
	}
	return secret.MaskObject(o)
}

// hashed matches a name as kustomize's generators make it.
var hashed = regexp.MustCompile(`^(.+)-[a-z0-9]{10}$`)

func stem(name string) string {
	if match := hashed.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// findPredecessors pairs each new hash-suffixed ConfigMap or Secret with the one that it takes over
// from: the one of the same stem that the plan prunes, or that its workloads stop referring to.
func (r *run) findPredecessors(ctx context.Context, steps []*predict.Step) map[*predict.Step]object.Object {
	predecessors := map[*predict.Step]object.Object{}
	var retired map[[2]string]string
	for _, step := range steps {
		gk := object.GroupKind(step.Ref)
		if step.Action != plan.Create || step.Blocked() || gk != kinds.ConfigMap && gk != kinds.Secret || stem(step.Name) == "" {
			continue
		}
		if retired == nil {
			retired = retiredNames(steps)
		}
		if name := retired[[2]string{step.Namespace, stem(step.Name)}]; name != "" && name != step.Name {
			// One that cannot be read leaves a plain create.
			if old, _ := r.reader.Get(ctx, step.Item.Resource, step.Namespace, name); old != nil {
				predecessors[step] = step.Item.Resource.Content(old)
			}
		}
	}
	return predecessors
}

// retiredNames returns the hashed names that go out of use, by namespace and stem.
func retiredNames(steps []*predict.Step) map[[2]string]string {
	retired := map[[2]string]string{}
	for _, step := range steps {
		var visit func(v any)
		visit = func(v any) {
			for _, child := range object.Get[object.Object](v) {
				visit(child)
			}
			if name := object.Get[string](v); stem(name) != "" {
				retired[[2]string{step.Namespace, stem(name)}] = name
			}
		}
		if step.Action == plan.Delete && retired[[2]string{step.Namespace, stem(step.Name)}] == "" {
			visit(step.Name)
		}
		for _, c := range step.Changes {
			visit(c.Before)
		}
	}
	return retired
}

// against returns a create's step as a diff against its predecessor.
func against(step *predict.Step, predecessor object.Object) *predict.Step {
	shown := *step
	shown.Predecessor, shown.Before, shown.Changes = object.Name(predecessor), predecessor, nil
	for _, c := range diff.Between(step.Item.Kind.Root, fieldpath.Of("metadata", "name").With(predecessor, step.Name), step.After) {
		cause := plan.CauseManifest
		if slices.ContainsFunc(step.Changes, func(own plan.Change) bool { return own.Cause == plan.CauseServer && own.Path == c.Path.String() }) {
			cause = plan.CauseServer
		}
		shown.Changes = append(shown.Changes, c.As(cause))
	}
	return &shown
}

// Blocked reports whether anything keeps the plan from being applied.
func (r *Result) Blocked() bool {
	return problems.FirstError(r.Problems) != nil || slices.ContainsFunc(r.Steps, func(s *predict.Step) bool { return s.Blocked() })
}
