package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belay-k8s/belay/internal/backup"
	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

// backUp writes all that the run will delete to one file, before anything is written.
func (e *execution) backUp(ctx context.Context) error {
	doomed := e.where(func(t *task) bool { return t.Removal != nil })
	if e.NoBackup || len(doomed) == 0 {
		return nil
	}
	e.Progress("backing up", 0, 0, "")
	var objects, metadata, derived []removal.Target
	seen := map[string]bool{}
	for _, t := range doomed {
		seen[t.Removal.UID()], objects = true, append(objects, t.Removal.Target)
	}
	for _, t := range doomed {
		for _, going := range t.Removal.Going {
			if going.Derived() {
				derived = append(derived, going)
			} else if !seen[going.UID()] {
				seen[going.UID()], metadata = true, append(metadata, going)
			}
		}
	}
	for i, found := range e.lookUp(ctx, metadata) {
		if found.Err != nil {
			return fmt.Errorf("nothing was written: %s cannot be backed up: %w; pass --no-backup to go on without a backup", metadata[i].Ref(), found.Err)
		}
		if found.Object != nil {
			objects = append(objects, removal.Target{Resource: metadata[i].Resource, Object: found.Object})
		}
	}
	var err error
	if e.backup, err = backup.Write(e.BackupDir, objects, derived...); err != nil {
		return fmt.Errorf("nothing was written: the backup failed: %w; pass --backup-dir to put it elsewhere, or --no-backup", err)
	}
	return nil
}

// deleteAll deletes in the reverse order of writing, and waits until the objects are gone.
func (e *execution) deleteAll(ctx context.Context) {
	deadline := time.Now().Add(e.Timeout)
	deletes := func(t *task) bool { return t.Action == plan.Delete }
	var looked time.Time
	wave := func(selects func(*task) bool) {
		due := func(t *task) bool { return deletes(t) && t.result.State == plan.NotStarted }
		if !slices.ContainsFunc(e.where(due), selects) {
			return
		}
		if time.Since(looked) > lookLasts {
			e.recheck(ctx, e.where(due))
			looked = time.Now()
		}
		e.each(ctx, func(t *task) bool { return deletes(t) && selects(t) }, e.delete)
	}

	// A dependent goes before its owner, or the garbage collector would take it with no precondition.
	var ranks []int
	for _, t := range e.where(func(t *task) bool { return deletes(t) && t.Removal.Owned }) {
		ranks = append(ranks, t.Removal.Rank)
	}
	slices.Sort(ranks)
	for _, rank := range slices.Compact(ranks) {
		wave(func(t *task) bool { return t.Removal.Owned && t.Removal.Rank == rank && stageOf(t) != kinds.Foundation })
	}
	// Custom resources go next, while the controllers that handle their finalizers still run.
	custom := func(t *task) bool { return deletes(t) && !cluster.HonoursDryRun(t.Removal.Resource, nil) }
	if wave(custom); !e.halted(ctx) && len(e.where(custom)) < len(e.where(deletes)) {
		e.awaitGone(ctx, e.where(custom), time.Now().Add(e.Timeout/2))
	}
	for _, stage := range slices.Backward(kinds.Stages) {
		if stage == kinds.Foundation {
			looked = time.Time{} // anyone can put something into a Namespace
		}
		wave(func(t *task) bool { return stageOf(t) == stage })
	}
	if e.halted(ctx) {
		ctx, deadline = context.WithoutCancel(ctx), time.Now() // one look, for a true report
	}
	e.awaitGone(ctx, e.where(deletes), deadline)
}

func stageOf(t *task) kinds.Stage { return kinds.Of(object.GroupKind(t.Ref)).Stage }

// delete sends the conditional delete, and leaves the task pending until the object is seen to be gone.
func (e *execution) delete(ctx context.Context, t *task) {
	r := t.Removal
	var err error
	if !object.Terminating(r.Object) {
		_, err = e.cluster.Write(context.WithoutCancel(ctx), r.Request())
	}
	var moved *cluster.MovedError
	if errors.As(err, &moved) {
		same := object.UID(moved.Now) == r.UID()
		switch {
		case moved.Now == nil, same && object.Terminating(moved.Now), !same && errors.Is(err, cluster.ErrLost):
			err = nil
		case same:
			t.result.Drift = predict.Drift(nil, r.Resource.Content(r.Object), r.Resource.Content(moved.Now))
			err = errors.New("the object was changed since the plan, so it was not deleted")
		default:
			err = errors.New("the object was deleted and created again since the plan; the new one was not deleted")
		}
	}
	if err != nil {
		e.fail(t, err)
		return
	}
	t.result.State, t.result.Message = plan.Pending, "Its deletion was accepted."
}

// replace deletes the object, waits until it is gone, and creates its successor.
func (e *execution) replace(ctx context.Context, t *task, step *predict.Step) error {
	// Only the removal that was shown and backed up may happen.
	if err := e.recheckReplaced(ctx, t); e.halted(ctx) {
		return nil
	} else if err != nil {
		return err
	}
	if e.delete(ctx, t); t.result.State != plan.Pending {
		return e.rescue(t, nil)
	}
	// Neither an interrupt nor a short timeout must leave the object deleted if a short wait can prevent that.
	const grace = 15 * time.Second
	waiting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	if e.awaitGone(waiting, []*task{t}, time.Now().Add(max(e.Timeout, grace))); t.result.State == plan.Pending {
		e.stopped.Store(true)
		t.result.Message += " Its successor was not created; apply again once it is gone."
		return e.rescue(t, nil)
	}
	creation, successor := *step, *step.Item
	creation.Item, creation.Action, successor.Live = &successor, plan.Create, nil
	return e.rescue(t, e.store(context.WithoutCancel(ctx), t, &creation))
}

// rescue makes sure that an object which may be deleted and not replaced is in a file, and names that.
func (e *execution) rescue(t *task, err error) error {
	if err == nil && t.result.State != plan.Pending && t.result.State != plan.Unknown {
		return nil
	}
	path, where := e.backup, "The old object is in %s."
	if path == "" {
		var failure error
		if path, failure = backup.Write(e.BackupDir, []removal.Target{t.Removal.Target}); failure != nil {
			path, where = failure.Error(), "The old object could not be saved: %s."
		}
	}
	if err == nil {
		t.result.Message += " " + fmt.Sprintf(where, path)
		return nil
	}
	return fmt.Errorf("the object was deleted, but creating it again failed: %w. "+where, err, path)
}
