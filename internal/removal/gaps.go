package removal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// The reasons for a gap. Only a failed listing is worth another try, so only that blocks.
const (
	notAnswering = "not answering"
	noRight      = "no right to list"
	listFailed   = "listing failed"
)

// gap is a part of the cluster that the inventory could not look at.
type gap struct {
	reason, name string
	// kind is empty for a whole group, and namespace for the whole cluster.
	group, kind, namespace string
	namespaced             bool
}

func gapOf(l listing, err error) gap {
	g := gap{listFailed, l.resource.String(), l.resource.Group, l.resource.Kind, l.namespace, l.resource.Namespaced}
	switch {
	case apierrors.IsForbidden(err):
		g.reason = noRight
	case strings.Contains(err.Error(), "conversion webhook"):
		g.reason = notAnswering // as a rule its operator is gone, which must not stop every delete
	}
	return g
}

// hides reports whether the gap may hide contents of a Namespace or a CRD.
func (g gap) hides(t Target) bool {
	switch t.Resource.GroupKind() {
	case kinds.Namespace:
		// What was forbidden in the whole cluster has been tried in the namespace.
		return g.namespaced && (g.namespace == object.Name(t.Object) || g.namespace == "" && g.reason != noRight)
	case kinds.CRD:
		return g.group == object.Get[string](t.Object, "spec", "group") &&
			(g.kind == "" || g.kind == object.Get[string](t.Object, "spec", "names", "kind"))
	}
	return false
}

// placeGaps tells each Namespace and CRD of the gaps that may hide its contents. The other gaps
// may hide a dependent of any target, and are told once.
func placeGaps(removals []*Removal, gaps []gap, orphan bool) {
	told := map[[2]string]bool{}
	for _, r := range removals {
		own := slices.DeleteFunc(slices.Clone(gaps), func(g gap) bool { return !g.hides(r.Target) })
		for _, g := range own {
			told[[2]string{g.reason, g.name}] = true
		}
		r.Problems = append(r.Problems, describe(own, "it")...)
		if len(own) > 0 && r.Resource.GroupKind() == kinds.CRD && !r.Options.DeleteContents {
			r.Problems = append(r.Problems, plan.Problem{
				Severity: plan.Error, Code: plan.CodeNotEmpty, Message: "Its objects cannot be listed, so it may still hold some.",
				Hint: "Pass --delete-contents to lose any that there are, with no backup of them.",
			})
		}
	}
	rest := slices.DeleteFunc(slices.Clone(gaps), func(g gap) bool { return orphan || told[[2]string{g.reason, g.name}] })
	switch {
	case len(rest) == 0:
	case len(removals) == 1:
		removals[0].Problems = append(removals[0].Problems, describe(rest, "it")...)
	default:
		removals[0].general = describe(rest, "these objects")
	}
}

// General returns the problems that belong to the removals as a whole.
func General(removals []*Removal) []plan.Problem {
	if len(removals) == 0 {
		return nil
	}
	return removals[0].general
}

// describe returns a problem for each reason among the gaps.
func describe(gaps []gap, subject string) []plan.Problem {
	names := map[string][]string{}
	for _, g := range gaps {
		names[g.reason] = append(names[g.reason], g.name)
	}
	var problems []plan.Problem
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[reason])
		p := plan.Problem{
			Severity: plan.Warning, Code: plan.CodeUnchecked,
			Message: fmt.Sprintf("More may go with %s than is shown (%s: %s).", subject, reason, some(slices.Compact(names[reason]))),
		}
		if reason == listFailed {
			p.Severity, p.Code, p.Hint = plan.Error, plan.CodeUnavailable, "Try again, or repair what serves that kind."
		}
		problems = append(problems, p)
	}
	return problems
}

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const few = 8
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
