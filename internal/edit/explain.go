package edit

import (
	"slices"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// explain returns the plan of a write that sent one content and got a reply, or would.
func (s *session) explain(live, sent object.Object, reply cluster.Reply, checkedBy plan.CheckedBy) plan.Object {
	root, owners := s.Kind.root(), ownership.Of(live)
	o := s.object(checkedBy)
	o.Before, o.After = s.Kind.Content(live), s.Kind.Content(reply.Object)
	asked := diff.Between(root, o.Before, sent)
	for _, c := range diff.Between(root, o.Before, o.After) {
		change := c.As(plan.CauseServer)
		if slices.ContainsFunc(asked, func(a diff.Change) bool { return a.Op == c.Op && a.Path.Equal(c.Path) || sets(a, c.Path) }) {
			change.Cause = plan.CauseManifest
		}
		if c.Op == plan.OpChange || c.Op == plan.OpRemove {
			if at := owners.At(root, live, c.Path); len(at) > 0 && at[0].Manager != Manager {
				change.Owner = at[0].Manager
			}
		}
		o.Action, o.Changes = plan.Update, append(o.Changes, change)
	}
	o.RestartsPods = kinds.Of(s.Kind.GroupKind()).Restarts(o.Before, o.After)
	o.Problems = append(o.Problems, s.departures(asked, diff.Between(root, sent, o.After))...)
	o.Problems = append(o.Problems, refusal.Warnings(reply)...)
	return o
}

// objections returns the server's reasons for a refusal, each at its place in the user's text.
func (s *session) objections(err error, sent object.Object) []plan.Problem {
	var problems []plan.Problem
	for _, finding := range refusal.Of(err, s.Kind.root(), sent) {
		problem := finding.Problem()
		if len(finding.Path) > 0 {
			at := s.mine.doc.Locate(finding.Path)
			problem.Source = &at
		}
		problems = append(problems, problem)
	}
	return problems
}

// sets reports whether a change decides the value at a path, or a part of it.
func sets(c diff.Change, path fieldpath.Path) bool {
	return c.Op != plan.OpReorder && c.Path.Overlaps(path)
}

// departures warns where the server does not store what the user asked for.
func (s *session) departures(asked, altered []diff.Change) []plan.Problem {
	var problems []plan.Problem
	for _, c := range altered {
		i := slices.IndexFunc(asked, func(a diff.Change) bool { return sets(a, c.Path) })
		warn := func(code plan.Code, fault string) {
			problems = append(problems, s.mine.problem(plan.Warning, code, c.Path, fault, ""))
		}
		switch {
		case i < 0:
		case c.Op == plan.OpRemove && !object.IsZero(c.Before):
			warn(plan.CodeDropped, "is in the text, but the server does not store it.")
		case c.Op == plan.OpChange && secret.Is(s.ref):
			warn(plan.CodeRewritten, "is stored with another value than the text has.")
		case c.Op == plan.OpChange && !s.Kind.root().At(c.Path).Is(schema.Quantity):
			warn(plan.CodeRewritten, "is "+object.Brief(c.Before)+" in the text, but the server stores "+object.Brief(c.After)+".")
		case c.Op == plan.OpAdd && asked[i].Op == plan.OpRemove && !object.IsZero(c.After):
			warn(plan.CodeRetained, "was removed from the text, but the server fills it in again.")
		}
	}
	return problems
}

// holds reports whether an object has every change that was sent to it, whatever defaults came with them.
func (s *session) holds(now, sent object.Object) bool {
	root := s.Kind.root()
	asked := diff.Between(root, s.Kind.Content(s.live), sent)
	return !slices.ContainsFunc(diff.Between(root, sent, s.Kind.Content(now)), func(c diff.Change) bool {
		return slices.ContainsFunc(asked, func(a diff.Change) bool {
			defaulted := c.Op == plan.OpAdd && a.Op == plan.OpAdd && len(c.Path) > len(a.Path)
			// Indexes shift, so any difference in a list with no keys counts.
			return !defaulted && keyedPart(a.Path).Overlaps(keyedPart(c.Path))
		})
	})
}

func keyedPart(path fieldpath.Path) fieldpath.Path {
	if i := slices.IndexFunc(path, func(e fieldpath.Element) bool { return e.Index != nil }); i >= 0 {
		return path[:i]
	}
	return path
}
