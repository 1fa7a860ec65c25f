// Package execute carries out a plan: in stages, each write conditional on what was planned against.
//
// After a failure or an interrupt it starts no new write, lets those in flight finish, and reports on every object.
package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belay-k8s/belay/internal/applyset"
	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/pipeline"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// Options say how a plan is carried out.
type Options struct {
	// Wait waits for the applied objects to be ready.
	Wait bool
	// Timeout bounds each of the waits: for readiness, for deletions, and for a replaced object to go.
	Timeout     time.Duration
	BackupDir   string
	NoBackup    bool
	ShowSecrets bool
	Progress    func(phase string, done, total int, current string)
}

// ErrUnfinished means that every write was accepted, but something was not ready or not gone in time.
var ErrUnfinished = errors.New("not finished in time")

// task is a step and what has become of it.
type task struct {
	*predict.Step
	result plan.Result
}

type execution struct {
	Options
	cluster *cluster.Cluster
	planner *predict.Planner
	tasks   []*task

	stopped atomic.Bool
	done    atomic.Int64
	total   int

	backup string
	look   sharedLook
}

// Run carries out the plan, which must not be blocked. The report is complete whatever the error.
func Run(ctx context.Context, c *cluster.Cluster, planned *pipeline.Result, options Options) (*plan.Report, error) {
	e := &execution{Options: options, cluster: c, planner: planned.Planner, look: sharedLook{begun: map[*task]bool{}}}
	for _, step := range planned.Steps {
		t := &task{step, plan.Result{Object: step.Ref, Action: step.Action, State: plan.Unchanged}}
		if e.tasks = append(e.tasks, t); step.Writes() {
			t.result.State = plan.NotStarted
			e.total++
		}
	}
	err := e.run(ctx, planned.Set)
	report := e.report()
	return report, errors.Join(err, verdict(ctx, report, err != nil))
}

func (e *execution) run(ctx context.Context, set *applyset.Set) error {
	if err := e.backUp(ctx); err != nil {
		return err
	}
	var record *applyset.Record
	if set != nil {
		// The record comes before every member but the namespace that it stands in.
		e.each(ctx, func(t *task) bool {
			return t.Action == plan.Create && object.IDOf(t.Ref) == object.ID{GroupKind: kinds.Namespace, Name: set.Parent.Namespace}
		}, e.write)
		if e.halted(ctx) {
			return nil
		}
		var err error
		if record, err = set.Widen(context.WithoutCancel(ctx), e.cluster); err != nil {
			return fmt.Errorf("writing the ApplySet's record, %s: %w", set.Parent, err)
		}
	}
	for _, stage := range kinds.Stages {
		e.each(ctx, func(t *task) bool { return t.Item != nil && t.Item.Rule().Stage == stage }, e.write)
	}
	// What is pruned may still be in use until its successors are ready.
	if e.Wait && !e.halted(ctx) {
		e.awaitReady(ctx)
	}
	if !e.halted(ctx) {
		e.deleteAll(ctx)
	}
	if record == nil {
		return nil
	}
	if !e.halted(ctx) && record.Narrow(ctx, e.cluster, e.planner.Catalog) || e.done.Load() == 0 {
		return nil
	}
	// A record that cannot be checked matters less than the error that stopped the run.
	if err := record.Confirm(context.WithoutCancel(ctx), e.cluster); err != nil && !e.halted(ctx) {
		return fmt.Errorf("the objects were written, but checking the ApplySet's record, %s, failed: %w; apply again", set.Parent, err)
	}
	return nil
}

func (e *execution) halted(ctx context.Context) bool { return e.stopped.Load() || ctx.Err() != nil }

// each runs do, side by side, for the selected tasks that have not been started.
func (e *execution) each(ctx context.Context, selects func(*task) bool, do func(context.Context, *task)) {
	parallel.Each(e.cluster.Concurrency(), e.where(selects), func(t *task) {
		if t.result.State != plan.NotStarted || e.halted(ctx) {
			return
		}
		do(ctx, t)
		e.Progress("writing", int(e.done.Add(1)), e.total, t.Ref.String())
	})
}

func (e *execution) where(selects func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(e.tasks), func(t *task) bool { return !selects(t) })
}

// fail records an error, and stops the run.
func (e *execution) fail(t *task, err error) {
	e.stopped.Store(true)
	t.result.State, t.result.Message = plan.Failed, refusal.Sentence(err.Error())
	if errors.Is(err, cluster.ErrLost) {
		t.result.State = plan.Unknown
	}
}

func (e *execution) report() *plan.Report {
	report := &plan.Report{Results: make([]plan.Result, len(e.tasks)), Backup: e.backup}
	for i, t := range e.tasks {
		r := t.result
		if secret.Is(t.Ref) && !e.ShowSecrets {
			r.Message = secret.Scrub(r.Message, t.Live(), t.Before, t.After)
			r.Drift, r.Warnings = secret.MaskChanges(r.Drift), secret.ScrubProblems(r.Warnings, t.Live(), t.Before, t.After)
		}
		report.Results[i] = r
	}
	return report
}

// verdict returns the error that the report amounts to, unless another explains it already.
func verdict(ctx context.Context, report *plan.Report, explained bool) error {
	count := map[plan.State]int{}
	for _, r := range report.Results {
		count[r.State]++
	}
	switch failed := count[plan.Failed] + count[plan.Unknown]; {
	case explained:
		return nil
	case failed > 0:
		fate := "failed"
		if count[plan.Unknown] > 0 {
			fate = "failed or may have"
		}
		return fmt.Errorf("%d of %d objects %s; a second run plans and finishes what is left", failed, len(report.Results), fate)
	case ctx.Err() != nil && count[plan.NotStarted]+count[plan.Pending] > 0:
		return ctx.Err()
	case count[plan.Pending] > 0:
		return fmt.Errorf("%d of %d objects: %w", count[plan.Pending], len(report.Results), ErrUnfinished)
	}
	return nil
}
