package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/belay-k8s/belay/internal/problems"
)

// Input says where to read objects from.
type Input struct {
	// Files are files, folders, http or https URLs, and "-" for Stdin.
	Files []string
	// Recursive takes in the folders within a folder.
	Recursive bool
	// Kustomize lists folders that hold a kustomization to build.
	Kustomize []string
	Stdin     io.Reader
	// Revision reads the same paths as they were at this git revision. A path that is absent there gives nothing.
	Revision string
}

// Load reads an input. A file that is named twice is read once.
//
// It fails only if something cannot be opened or built, or if the input is empty
// and no Revision is set. What is wrong within a file is in the set's Problems.
func Load(ctx context.Context, in Input) (*Set, error) {
	l := loader{Input: in, seen: map[string]bool{}}
	if in.Revision != "" {
		l.history = &history{revision: in.Revision}
		defer l.history.close()
	}
	var errs []error
	for _, name := range in.Files {
		errs = append(errs, l.addFiles(ctx, name))
	}
	for _, name := range in.Kustomize {
		errs = append(errs, l.addKustomization(ctx, name))
	}
	if err := join(errs); err != nil {
		return nil, err
	}
	set, err := l.run(ctx)
	if err != nil {
		return nil, err
	}
	if in.Revision == "" && len(set.Documents) == 0 && problems.FirstError(set.Problems) == nil {
		return nil, l.emptyError()
	}
	return set, nil
}

// loader first lists what there is to read, and then reads it all at once.
type loader struct {
	Input
	history *history // nil for the files as they are now
	jobs    []job
	seen    map[string]bool
	// advice is the likely way out, should the input turn out empty.
	advice string
}

type job func(context.Context) (*Set, error)

// add queues a job, unless one of that identity is queued.
func (l *loader) add(identity string, j job) {
	if !l.seen[identity] {
		l.seen[identity], l.jobs = true, append(l.jobs, j)
	}
}

func (l *loader) run(ctx context.Context) (*Set, error) {
	sets, errs := make([]*Set, len(l.jobs)), make([]error, len(l.jobs))
	var group errgroup.Group
	group.SetLimit(8)
	done := make(chan error, 1)
	go func() {
		for i, j := range l.jobs {
			group.Go(func() error {
				if ctx.Err() == nil {
					sets[i], errs[i] = j(ctx)
				}
				return ctx.Err()
			})
		}
		done <- group.Wait()
	}()
	// Neither a read of standard input nor kustomize can be interrupted, so they are left behind.
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err = join(append(errs, err)); err != nil {
			return nil, err
		}
	}
	all := &Set{}
	for _, set := range sets {
		all.Documents, all.Problems = append(all.Documents, set.Documents...), append(all.Problems, set.Problems...)
	}
	return all, nil
}

// join reports each error once: an unknown revision fails every path alike.
func join(errs []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})...)
}

func (l *loader) emptyError() error {
	names := slices.Concat(l.Files, l.Kustomize)
	if len(names) == 0 {
		return errors.New("no input: pass -f with a file, a folder, a URL or -, or -k with a kustomization's folder")
	}
	if i := slices.Index(names, "-"); i >= 0 {
		names[i] = "standard input"
	}
	return fmt.Errorf("no objects in %s%s", strings.Join(names, ", "), l.advice)
}
