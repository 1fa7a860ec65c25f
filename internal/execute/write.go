package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/plan"
)

// write creates, updates or replaces one object. Once begun it is finished, even if ctx ends.
func (e *execution) write(ctx context.Context, t *task) {
	step := t.Step
	var err error
	if t.Deferred {
		step, err = e.replanDeferred(ctx, t)
	}
	if ctx.Err() != nil {
		return
	}
	switch {
	case err != nil:
	case t.Action == plan.Replace:
		err = e.replace(ctx, t, step)
	default:
		err = e.store(context.WithoutCancel(ctx), t, step)
	}
	if err == nil && object.GroupKind(t.Ref) == kinds.CRD {
		e.awaitServed(ctx, t)
	}
	if err != nil {
		e.fail(t, err)
	}
}

// store sends the step's write. If the object has moved, it plans again, and goes on only if the changes are the same.
func (e *execution) store(ctx context.Context, t *task, step *predict.Step) error {
	const tries = 8
	lost := false
	for try := 1; step.Writes(); try++ {
		reply, err := e.send(ctx, step)
		if err == nil {
			t.result.State = plan.Done
			e.verify(t, step, reply)
			return nil
		}
		lost = lost || errors.Is(err, cluster.ErrLost)
		var moved *cluster.MovedError
		if errors.As(err, &moved) && try < tries {
			newer := e.replan(ctx, t, moved.Now)
			if lost && landed(t, newer) {
				t.result.State = plan.Done
				return nil
			}
			if err = e.reconcile(t, step, newer); err == nil {
				step = newer
				continue
			}
		}
		if lost && !errors.Is(err, cluster.ErrLost) {
			err = fmt.Errorf("%w, and then: %w", cluster.ErrLost, err)
		}
		return err
	}
	t.result.State = plan.Unchanged
	return nil
}

// landed reports whether a write whose answer was lost turns out to have happened.
func landed(t *task, newer *predict.Step) bool {
	return newer.Action == plan.None && !newer.Blocked() && (!newer.OwnershipOnly || t.Restate != nil) &&
		(t.Action != plan.Update || object.UID(newer.Live()) == object.UID(t.Live()))
}

// send makes the step's requests. A crash between them harms nothing: a claim alone changes no content.
func (e *execution) send(ctx context.Context, step *predict.Step) (cluster.Reply, error) {
	write := step.Write
	if step.Claim != nil {
		claimed, err := e.cluster.Write(ctx, ownershipUpdate(write, write.Live, step.Claim))
		var moved *cluster.MovedError
		switch {
		case errors.As(err, &moved):
			return claimed, moved // whether or not the claim landed, the content is as it was
		case err != nil && step.OwnershipOnly:
			return claimed, err
		case err != nil:
			return claimed, errors.New("recording ownership failed: " + strings.TrimPrefix(err.Error(), cluster.ErrLost.Error()+": "))
		}
		write.Live = claimed.Object
	}
	reply, err := e.cluster.Write(ctx, write)
	if err != nil || step.Restate == nil {
		return reply, err
	}
	// Best effort: the next plan takes belay's plain update for its own all the same.
	owners := ownership.Applier{Manager: write.Manager}.Restate(ownership.Of(reply.Object), step.Restate)
	if managedFields, err := owners.Encode(); err == nil && managedFields != nil {
		_, _ = e.cluster.Write(ctx, ownershipUpdate(write, reply.Object, managedFields))
	}
	return reply, nil
}

func ownershipUpdate(write cluster.Request, live object.Object, managedFields []any) cluster.Request {
	return cluster.Request{Verb: cluster.Update, Resource: write.Resource, Manager: write.Manager, Live: live, ManagedFields: managedFields}
}

func (e *execution) replan(ctx context.Context, t *task, live object.Object) *predict.Step {
	it := *t.Item
	it.Live, it.Problems = live, nil
	if it.Export.ResourceVersion == object.Version(t.Live()) {
		it.Export.UID = "" // it was up to date when the plan was made
	}
	return e.planner.Step(ctx, &it)
}

// reconcile returns an error, with what differs, unless the newer step does what the approved one showed.
func (e *execution) reconcile(t *task, approved, newer *predict.Step) error {
	then, now := approved.Live(), newer.Live()
	switch {
	case then != nil && now == nil:
		return errors.New("the object was deleted since the plan")
	case then == nil && now != nil:
		// A new namespace is given its built-in objects within moments. Adding to one loses nothing.
		onlyAdds := !slices.ContainsFunc(newer.Changes, func(c plan.Change) bool { return c.Op != plan.OpAdd })
		if t.Deferred && t.Item.Rule().Builtin == t.Name && onlyAdds && !newer.Blocked() {
			return nil
		}
		return errors.New("the object was created by someone else since the plan")
	case object.UID(then) != object.UID(now):
		return errors.New("the object was deleted and created again since the plan")
	case !newer.Blocked() && predict.Agrees(approved.Object, newer.Object):
		return nil
	}
	if then != nil {
		t.result.Drift = predict.Drift(t.Item.Kind.Root, t.Item.Resource.Content(then), t.Item.Resource.Content(now))
	}
	reason := "the server would now make other changes than the plan showed"
	if len(t.result.Drift) > 0 {
		reason = "the object was changed since the plan, in a way that alters it"
	}
	if p := problems.FirstError(newer.Problems); p != nil {
		if len(t.result.Drift) == 0 {
			reason = "the server now refuses it"
		}
		reason += ": " + p.Message
	}
	return errors.New(reason)
}

// replanDeferred has the cluster judge a step, now that what it needed is written.
// The server takes a moment to put a new schema or class to use, so a refusal is tried again.
func (e *execution) replanDeferred(ctx context.Context, t *task) (*predict.Step, error) {
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		live, err := t.Live(), error(nil)
		if live != nil {
			if live, err = e.cluster.Get(ctx, t.Item.Resource, t.Namespace, t.Name); err != nil {
				return nil, err
			}
		}
		newer := e.replan(ctx, t, live)
		t.result.Drift = nil
		if err = e.reconcile(t, t.Step, newer); err == nil || pause > 2*time.Second || cluster.Sleep(ctx, pause) != nil {
			return newer, err
		}
	}
}

// verify compares what was stored with what the plan showed. Admission can answer a write otherwise than its dry run.
func (e *execution) verify(t *task, step *predict.Step, reply cluster.Reply) {
	for _, warning := range append(refusal.Warnings(reply), step.Problems...) {
		if warning.Code != plan.CodeUnchecked && !slices.ContainsFunc(t.Problems, func(p plan.Problem) bool { return p.Message == warning.Message }) &&
			!slices.ContainsFunc(t.result.Warnings, func(p plan.Problem) bool { return p.Message == warning.Message }) {
			t.result.Warnings = append(t.result.Warnings, warning)
		}
	}
	if step.CheckedBy == plan.BySchema {
		return
	}
	expected := step.After
	if t.CheckedBy == plan.BySandbox && t.Action == plan.Create {
		expected = t.After
	}
	unsettled := predict.Unsettled(t.Changes, step.Changes)
	var paths []string
	for _, c := range diff.Between(t.Item.Kind.Root, expected, t.Item.Resource.Content(reply.Object)) {
		if !slices.ContainsFunc(unsettled, c.Path.Overlaps) {
			paths = append(paths, c.Path.String())
		}
	}
	if len(paths) > 0 {
		t.result.Warnings = append(t.result.Warnings, plan.Problem{
			Severity: plan.Warning, Code: plan.CodeRewritten, Path: paths[0],
			Message: fmt.Sprintf("The server stored something other than the plan showed, at %s.", strings.Join(paths, ", ")),
		})
	}
}
