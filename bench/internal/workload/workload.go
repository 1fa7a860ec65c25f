// Package workload writes the manifests that the tools are timed on.
package workload

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:embed manifests
var manifests embed.FS

var templates = template.Must(template.ParseFS(manifests, "manifests/*"))

// Resources are the kinds of the workload, which its objects take in turn.
var Resources = []schema.GroupVersionResource{
	{Group: "apps", Version: "v1", Resource: "deployments"},
	{Version: "v1", Resource: "services"},
	{Version: "v1", Resource: "configmaps"},
	{Version: "v1", Resource: "serviceaccounts"},
}

// NamePattern matches the name of any object of a workload. No two objects share a name.
const NamePattern = `(?:deployment|service|configmap|serviceaccount)-\d+`

// Marker matches the one value in each object that a release changes.
var Marker = regexp.MustCompile(`release-\d+`)

// Workload is a set of objects at a release. From one release to the next,
// the same 5% of them change: the first Deployment, and then each kind in turn.
type Workload struct {
	Namespace string
	Objects   int
	Release   int
}

// Markers gives the text that Marker finds in each object, by name.
func (w Workload) Markers() map[string]string {
	markers := map[string]string{}
	for i := range w.Objects {
		o := w.object(i)
		markers[o.Name] = fmt.Sprintf("release-%d", o.Release)
	}
	return markers
}

// Write puts each object in a file of its own in dir.
func (w Workload) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for i := range w.Objects {
		o := w.object(i)
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, o.Kind+".tmpl", o); err != nil {
			return err
		}
		path := filepath.Join(dir, o.Name+".yaml")
		// Leaving a file alone spares the disk a flush during the timing that follows.
		if old, _ := os.ReadFile(path); bytes.Equal(old, text.Bytes()) {
			continue
		}
		if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

type object struct {
	Kind, Namespace, Name, App string
	Release                    int
}

func (w Workload) object(i int) object {
	o := object{
		Kind:      strings.TrimSuffix(Resources[i%len(Resources)].Resource, "s"),
		Namespace: w.Namespace,
		App:       fmt.Sprintf("%04d", i/len(Resources)),
	}
	o.Name = o.Kind + "-" + o.App
	if i%20 == i/20%len(Resources) {
		o.Release = w.Release
	}
	return o
}
