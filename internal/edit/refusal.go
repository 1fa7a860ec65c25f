package edit

import (
	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

func (s *session) refusal(err error, _ object.Object) []plan.Problem {
	var problems []plan.Problem
	for _, cause := range cluster.Causes(err) {
		if path, err := fieldpath.Parse(cause.Field); err == nil {
			problems = append(problems, s.mine.problem(plan.Error, plan.CodeInvalid, path, cause.Message, ""))
		}
	}
	if len(problems) == 0 {
		return []plan.Problem{{Severity: plan.Error, Code: plan.CodeDenied, Message: err.Error()}}
	}
	return problems
}
