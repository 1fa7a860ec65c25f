package schema

import (
	"encoding/json"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// definition is the part of an OpenAPI schema that matters here.
// Encoding it again drops descriptions and validation, which are most of a document.
type definition struct {
	Ref        string                 `json:"$ref,omitempty"`
	AllOf      []*definition          `json:"allOf,omitempty"`
	Type       string                 `json:"type,omitempty"`
	Format     string                 `json:"format,omitempty"`
	Nullable   bool                   `json:"nullable,omitempty"`
	Default    json.RawMessage        `json:"default,omitempty"`
	Properties map[string]*definition `json:"properties,omitempty"`
	Additional *additional            `json:"additionalProperties,omitempty"`
	Items      *definition            `json:"items,omitempty"`

	Kinds         []groupVersionKind `json:"x-kubernetes-group-version-kind,omitempty"`
	IntOrString   bool               `json:"x-kubernetes-int-or-string,omitempty"`
	Preserve      bool               `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	Embedded      bool               `json:"x-kubernetes-embedded-resource,omitempty"`
	ListType      string             `json:"x-kubernetes-list-type,omitempty"`
	ListKeys      []string           `json:"x-kubernetes-list-map-keys,omitempty"`
	MapType       string             `json:"x-kubernetes-map-type,omitempty"`
	PatchStrategy string             `json:"x-kubernetes-patch-strategy,omitempty"`
	PatchKey      string             `json:"x-kubernetes-patch-merge-key,omitempty"`
}

type groupVersionKind struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

// additional is additionalProperties: a schema, or a boolean.
type additional struct {
	schema  *definition
	allowed bool
}

func (a *additional) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &a.allowed) == nil {
		return nil
	}
	return json.Unmarshal(data, &a.schema)
}

func (a *additional) MarshalJSON() ([]byte, error) {
	if a.schema == nil {
		return json.Marshal(a.allowed)
	}
	return json.Marshal(a.schema)
}

const (
	refPrefix  = "#/components/schemas/"
	objectMeta = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
	quantity   = "io.k8s.apimachinery.pkg.api.resource.Quantity"
)

// target names the definition that d refers to, directly or through the allOf that v3 wraps it in.
func (d *definition) target() string {
	if len(d.AllOf) == 1 && d.AllOf[0] != nil && d.Ref == "" {
		return strings.TrimPrefix(d.AllOf[0].Ref, refPrefix)
	}
	return strings.TrimPrefix(d.Ref, refPrefix)
}

// walk visits d and every definition nested in it, without following references.
func (d *definition) walk(visit func(*definition)) {
	if d == nil {
		return
	}
	visit(d)
	d.Items.walk(visit)
	if d.Additional != nil {
		d.Additional.schema.walk(visit)
	}
	for _, property := range d.Properties {
		property.walk(visit)
	}
}

// builder turns definitions into Schemas, one for each named definition.
type builder struct {
	definitions map[string]*definition
	built       map[string]*Schema
}

func (b *builder) named(name string) *Schema {
	s, ok := b.built[name]
	if d := b.definitions[name]; !ok && d != nil {
		s = &Schema{}
		b.built[name] = s // before it is filled, for definitions that refer to themselves
		b.fill(s, d)
		if name == quantity {
			s.Type = Quantity
		}
	}
	return s
}

func (b *builder) build(d *definition) *Schema {
	if d == nil {
		return nil
	}
	if d.target() == "" {
		s := &Schema{}
		b.fill(s, d)
		return s
	}
	s := b.named(d.target())
	if s == nil || d.MapType == "" && !d.retainsKeys() {
		return s
	}
	refined := *s
	refined.RetainKeys = d.retainsKeys()
	if d.MapType != "" {
		refined.atomicMap = d.MapType == "atomic"
	}
	return &refined
}

func (d *definition) retainsKeys() bool { return strings.Contains(d.PatchStrategy, "retainKeys") }

func (b *builder) fill(s *Schema, d *definition) {
	s.Type, s.Format, s.Nullable = Type(d.Type), d.Format, d.Nullable
	if d.IntOrString || d.Format == "int-or-string" {
		s.Type = IntOrString
	}
	if d.Default != nil {
		_ = kjson.Unmarshal(d.Default, &s.Default) // a RawMessage is valid JSON
	}
	s.atomicMap, s.RetainKeys = d.MapType == "atomic", d.retainsKeys()
	if len(d.Properties) > 0 {
		s.Fields = make(map[string]*Schema, len(d.Properties))
	}
	for name, property := range d.Properties {
		if s.Fields[name] = b.build(property); s.Fields[name] == nil {
			s.Fields[name] = &Schema{}
		}
	}
	// An object that describes no field, such as RawExtension, takes any.
	s.Open = d.Preserve || len(d.Properties) == 0 && d.Additional == nil
	if d.Additional != nil {
		s.Values = b.build(d.Additional.schema)
		s.Open = s.Open || d.Additional.allowed
	}
	if s.Type == Array {
		b.fillList(s, d)
	}
}

func (b *builder) fillList(s *Schema, d *definition) {
	if s.Items = b.build(d.Items); s.Items != nil && d.retainsKeys() {
		items := *s.Items
		items.RetainKeys = true
		s.Items = &items
	}
	merges := d.ListType == "" && strings.Contains(d.PatchStrategy, "merge")
	switch {
	case d.ListType == "map":
		s.Keys = d.ListKeys
	case merges && d.PatchKey != "":
		s.Keys = []string{d.PatchKey}
	case merges || d.ListType == "set":
		s.Set = true
	}
}
