package predict

import (
	"context"
	"slices"
	"time"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// markUnstable repeats the dry run if the server contributes to the changes.
// Whatever differs between the two is known only after the real write.
//
// Most contributions are the same few defaults, so one that has proved stable is not tested again in this run.
func (p *Planner) markUnstable(ctx context.Context, step *Step, first verdict) error {
	return p.compareAgain(step, func() (object.Object, error) {
		second, err := p.dryRun(ctx, step.Item, first.request, first.after)
		if second.err != nil {
			return nil, err
		}
		return second.after, err
	})
}

// compareAgain marks the changes in which another prediction, unless that is nil, differs from the step's After.
func (p *Planner) compareAgain(step *Step, again func() (object.Object, error)) error {
	signature := func(c plan.Change) string { return step.Kind + " " + c.Path + " " + object.JSON(c.After) }
	inDoubt := step.Action == plan.Replace || slices.ContainsFunc(step.Problems, func(p plan.Problem) bool { return p.Code == plan.CodeRewritten })
	for i, c := range step.Changes {
		if c.Cause == plan.CauseServer && c.Op != plan.OpRemove && !c.KnownAfterApply {
			_, stable := p.stable.Load(signature(c))
			inDoubt = inDoubt || !stable && !mirrorsFile(step, c)
			step.Changes[i].KnownAfterApply = isNow(c.After)
		}
	}
	if !inDoubt {
		return nil
	}
	second, err := again()
	if err != nil || second == nil {
		return err
	}
	differences := diff.Between(step.Item.Kind.Root, step.After, second)
	for i, c := range step.Changes {
		path, _ := fieldpath.Parse(c.Path)
		if slices.ContainsFunc(differences, func(d diff.Change) bool {
			// The file's own addition is stable even if the server stamps something inside it.
			return path.Within(d.Path) || d.Path.Within(path) && (c.Cause == plan.CauseServer || d.Path[len(path):].In(c.After))
		}) {
			step.Changes[i].KnownAfterApply = true
		} else if c.Cause == plan.CauseServer {
			p.stable.Store(signature(c), true)
		}
	}
	return nil
}

// mirrorsFile reports whether the server only copies a string that the file has beside it, as it does a Pod's account.
func mirrorsFile(step *Step, c plan.Change) bool {
	text, isText := c.After.(string)
	siblings, _ := pathOf(c).Parent().Get(step.Item.File)
	for _, v := range object.Get[object.Object](siblings) {
		if isText && v == text {
			return true
		}
	}
	return false
}

// isNow reports whether v is a timestamp of about this moment, which two dry runs within a second would agree on.
func isNow(v any) bool {
	at, err := time.Parse(time.RFC3339, object.Get[string](v))
	return err == nil && time.Since(at).Abs() < time.Minute
}
