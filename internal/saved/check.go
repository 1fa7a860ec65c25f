package saved

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// Record returns the steps as they are saved.
func Record(steps []*predict.Step) []Object {
	objects := make([]Object, len(steps))
	for i, step := range steps {
		objects[i] = record(step)
	}
	return objects
}

func record(step *predict.Step) Object {
	o := Object{Object: step.Object, UID: object.UID(step.Live())}
	if o.Action == plan.None {
		o.Before = o.After
	}
	o.After = nil
	if step.Removal != nil {
		for _, going := range step.Removal.Going {
			if !going.Derived() {
				o.Going = append(o.Going, going.UID())
			}
		}
	}
	return o
}

// Check blocks each step that no longer does what the saved plan showed,
// and returns a problem for each saved step that has no counterpart.
func (p *Plan) Check(steps []*predict.Step) []plan.Problem {
	approved := map[object.ID]Object{}
	for _, o := range p.Objects {
		approved[object.IDOf(o.Ref)] = o
	}
	for _, step := range steps {
		then, known := approved[object.IDOf(step.Ref)]
		delete(approved, object.IDOf(step.Ref))
		reason := "It was not in the saved plan."
		if known || !step.Writes() {
			reason = departure(then, step)
		}
		if reason != "" {
			step.Problems = append(step.Problems, outdated(reason))
		}
	}
	var problems []plan.Problem
	for _, o := range p.Objects {
		if _, unmatched := approved[object.IDOf(o.Ref)]; unmatched && o.Action != plan.None {
			problems = append(problems, outdated(fmt.Sprintf("The saved plan would %s %s, which is now gone or in another set.", o.Action, o.Ref)))
		}
	}
	return problems
}

func outdated(message string) plan.Problem {
	return plan.Problem{Severity: plan.Error, Code: plan.CodeOutdated, Message: message, Hint: "Plan again."}
}

// departure says how a step has come to differ from its saved plan, or returns "".
func departure(then Object, step *predict.Step) string {
	now := record(step)
	deletes := then.Action == plan.Delete || then.Action == plan.Replace
	switch {
	case step.Item == nil && !step.Writes() && !deletes:
		return "" // spared from pruning
	case then.UID != "" && now.UID == "":
		return "It was deleted since the plan was saved."
	case then.UID == "" && now.UID != "":
		return "It was created since the plan was saved."
	case then.UID != now.UID:
		return "It was deleted and created again since the plan was saved."
	case slices.ContainsFunc(now.Going, func(uid string) bool { return !slices.Contains(then.Going, uid) }):
		return "More would go with it than when the plan was saved."
	case !step.Blocked() && predict.Agrees(then.Object, step.Object) && (!deletes || object.Equal(then.Before, now.Before)):
		return ""
	}
	if drift := describe(step, then.Before, now.Before); drift != "" {
		return "It was changed since the plan was saved: " + drift + "."
	}
	if step.Blocked() {
		return "" // the step's own errors say why
	}
	return "The server would now make other changes than the saved plan showed."
}

func describe(step *predict.Step, then, now object.Object) string {
	const most = 10
	var s *schema.Schema
	if step.Item != nil && step.Item.Kind != nil {
		s = step.Item.Kind.Root
	}
	if then == nil || now == nil {
		return ""
	}
	changes := predict.Drift(s, then, now)
	if secret.Is(step.Ref) {
		changes = secret.MaskChanges(changes)
	}
	var parts []string
	for _, c := range changes[:min(len(changes), most)] {
		switch c.Op {
		case plan.OpAdd:
			parts = append(parts, fmt.Sprintf("%s was set to %s", c.Path, object.Brief(c.After)))
		case plan.OpRemove:
			parts = append(parts, c.Path+" was removed")
		default:
			parts = append(parts, fmt.Sprintf("%s went from %s to %s", c.Path, object.Brief(c.Before), object.Brief(c.After)))
		}
	}
	if len(changes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(parts, "; ")
}
