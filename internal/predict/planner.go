// Package predict works out, for one object at a time, what the server would store and why.
//
// It holds no copy of the server's defaults or validation: every verdict comes from a dry run.
package predict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

// Policy holds the user's choices.
type Policy struct {
	Manager string
	// Take and Yield settle a conflict for the file or for the other writer. With neither, it blocks.
	Take, Yield bool
	Keep        []fieldpath.Path
	Adopt       []string
	Replace     bool
}

// Planner predicts against one server. It is safe for concurrent use.
type Planner struct {
	Cluster   *cluster.Reader
	Catalog   *cluster.Catalog
	Policy    Policy
	CheckedBy plan.CheckedBy
	// Input is every object of the run.
	Input []*input.Item

	// stable remembers the server's additions that two dry runs agreed on.
	stable   sync.Map
	removals removal.Memory
}

// Step is the plan for one object, with Secret values in the clear, and what it takes to carry it out.
type Step struct {
	plan.Object
	// Item is nil for a delete.
	Item *input.Item
	// Write is the conditional write, for all but a delete or an unchanged object.
	Write cluster.Request
	// Claim, if set, is a managedFields to store before the write.
	Claim []any
	// Restate, if set, holds belay's ownership as an apply would have left it, for after a plain create or update.
	Restate ownership.Owners
	// Removal is set for a delete or a replacement.
	Removal *removal.Removal
	// Stored is the whole result of the dry run, kept only in a sandbox.
	Stored object.Object
	// Deferred marks a step that needs an earlier write, and is planned again after it.
	Deferred bool
}

// Live returns the object that the step was planned against, or nil.
func (s *Step) Live() object.Object {
	switch {
	case s.Item != nil:
		return s.Item.Live
	case s.Removal != nil:
		return s.Removal.Object
	}
	return nil
}

// Writes reports whether carrying out the step changes the cluster.
func (s *Step) Writes() bool { return s.Action != plan.None || s.OwnershipOnly }

// ForRemoval returns the step that deletes an object.
func ForRemoval(r *removal.Removal, checkedBy plan.CheckedBy) *Step {
	if !r.Asked {
		checkedBy = plan.BySchema
	}
	s := &Step{Object: plan.Object{Ref: r.Ref(), Action: plan.Delete, CheckedBy: checkedBy, Before: r.Resource.Content(r.Object)}}
	s.SetRemoval(r)
	return s
}

// SetRemoval records what goes when the step deletes its object.
func (s *Step) SetRemoval(r *removal.Removal) {
	s.Removal, s.Finalizers, s.Dependents = r, object.Finalizers(r.Object), r.Tree
	s.Problems = append(s.Problems, r.Problems...)
}

func newStep(it *input.Item, action plan.Action, checkedBy plan.CheckedBy) *Step {
	at := it.Doc.Source()
	return &Step{Item: it, Object: plan.Object{Ref: it.Ref, Source: &at, Action: action, CheckedBy: checkedBy, Problems: slices.Clone(it.Problems)}}
}

func (s *Step) fail(code plan.Code, path fieldpath.Path, message, hint string) {
	s.Problems = append(s.Problems, s.Item.Place(plan.Problem{Severity: plan.Error, Code: code, Message: message, Hint: hint}, path))
}

func (s *Step) warn(code plan.Code, path fieldpath.Path, message, hint string) {
	s.Problems = append(s.Problems, s.Item.Place(plan.Problem{Severity: plan.Warning, Code: code, Message: message, Hint: hint}, path))
}

// ownedBy names the other writer in the problem that was added last.
func (s *Step) ownedBy(manager string) { s.Problems[len(s.Problems)-1].Owner = manager }

func (s *Step) refuse(findings []refusal.Finding) {
	for _, f := range findings {
		if f.Rights {
			f.Hint = "A dry run needs the right to write. To plan with the right to read alone, pass --from cluster."
		}
		s.fail(f.Code, f.Path, f.Message, f.Hint)
	}
}

// Step plans one item. If the object moves under it, it starts again from the newer one.
func (p *Planner) Step(ctx context.Context, it *input.Item) *Step {
	const tries = 5
	for try := 1; ; try++ {
		if step := p.Shortcut(it); step != nil {
			return step
		}
		predict := p.update
		if it.Live == nil {
			predict = p.create
		}
		step, err := predict(ctx, it)
		if err == nil {
			return step
		}
		var moved *cluster.MovedError
		if !errors.As(err, &moved) || try == tries {
			step = newStep(it, intent(it), plan.BySchema)
			step.refuse(refusal.Of(err, nil, nil))
			return step
		}
		newer := *it
		newer.Live, it = moved.Now, &newer
	}
}

// Shortcut returns the step for an item that needs no request: one that is blocked already, or unchanged.
func (p *Planner) Shortcut(it *input.Item) *Step {
	step := newStep(it, intent(it), plan.BySchema)
	keep, err := p.keepPaths(it)
	if err != nil {
		step.fail(plan.CodeInvalid, keepAnnotation, refusal.Sentence(err.Error()), "")
	}
	if object.Terminating(it.Live) {
		step.fail(plan.CodeTerminating, nil, terminating(it.Live), "Wait until it is gone, then apply again.")
	}
	if step.Blocked() {
		return step
	}
	if it.Live == nil {
		return nil
	}
	file := it.File
	if len(keep) > 0 {
		file = p.newUpdate(it).withKept(file, keep)
	}
	if !p.applier(it).Settled(it.Live, file, p.Policy.Adopt) {
		return nil
	}
	step.Action, step.CheckedBy, step.After = plan.None, plan.ByComparison, it.Resource.Content(it.Live)
	return step
}

func intent(it *input.Item) plan.Action {
	if it.Live == nil {
		return plan.Create
	}
	return plan.Update
}

func terminating(live object.Object) string {
	if finalizers := object.Finalizers(live); len(finalizers) > 0 {
		return fmt.Sprintf("It is being deleted, and is held by the finalizers %s.", object.JSON(finalizers))
	}
	return "It is being deleted."
}

func (p *Planner) applier(it *input.Item) ownership.Applier {
	return ownership.Applier{Manager: p.Policy.Manager, APIVersion: it.Ref.APIVersion, Kind: it.Kind}
}

// verdict is the server's answer to one dry run.
type verdict struct {
	request cluster.Request
	reply   cluster.Reply
	// after is the content that would be stored, or for a refusal the content that was asked for.
	after    object.Object
	err      error
	findings []refusal.Finding
}

// dryRun asks the server. Asked is the content that the request amounts to before defaults,
// which stands in for the answer where there can be none. The error is for a request that
// got no verdict at all: planning cannot go on from there.
func (p *Planner) dryRun(ctx context.Context, it *input.Item, request cluster.Request, asked object.Object) (verdict, error) {
	request.Resource, request.Manager = it.Resource, p.Policy.Manager
	v := verdict{request: request, after: asked}
	if it.Unchecked != "" {
		return v, nil
	}
	if v.reply, v.err = p.Cluster.DryRun(ctx, request); v.err == nil {
		v.after = it.Resource.Content(v.reply.Object)
		return v, nil
	}
	v.findings = refusal.Of(v.err, it.Kind.Root, asked)
	if v.findings[0].Code == plan.CodeUnavailable && len(cluster.Conflicts(v.err)) == 0 {
		return v, v.err
	}
	return v, nil
}

// start returns a step that takes its content and its check from a verdict.
func (p *Planner) start(it *input.Item, action plan.Action, v verdict) *Step {
	step := newStep(it, action, p.CheckedBy)
	step.Write, step.Before, step.After = v.request, it.Resource.Content(it.Live), v.after
	if p.CheckedBy == plan.BySandbox {
		step.Stored = v.reply.Object
	}
	if it.Unchecked != "" {
		step.CheckedBy = plan.BySchema
		step.warn(plan.CodeUnchecked, nil, "Checked by schema alone, so defaults and admission are not shown: "+it.Unchecked+".", "")
	}
	for _, warning := range refusal.Warnings(v.reply) {
		step.Problems = append(step.Problems, it.Place(warning, nil))
	}
	return step
}
