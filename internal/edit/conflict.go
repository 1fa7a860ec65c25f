package edit

import (
	"cmp"
	"strings"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/merge"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// Conflict is the library's Conflict, which documents the fields.
type Conflict struct {
	ID                 string
	Path               string
	Line               int
	Base, Mine, Theirs string
	Writer             string
}

// merge returns the newest content with the user's changes, and the conflicts that have no resolution.
func (s *session) merge(live object.Object) (merged object.Object, conflicts []Conflict, problems []plan.Problem) {
	base, theirs := s.Base.unsealed(live), s.Kind.Content(live)
	// Taking only what differs between the two texts keeps every other value exactly as it is stored.
	mine := merge.Objects(s.Kind.root(), s.opened.content, s.mine.content, base, func(merge.Conflict) bool { return true })
	merged = merge.Objects(s.Kind.root(), base, mine, theirs, func(c merge.Conflict) bool {
		id := digest(live, c.Path.String(), c.Order, c.Theirs)
		keepMine, resolved := s.KeepMine[id]
		if !resolved {
			conflict, problem := s.describe(c, base, live)
			conflict.ID = id
			conflicts, problems = append(conflicts, conflict), append(problems, problem)
		}
		return keepMine
	})
	return merged, conflicts, problems
}

func (s *session) describe(c merge.Conflict, base, live object.Object) (Conflict, plan.Problem) {
	writer := s.writer(c, base, live)
	by := cmp.Or(writer.String(), "another writer")
	fault := "was changed by " + by + ", and you changed it too."
	switch {
	case c.Order:
		fault = "was put in another order by " + by + ", and by you."
	case !c.Theirs.Present:
		fault = "was removed by " + by + ", and you changed it."
	case !c.Mine.Present:
		fault = "was changed by " + by + ", and you removed it."
	case !c.Base.Present:
		fault = "was added by " + by + ", and you added another value."
	}
	problem := s.mine.problem(plan.Error, plan.CodeConflict, c.Path, fault, "")
	problem.Owner = writer.Manager
	return Conflict{
		Path: problem.Path, Line: problem.Source.Line, Writer: writer.Manager,
		Base: s.show(c, c.Base), Mine: s.show(c, c.Mine), Theirs: s.show(c, c.Theirs),
	}, problem
}

// writer returns the latest owner of what the other side set. The server keeps no record of who removed or moved something.
func (s *session) writer(c merge.Conflict, base, live object.Object) ownership.Entry {
	root, owners := s.Kind.root(), ownership.Of(live)
	for _, change := range diff.Between(root, base, s.Kind.Content(live)) {
		recorded := change.Op == plan.OpAdd || change.Op == plan.OpChange || root.At(c.Path).Atomic(c.Theirs.V)
		if recorded && c.Theirs.Present && change.Path.Overlaps(c.Path) && !c.Order {
			path := change.Path
			if c.Path.Within(path) {
				path = c.Path
			}
			if at := owners.At(root, live, path); len(at) > 0 {
				return at[0]
			}
		}
	}
	return ownership.Entry{}
}

// show writes one side of a conflict as YAML.
func (s *session) show(c merge.Conflict, side merge.Value) string {
	v := side.V
	switch {
	case !side.Present:
		return ""
	case !secret.Is(s.ref):
	case strings.HasPrefix(object.Get[string](v), sealPrefix):
		v = secret.Hidden
	case !s.ShowSecrets:
		v = secret.Mask(c.Path, v, nil, secret.Hidden)
	case c.Path.Within(data):
		if text, ok := decoded(v); ok {
			v = text
		}
	}
	return strings.TrimSuffix(printText(v), "\n")
}
