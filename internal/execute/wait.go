package execute

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/input"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/plan"
)

// lookUp reads the present state of objects that are known by their metadata.
func (e *execution) lookUp(ctx context.Context, targets []removal.Target) []cluster.Found {
	items := make([]*input.Item, len(targets))
	for i, t := range targets {
		items[i] = &input.Item{Ref: t.Ref(), Resource: t.Resource}
	}
	return input.Lookup(ctx, e.cluster.Reader, nil, items)
}

// poll reads the tasks' objects, at least once, until judge is content with each or time is up.
// Judge is given nil for an object that does not exist. Polling needs no right to watch.
func (e *execution) poll(ctx context.Context, phase string, tasks []*task, deadline time.Time, judge func(*task, object.Object) bool) {
	const lastLook, longestPause = 10 * time.Second, 2 * time.Second
	const unread = " The last look at it failed: "
	total := len(tasks)
	for pause := 10 * time.Millisecond; len(tasks) > 0; pause = min(pause*3/2, longestPause) {
		items := make([]*input.Item, len(tasks))
		for i, t := range tasks {
			if items[i] = t.Item; t.Item == nil {
				items[i] = &input.Item{Ref: t.Ref, Resource: t.Removal.Resource}
			}
		}
		looking, cancel := context.WithTimeout(ctx, max(time.Until(deadline), lastLook))
		var waiting []*task
		for i, found := range input.Lookup(looking, e.cluster.Reader, nil, items) {
			if found.Err != nil && ctx.Err() == nil && tasks[i].result.State == plan.Pending {
				said, _, _ := strings.Cut(tasks[i].result.Message, unread)
				tasks[i].result.Message = said + unread + strings.TrimSuffix(found.Err.Error(), ".") + "."
			}
			if found.Err != nil || !judge(tasks[i], found.Object) {
				waiting = append(waiting, tasks[i])
			}
		}
		cancel()
		if tasks = waiting; len(tasks) == 0 || !time.Now().Before(deadline) {
			return
		}
		e.Progress(phase, total-len(tasks), total, tasks[0].Ref.String())
		if cluster.Sleep(ctx, min(pause, time.Until(deadline))) != nil {
			return
		}
	}
}

// awaitGone waits for the pending deletions by uid: a newer object of the same name is not waited for.
func (e *execution) awaitGone(ctx context.Context, tasks []*task, deadline time.Time) {
	pending := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.result.State != plan.Pending })
	e.poll(ctx, "deleting", pending, deadline, func(t *task, live object.Object) bool {
		if object.UID(live) != t.Removal.UID() {
			t.result.State, t.result.Message = plan.Done, ""
			return true
		}
		t.result.Message = holders(live)
		return false
	})
}

// holders says what keeps a deleted object in being. A Namespace or a CRD tells more in its conditions.
func holders(live object.Object) string {
	var reasons []string
	if finalizers := append(object.Finalizers(live), object.Strings(live, "spec", "finalizers")...); len(finalizers) > 0 {
		reasons = append(reasons, fmt.Sprintf("It is held by the finalizer %s.", strings.Join(finalizers, " and ")))
	}
	for _, condition := range object.Get[[]any](live, "status", "conditions") {
		kind := object.Get[string](condition, "type")
		if object.Get[string](condition, "status") == "True" && (strings.HasPrefix(kind, "Namespace") || kind == "Terminating") {
			reasons = append(reasons, strings.TrimSuffix(object.Get[string](condition, "message"), ".")+".")
		}
	}
	if len(reasons) == 0 {
		return "It is still terminating."
	}
	return strings.Join(reasons, " ")
}

// awaitServed waits until a CRD's objects can be written. One that is never served,
// as with a placeholder caBundle, stops the run only if the run has objects for it.
func (e *execution) awaitServed(ctx context.Context, t *task) {
	needed := slices.ContainsFunc(e.tasks, func(other *task) bool {
		return other.Item != nil && other.Item.Definition == t.Item && other.Writes()
	})
	obstacle := "It is written, but the server does not serve it yet."
	e.poll(ctx, "waiting", []*task{t}, time.Now().Add(time.Minute), func(_ *task, live object.Object) bool {
		for _, condition := range object.Get[[]any](live, "status", "conditions") {
			switch state := object.Get[string](condition, "type") + "=" + object.Get[string](condition, "status"); {
			case state == "Established=True":
				obstacle = ""
				return true
			case state == "NamesAccepted=False", object.Get[string](condition, "reason") == "InvalidCABundle":
				obstacle = "It is written, but cannot be served: " + strings.TrimSuffix(object.Get[string](condition, "message"), ".") + "."
				return true
			}
		}
		return false
	})
	switch {
	case obstacle == "" || ctx.Err() != nil:
	case needed:
		t.result.State, t.result.Message = plan.Pending, obstacle
		e.stopped.Store(true)
	default:
		t.result.Warnings = append(t.result.Warnings, plan.Problem{Severity: plan.Warning, Code: plan.CodeServer, Message: obstacle})
	}
}

// awaitReady waits until every object of the input is ready, by kstatus's rules.
// If some are not, the run stops, so that nothing which they replace is pruned.
func (e *execution) awaitReady(ctx context.Context) {
	tasks := e.where(func(t *task) bool { return t.Item != nil })
	written := map[*task]plan.State{}
	for _, t := range tasks {
		written[t] = t.result.State
		t.result.State, t.result.Message = plan.Pending, "Its status could not be read."
	}
	e.poll(ctx, "waiting", tasks, time.Now().Add(e.Timeout), func(t *task, live object.Object) bool {
		if live == nil {
			t.result.Message = "It was deleted after it was applied."
			return true
		}
		result, err := readiness(live)
		switch {
		case err != nil:
			t.result.Message = fmt.Sprintf("Its status cannot be understood: %v.", err)
		case result.Status == status.CurrentStatus:
			t.result.State, t.result.Message = written[t], ""
			return true
		default:
			t.result.Message = fmt.Sprintf("It is not ready (%s): %s.", result.Status, strings.TrimSuffix(result.Message, "."))
		}
		return err == nil && result.Status == status.FailedStatus
	})
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.result.State == plan.Pending }) {
		e.stopped.Store(true)
	}
}

// readiness is kstatus's verdict. That overlooks an Available condition, which is all that an APIService has.
func readiness(live object.Object) (*status.Result, error) {
	result, err := status.Compute(&unstructured.Unstructured{Object: live})
	if err != nil || result.Status != status.CurrentStatus || object.GroupKind(object.RefOf(live)) != kinds.APIService {
		return result, err
	}
	result = &status.Result{Status: status.InProgressStatus, Message: "It has not been probed yet"}
	for _, condition := range object.Get[[]any](live, "status", "conditions") {
		if object.Get[string](condition, "type") == "Available" {
			if result.Message = object.Get[string](condition, "message"); object.Get[string](condition, "status") == "True" {
				result.Status = status.CurrentStatus
			}
		}
	}
	return result, nil
}
