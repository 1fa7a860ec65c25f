package manifest

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/belay-k8s/belay/internal/source"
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
	var inputs []*source.Doc
	for _, file := range disk.files {
		written, _ := source.Parse(l.labelWithin(folder, file.path), file.data) // not all that kustomize reads is a manifest
		inputs = append(inputs, written...)
	}
	source.Trace(docs, inputs, recipe)
	return newSet(docs, problems), nil
}

// labelWithin names a file that the build of a folder read.
func (l *loader) labelWithin(folder location, path string) string {
	if rel, err := filepath.Rel(folder.path, path); err == nil {
		return l.label(folder.join(rel))
	}
	return path
}

func (l *loader) buildError(folder location, disk *recorder, err error) error {
	message := err.Error()
	if l.history != nil {
		for _, tree := range l.history.trees {
			message = strings.ReplaceAll(message, tree+string(filepath.Separator), l.Revision+":")
		}
	}
	if len(disk.recipes) == 0 {
		return fmt.Errorf("%s has no kustomization.yaml: pass a folder of plain manifests with -f", l.label(folder))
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
