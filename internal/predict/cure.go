package predict

import (
	"context"
	"maps"
	"slices"

	"github.com/belay-k8s/belay/internal/diff"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/plan"
)

// search looks for the fewest fields that the file does not set and whose removal makes it valid.
type search struct {
	*update
	ctx  context.Context
	from *attempt
	// budget bounds the dry runs, since a plain typo has no cure.
	budget int
	err    error
}

// cure returns an attempt that the server finds valid, proved by a dry run, or else the failed one.
// It serves where the stale-default rule cannot: the server refuses the probe, or another writer holds the field.
func (u *update) cure(ctx context.Context, failed *attempt) (*attempt, error) {
	s := &search{update: u, ctx: ctx, from: failed, budget: 48}
	unowned, foreign := s.suspects()
	if refusal.Count(failed.findings, plan.CodeInvalid) == 0 {
		foreign = nil // a webhook may be upholding another writer's field, such as a lock
	}
	for _, suspects := range [][]fieldpath.Path{unowned, slices.Concat(unowned, foreign)} {
		if best := s.among(suspects); best != nil {
			return best, s.err
		}
		if len(foreign) == 0 {
			break
		}
	}
	return failed, s.err
}

// faults counts what is wrong with an attempt, but for immutable fields, which no repair is meant to cure.
func faults(a *attempt) int { return len(a.findings) - refusal.Count(a.findings, plan.CodeImmutable) }

// without dry-runs the file with these fields removed. It returns nil when the search is over.
func (s *search) without(paths []fieldpath.Path) *attempt {
	if s.budget--; s.budget < 0 || s.err != nil {
		return nil
	}
	var a *attempt
	if a, s.err = s.try(s.ctx, s.from.file, slices.Concat(s.from.cleared, paths)); s.err != nil {
		return nil
	}
	return a
}

// valid is false for an attempt that trades a fault for an immutable field: a repair must not lead to a replacement.
func (s *search) valid(a *attempt) bool {
	return a != nil && faults(a) == 0 && len(a.findings) <= refusal.Count(s.from.findings, plan.CodeImmutable)
}

func (s *search) among(suspects []fieldpath.Path) *attempt {
	if len(suspects) == 0 {
		return nil
	}
	if all := s.without(suspects); s.valid(all) {
		return s.narrow(all, suspects)
	}
	// Some suspect is needed. Take them one by one, keeping each that lessens the faults.
	var taken []fieldpath.Path
	least := faults(s.from)
	for _, path := range suspects {
		a := s.without(append(slices.Clip(taken), path))
		if a != nil && faults(a) < least {
			if taken, least = append(taken, path), faults(a); s.valid(a) {
				return s.narrow(a, taken)
			}
		}
	}
	return nil
}

// narrow spares every field that need not go, the later ones first, and then every part of one.
// It returns nil if the budget ends before that is known.
func (s *search) narrow(best *attempt, taken []fieldpath.Path) *attempt {
	for i := len(taken) - 1; i >= 0 && len(taken) > 1; i-- {
		fewer := slices.Delete(slices.Clone(taken), i, i+1)
		a := s.without(fewer)
		if a == nil {
			return nil
		}
		if s.valid(a) {
			best, taken = a, fewer
		}
	}
	for i := range taken {
		parts := s.children(taken[i])
		if len(parts) < 2 {
			continue
		}
		for _, part := range parts {
			smaller := slices.Replace(slices.Clone(taken), i, i+1, part)
			if a := s.without(smaller); s.valid(a) {
				best, taken = a, smaller
				break
			}
		}
	}
	return best
}

// suspects returns the fields that the file does not set, at and around what the server's errors
// name and what the file changes. Those in a one-of that the schema marks come first.
func (s *search) suspects() (unowned, foreign []fieldpath.Path) {
	var candidates, rivals []fieldpath.Path
	around := func(path fieldpath.Path) {
		written := ownership.Unit(s.schema, s.from.merged.Content, path)
		for !s.has(s.from.file, written) {
			if s.has(s.from.file, written.Parent()) {
				candidates = append(candidates, written)
			}
			written = written.Parent()
		}
		candidates = slices.Concat(candidates, s.children(written), s.children(written.Parent()))
		rivals = append(rivals, s.rivals(path)...)
	}
	for _, f := range s.from.findings {
		if f.Code == plan.CodeInvalid && len(f.Path) > 0 {
			around(f.Path)
		}
	}
	for _, c := range diff.Between(s.schema, s.live, s.from.merged.Content) {
		candidates = append(candidates, s.children(ownership.Unit(s.schema, s.live, c.Path).Parent())...)
	}
	rank := func(path fieldpath.Path) int {
		if parent := s.schema.At(path.Parent()); parent != nil && parent.RetainKeys {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b fieldpath.Path) int { return rank(a) - rank(b) })
	for _, path := range slices.Concat(candidates, rivals) {
		switch {
		case !s.removable(path) || path.WithinAny(unowned) || path.WithinAny(foreign):
		case len(s.others(path)) > 0:
			foreign = append(foreign, path)
		case len(object.ManagedFields(s.it.Live)) > 0 && !path.Equal(replicas): // an unowned count is a scaler's
			unowned = append(unowned, path)
		}
	}
	return unowned, foreign
}

// rivals returns the items of a keyed list that share the value of the field at path, such as two ports of one name.
func (s *search) rivals(path fieldpath.Path) []fieldpath.Path {
	content := s.from.merged.Content
	list, field := path.Parent().Parent(), path[len(path)-1:]
	items, _ := list.Get(content)
	v, ok := path.Get(content)
	if !ok || s.schema.At(list).Atomic(items) {
		return nil
	}
	var rivals []fieldpath.Path
	for _, item := range object.Get[[]any](items) {
		if held, _ := field.Get(item); object.Equal(held, v) {
			key, _ := s.schema.At(list).Identify(item)
			rivals = append(rivals, list.Child(key))
		}
	}
	return rivals
}

func (s *search) removable(path fieldpath.Path) bool {
	return len(path) > 0 && *path[0].FieldName != "metadata" && !s.has(s.from.file, path) && s.has(s.from.merged.Content, path) &&
		path.In(s.live) && !ownership.IsKeyField(path) && !s.untouchable(path)
}

// children returns the fields of the map at a path, unless it is owned as a whole.
func (s *search) children(path fieldpath.Path) []fieldpath.Path {
	v, _ := path.Get(s.from.merged.Content)
	if s.schema.At(path).Atomic(v) {
		return nil
	}
	var children []fieldpath.Path
	for _, name := range slices.Sorted(maps.Keys(object.Get[object.Object](v))) {
		if child := path.Field(name); !ownership.IsKeyField(child) {
			children = append(children, child)
		}
	}
	return children
}
