package manifest

import (
	"bytes"
	"context"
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
	disk := &recorder{FileSystem: filesys.MakeFsOnDisk()}
	text, err := kustomize(disk, folder.path)
	if err != nil {
		return nil, l.buildError(folder, disk, err)
	}
	recipe := l.label(folder.join(konfig.DefaultKustomizationFileName()))
	if len(disk.recipes) > 0 {
		recipe = l.labelWithin(folder, disk.recipes[0])
	}
	docs, problems := source.Parse(l.label(folder)+" (built)", text)
	inputs, faults := l.parseInputs(folder, disk.files)
	for i, p := range problems {
		// Not all that kustomize reads is a manifest, so an input's fault counts only if the output has it too.
		if same := slices.IndexFunc(faults, func(f plan.Problem) bool { return p.Path != "" && f.Path == p.Path && f.Hint == p.Hint }); same >= 0 {
			problems[i], faults = faults[same], slices.Delete(faults, same, same+1)
		} else {
			problems[i].Source = &plan.Source{File: recipe, Text: p.Source.Text}
		}
	}
	return newSet(docs, append(problems, source.Trace(docs, inputs, recipe)...)), nil
}

func (l *loader) parseInputs(folder location, files []recorded) (docs []*source.Doc, problems []plan.Problem) {
	for _, file := range files {
		d, p := source.Parse(l.labelWithin(folder, file.path), file.data)
		docs, problems = append(docs, d...), append(problems, p...)
	}
	return docs, problems
}

// labelWithin names a file that the build of a folder read.
func (l *loader) labelWithin(folder location, path string) string {
	if rel, err := filepath.Rel(folder.path, path); err == nil {
		return l.label(folder.join(rel))
	}
	return path
}

// quotedInput matches where kustomize's errors repeat whole literals, patches or objects, any of which may be a Secret's.
var quotedInput = regexp.MustCompile(`(?s)(literal sources? |patch: |patch from |invalid utf8 bytes |env file .* contains |map\[(?:string|interface \{\})\]interface \{\}).*`)

func (l *loader) buildError(folder location, disk *recorder, err error) error {
	if len(disk.recipes) == 0 {
		return fmt.Errorf("%s has no kustomization.yaml: pass a folder of plain manifests with -f", l.label(folder))
	}
	message := quotedInput.ReplaceAllString(err.Error(), "$1(the rest is left out, as it may hold a Secret's value)")
	// Kustomize counts lines from the start of a document, and often names no file.
	if last := len(disk.files) - 1; last >= 0 && strings.Contains(message, "MalformedYAMLError") {
		if _, faults := l.parseInputs(folder, disk.files[last:]); len(faults) > 0 {
			message = fmt.Sprintf("%s: %s %s", faults[0].Source, faults[0].Message, faults[0].Hint)
		}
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
		document, err := resource.RNode.String()
		if err != nil {
			return nil, err
		}
		out.WriteString("---\n" + document)
	}
	return out.Bytes(), nil
}

// recorder notes the files that a build reads.
type recorder struct {
	filesys.FileSystem
	recipes []string
	files   []recorded
}

type recorded struct {
	path string
	data []byte
}

func (r *recorder) ReadFile(path string) ([]byte, error) {
	data, err := r.FileSystem.ReadFile(path)
	switch {
	case err != nil:
	case slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)):
		r.recipes = append(r.recipes, path)
	default:
		r.files = append(r.files, recorded{path, data})
	}
	return data, err
}
