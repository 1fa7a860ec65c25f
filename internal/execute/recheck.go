package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

// lookLasts is how long a look at what goes with the objects is relied on.
// No precondition covers that, and a look lists every kind.
const lookLasts = 2 * time.Second

// recheck stops the run if a delete would now take anything that its plan did not show.
func (e *execution) recheck(ctx context.Context, tasks []*task) {
	if e.halted(ctx) {
		return
	}
	objections, said := e.objections(ctx, tasks), map[string]bool{}
	for _, t := range tasks {
		// A look that failed is the same objection to every task, and is reported once.
		if err := objections[t]; err != nil && ctx.Err() == nil && !said[err.Error()] {
			said[err.Error()] = true
			e.fail(t, err)
		}
	}
}

// sharedLook lets the replacements of a stage share one look.
type sharedLook struct {
	sync.Mutex
	at         time.Time
	objections map[*task]error
	begun      map[*task]bool
}

// recheckReplaced returns an error if deleting the task's object would now take anything that its plan did not show.
func (e *execution) recheckReplaced(ctx context.Context, t *task) error {
	cascades := func(t *task) bool {
		return t.Action == plan.Replace && t.Removal.Options.Propagation != metav1.DeletePropagationOrphan
	}
	if !cascades(t) {
		return nil
	}
	e.look.Lock()
	defer e.look.Unlock()
	if _, covered := e.look.objections[t]; !covered || time.Since(e.look.at) > lookLasts {
		peers := e.where(func(peer *task) bool { return cascades(peer) && stageOf(peer) == stageOf(t) && !e.look.begun[peer] })
		e.look.objections, e.look.at = e.objections(ctx, peers), time.Now()
	}
	e.look.begun[t] = true
	return e.look.objections[t]
}

// objections looks again at what goes with the tasks' objects. It has an entry for each task: why it must not be deleted, or nil.
func (e *execution) objections(ctx context.Context, tasks []*task) map[*task]error {
	shown := map[string]bool{}
	for _, t := range e.where(func(t *task) bool { return t.Removal != nil }) {
		shown[t.Removal.UID()] = true
		for _, going := range t.Removal.Going {
			shown[going.UID()] = true
		}
	}
	objections := map[*task]error{}
	catalog, err := e.cluster.Discover(ctx)
	var targets []removal.Target
	for _, t := range tasks {
		objections[t], targets = err, append(targets, t.Removal.Target)
	}
	if err != nil {
		return objections
	}
	options := tasks[0].Removal.Options
	options.NoDryRun, options.DeleteContents = true, true
	removals := removal.Plan(ctx, e.cluster.Reader, catalog, targets, options)
	for i, now := range removals {
		if p := problems.FirstError(slices.Concat(now.Problems, removal.General(removals))); p != nil {
			objections[tasks[i]] = errors.New("the object was not deleted: " + p.Message)
		} else if at := slices.IndexFunc(now.Going, func(t removal.Target) bool { return !shown[t.UID()] && !t.Derived() }); at >= 0 {
			objections[tasks[i]] = fmt.Errorf("the object was not deleted: %s would go with it, which the plan did not show", now.Going[at].Ref())
		}
	}
	return objections
}
