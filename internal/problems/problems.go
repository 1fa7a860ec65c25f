// Package problems answers questions about a list of a plan's problems.
package problems

import (
	"slices"

	"github.com/belay-k8s/belay/plan"
)

// FirstError returns the first problem that blocks, or nil if none does.
func FirstError(list []plan.Problem) *plan.Problem {
	if i := slices.IndexFunc(list, func(p plan.Problem) bool { return p.Severity == plan.Error }); i >= 0 {
		return &list[i]
	}
	return nil
}
