package cli

import (
	"maps"
	"strings"
	"testing"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/plan"
)

func TestMarksComeOutAndLeaveTheUsersLines(t *testing.T) {
	const text = "# mine\ndata:\n  script: |\n    #!/bin/sh\n    #belay> keep 1: theirs\n    run\n  mode: mine"
	result := belay.EditResult{
		Conflicts: []belay.Conflict{{ID: "id", Path: "data.mode", Mine: "mine", Theirs: "|\n  a\n  b"}},
		Plan: plan.Plan{Objects: []plan.Object{{Problems: []plan.Problem{
			{Severity: plan.Error, Message: "two\nlines\rinjected: true", Source: &plan.Source{Line: 6}},
			{Severity: plan.Error, Code: plan.CodeConflict, Path: "data.mode", Source: &plan.Source{Line: 7}},
			{Severity: plan.Error, Message: "past the end", Source: &plan.Source{Line: 99}},
		}}}},
	}
	m := newMarks(text, result)
	marked := m.insert(plan.Ref{Kind: "ConfigMap", Name: "one"}, text)
	if !strings.Contains(marked, "injected: true\n    run\n") {
		t.Errorf("the mark is not above its line:\n%s", marked)
	}
	if got, chosen := m.remove(marked); got != text || len(chosen) > 0 {
		t.Errorf("got %q and %v", got, chosen)
	}
	got, chosen := m.remove(strings.Replace(marked, "keep 1:\n", "keep 1: Mine\r\n", 1))
	if got != text || !maps.Equal(chosen, map[string]belay.Side{"id": belay.Mine}) {
		t.Errorf("got %q and %v", got, chosen)
	}
}
