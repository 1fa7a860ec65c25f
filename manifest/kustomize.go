package manifest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

func (l *loader) addKustomization(ctx context.Context, name string) error {
	if isURL(name) {
		return fmt.Errorf("-k takes a folder, not %s: list that address under resources in a kustomization of your own", urlName(name))
	}
	at, info, err := l.find(ctx, name)
	switch {
	case info == nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a file: -k takes the folder that holds a kustomization.yaml", l.label(at))
	}
	at.path = at.identity()
	l.add("build "+at.path, func(context.Context) (*Set, error) { return l.build(at) })
	return nil
}

// building keeps builds apart, since kustomize holds its schema in a global.
var building sync.Mutex

func (l *loader) build(folder location) (*Set, error) {
	disk := &recorder{FileSystem: filesys.MakeFsOnDisk(), label: func(path string) string { return l.labelWithin(folder, path) }}
	text, err := kustomize(disk, folder.path)
	if err != nil {
		return nil, l.buildError(folder, disk, err)
	}
	docs, problems := source.Parse(l.label(folder)+" (built)", text)
	// A repeated key is reported where it is written, since a patch's never reaches the output.
	problems = slices.DeleteFunc(problems, func(p plan.Problem) bool { return len(disk.repeats) > 0 && source.RepeatsKey(p) })
	for i, p := range problems {
		problems[i].Source = &plan.Source{File: disk.recipe, Text: p.Source.Text}
	}
	return newSet(docs, slices.Concat(disk.repeats, problems, source.Trace(docs, disk.docs, disk.recipe))), nil
}

// labelWithin names a file that the build of a folder read.
func (l *loader) labelWithin(folder location, path string) string {
	if rel, err := filepath.Rel(folder.path, path); err == nil {
		return l.label(folder.join(rel))
	}
	return path
}

// quotedInput matches where kustomize's errors repeat whole literals, patches or objects, any of which may be a Secret's.
var quotedInput = regexp.MustCompile(`(?s)(literal sources? |patch: |patch from |env source files: \[[^\]]*\]: line |map\[(?:string|interface \{\})\]interface \{\}).*`)

func (l *loader) buildError(folder location, disk *recorder, err error) error {
	if disk.recipe == "" {
		return fmt.Errorf("%s has no kustomization.yaml: pass a folder of plain manifests with -f", l.label(folder))
	}
	message := quotedInput.ReplaceAllString(err.Error(), "$1(the rest is left out, as it may hold a Secret's value)")
	// Kustomize counts lines from the start of a document, and often names no file.
	i := slices.IndexFunc(disk.last, source.Unbounded)
	if i >= 0 || len(disk.last) > 0 && strings.Contains(message, "MalformedYAMLError") {
		fault := disk.last[max(i, 0)]
		message = fmt.Sprintf("%s: %s %s", fault.Source, fault.Message, fault.Hint)
	}
	if l.history != nil {
		for _, tree := range l.history.trees {
			message = strings.ReplaceAll(message, tree+string(filepath.Separator), l.Revision+":")
		}
	}
	return fmt.Errorf("cannot build %s: %s", l.label(folder), message)
}

// kustomize builds a folder and prints the objects from their nodes. Kustomize's own
// output goes through JSON, which makes 1.1 of 1.10 and a time of a date.
func kustomize(disk filesys.FileSystem, folder string) (text []byte, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize failed: %v", cause)
		}
	}()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, folder)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	for _, resource := range built.Resources() {
		document, err := resource.RNode.String() //nolint:staticcheck // Resource.String gives JSON
		if err != nil {
			return nil, err
		}
		out.WriteString("---\n" + document)
	}
	return out.Bytes(), nil
}

// recorder parses the files that a build reads.
type recorder struct {
	filesys.FileSystem
	label func(path string) string

	recipe  string // the first kustomization
	docs    []*source.Doc
	repeats []plan.Problem
	last    []plan.Problem // all that is wrong with the latest file
}

func (r *recorder) ReadFile(path string) ([]byte, error) {
	data, err := r.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		r.recipe = cmp.Or(r.recipe, r.label(path))
		return data, nil
	}
	docs, faults := source.Parse(r.label(path), data)
	r.docs, r.last = append(r.docs, docs...), faults
	for _, fault := range faults {
		// A file with no object is likely a generator's data, which may be anything.
		if len(docs) > 0 && source.RepeatsKey(fault) {
			r.repeats = append(r.repeats, fault)
		}
	}
	if slices.ContainsFunc(faults, source.Unbounded) {
		return nil, errors.New("its aliases cannot be expanded")
	}
	return data, nil
}
