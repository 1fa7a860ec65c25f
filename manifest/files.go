package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

const stdinName = "<stdin>"

// location is a file or folder: where it is read, and what the user knows it as.
type location struct{ path, name string }

func (at location) join(rel string) location {
	return location{filepath.Join(at.path, rel), filepath.Join(at.name, rel)}
}

// identity is the same for all spellings of a path.
func (at location) identity() string {
	path := at.path
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// label names a file in problems and errors.
func (l *loader) label(at location) string {
	if l.Revision == "" {
		return at.name
	}
	return l.Revision + ":" + filepath.ToSlash(at.name)
}

func (l *loader) unreadable(at location, err error) error {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return fmt.Errorf("cannot read %s: %w", l.label(at), err)
}

// find looks a path up. It returns no FileInfo for one that is absent at the revision.
func (l *loader) find(ctx context.Context, name string) (at location, info fs.FileInfo, err error) {
	at = location{name, name}
	if name == "" {
		return at, nil, errors.New("the name of an input is empty")
	}
	if l.history != nil {
		if at.path, err = l.history.path(ctx, name); err != nil {
			return at, nil, err
		}
	}
	info, err = os.Stat(at.path)
	if err == nil || l.history != nil && errors.Is(err, fs.ErrNotExist) {
		return at, info, nil
	}
	return at, nil, l.unreadable(at, err)
}

func (l *loader) addFiles(ctx context.Context, name string) error {
	switch {
	case l.history != nil && name == "-":
		return errors.New("standard input has no git history: pass files or folders, or save the old state to a file and start from that")
	case l.history != nil && isURL(name):
		return fmt.Errorf("%s has no git history: pass files or folders of the repository", urlName(name))
	case name == "-" && l.Stdin == nil:
		return errors.New(`the input names "-", but there is no standard input`)
	case name == "-":
		l.add(name, func(context.Context) (*Set, error) { return read(stdinName, l.Stdin) })
		return nil
	case isURL(name):
		l.add(name, func(ctx context.Context) (*Set, error) { return fetch(ctx, name) })
		return nil
	}
	at, info, err := l.find(ctx, name)
	switch {
	case info == nil:
		return err
	case info.IsDir():
		return l.addFolder(at)
	}
	l.addFile(at)
	return nil
}

func (l *loader) addFile(at location) {
	l.add(at.identity(), func(context.Context) (*Set, error) {
		data, err := readFile(at.path)
		if err != nil {
			return nil, l.unreadable(at, err)
		}
		return Parse(l.label(at), data), nil
	})
}

func (l *loader) addFolder(folder location) error {
	entries, err := os.ReadDir(folder.path)
	if err != nil {
		return l.unreadable(folder, err)
	}
	if l.advice == "" {
		l.advice = "; a folder gives its .yaml, .yml and .json files"
	}
	var errs []error
	for _, entry := range entries {
		at := folder.join(entry.Name())
		switch {
		case entry.IsDir() && l.Recursive:
			errs = append(errs, l.addFolder(at))
		case entry.IsDir():
			if !strings.Contains(l.advice, "-k") {
				l.advice = "; pass -R to read the folders within a folder"
			}
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()):
			l.advice = "; pass -k " + folder.name + " to build its kustomization"
			l.skip(at, "is a kustomization and was skipped.", "To build it, pass -k "+folder.name+" in place of -f.")
		case !entry.Type().IsRegular() && isFolder(at.path):
			if l.Recursive {
				l.skip(at, "is a link to a folder and was skipped.", "To read it, pass it with its own -f.")
			}
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name()))):
			l.addFile(at)
		}
	}
	return errors.Join(errs...)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l *loader) skip(at location, why, hint string) {
	problem := plan.Problem{
		Severity: plan.Warning, Code: plan.CodeSkipped, Message: filepath.Base(at.name) + " " + why, Hint: hint,
		Source: &plan.Source{File: l.label(at)},
	}
	l.add("skip "+at.identity(), func(context.Context) (*Set, error) { return &Set{Problems: []plan.Problem{problem}}, nil })
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLimited(file)
}

// readLimited stops one byte past the limit, which is enough for Parse to refuse the file.
func readLimited(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, source.MaxSize+1)) }

// read parses standard input or a download.
func read(name string, r io.Reader) (*Set, error) {
	data, err := readLimited(r)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	set := Parse(name, data)
	// Beside other inputs, a program that failed to print anything would go unnoticed.
	if len(set.Documents) == 0 && len(set.Problems) == 0 {
		set.Problems = []plan.Problem{{
			Severity: plan.Warning, Code: plan.CodeSkipped, Message: "This input holds no objects.", Source: &plan.Source{File: name},
		}}
	}
	return set, nil
}
