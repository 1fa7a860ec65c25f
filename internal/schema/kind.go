package schema

import (
	"encoding/json"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Kind is the schema of one kind of object, with the definitions that it refers to.
type Kind struct {
	Root *Schema
	// Custom is true for a kind that a CRD defines.
	Custom bool

	stored    storedKind
	converter func() (managedfields.TypeConverter, error)
}

type storedKind struct {
	Root        string                 `json:"root"`
	Custom      bool                   `json:"custom"`
	Definitions map[string]*definition `json:"definitions"`
}

func newKind(root string, custom bool, all map[string]*definition) *Kind {
	k := &Kind{Custom: custom, stored: storedKind{root, custom, map[string]*definition{}}}
	var reach func(name string)
	reach = func(name string) {
		if d := all[name]; d != nil && k.stored.Definitions[name] == nil {
			k.stored.Definitions[name] = d
			d.walk(func(d *definition) { reach(d.target()) })
		}
	}
	reach(root)
	k.Root = (&builder{k.stored.Definitions, map[string]*Schema{}}).named(root)
	k.converter = sync.OnceValues(func() (managedfields.TypeConverter, error) {
		var models map[string]*spec.Schema
		if err := recode(k.stored.Definitions, &models); err != nil {
			return nil, err
		}
		return managedfields.NewTypeConverter(models, true)
	})
	return k
}

// Document is the OpenAPI v3 document of one API group version.
type Document struct {
	custom      bool
	definitions map[string]*definition
}

// ParseDocument reads what a server returns for /openapi/v3/apis/GROUP/VERSION.
func ParseDocument(data []byte) (*Document, error) {
	var document struct {
		Info struct {
			Title string `json:"title"`
		} `json:"info"`
		Components struct {
			Schemas map[string]*definition `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("reading OpenAPI: %w", err)
	}
	// The title is the one sign of a CRD's group that needs no right to read CRDs or APIServices.
	return &Document{document.Info.Title == "Kubernetes CRD Swagger", document.Components.Schemas}, nil
}

// Kind returns the schema of a kind, or nil if the document has none.
func (d *Document) Kind(group, version, kind string) *Kind {
	for name, definition := range d.definitions {
		if definition == nil {
			continue
		}
		for _, described := range definition.Kinds {
			if described == (groupVersionKind{group, version, kind}) {
				return newKind(name, d.custom, d.definitions)
			}
		}
	}
	return nil
}

// Custom returns the schema that a CRD's openAPIV3Schema gives its objects; nil gives one that takes any field.
// A CRD does not describe metadata, so that comes from base, which is any built-in kind.
func Custom(group, version, kind string, openAPI map[string]any, base *Kind) (*Kind, error) {
	root := &definition{Type: "object", Preserve: openAPI == nil}
	if err := recode(openAPI, root); err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", kind, err)
	}
	root.Kinds, root.Embedded = []groupVersionKind{{group, version, kind}}, true
	root.walk(func(d *definition) {
		if !d.Embedded {
			return
		}
		if d.Properties == nil {
			d.Properties = map[string]*definition{}
		}
		d.Properties["apiVersion"], d.Properties["kind"] = &definition{Type: "string"}, &definition{Type: "string"}
		d.Properties["metadata"] = &definition{Ref: refPrefix + objectMeta}
	})
	const name = "custom"
	all := map[string]*definition{}
	for name, d := range base.stored.Definitions {
		all[name] = d
	}
	all[name] = root
	return newKind(name, true, all), nil
}

// Marshal returns a compact form of the schema for a cache.
func (k *Kind) Marshal() ([]byte, error) { return json.Marshal(k.stored) }

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (*Kind, error) {
	var stored storedKind
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	if stored.Definitions[stored.Root] == nil {
		return nil, fmt.Errorf("no definition of %q", stored.Root)
	}
	return newKind(stored.Root, stored.Custom, stored.Definitions), nil
}

// Warm starts, in the background, the work that the first call of Typed would wait for.
func (k *Kind) Warm() {
	go func() { _, _ = k.converter() }() // Typed takes up the result
}

// Typed returns the object as the server's merge library takes it.
func (k *Kind) Typed(object map[string]any) (*typed.TypedValue, error) {
	converter, err := k.converter()
	if err != nil {
		return nil, err
	}
	return converter.ObjectToTyped(&unstructured.Unstructured{Object: object}, typed.AllowDuplicates)
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}
