package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/internal/fieldpath"
)

// absent stands for no value, in a script and in what it is compared with.
const absent = "absent"

// field is a PATH VALUE pair of a script.
type field struct {
	path  fieldpath.Path
	value any
}

func (s *script) fields(args []string) []field {
	if len(args)%2 != 0 {
		s.Fatalf("the path %s has no value", args[len(args)-1])
	}
	var fields []field
	for pair := range slices.Chunk(args, 2) {
		fields = append(fields, field{s.path(pair[0]), s.value(pair[1])})
	}
	return fields
}

func (s *script) path(text string) fieldpath.Path {
	path, err := fieldpath.Parse(text)
	s.Check(err)
	return path
}

// value reads JSON, or a map or list in YAML. Any other word is a string.
func (s *script) value(text string) any {
	data := []byte(text)
	if !json.Valid(data) {
		if strings.IndexAny(text, "{[") != 0 {
			return text
		}
		var err error
		data, err = yaml.YAMLToJSON(data)
		s.Check(err)
	}
	var value any
	s.Check(kjson.Unmarshal(data, &value))
	return value
}

// lookUp returns the value at a path, or a list of them if the path has a [*].
func lookUp(root any, path fieldpath.Path) any {
	if slices.Contains(path, fieldpath.Element{}) {
		values := []any{}
		for _, each := range path.Expand(root) {
			values = append(values, lookUp(root, each))
		}
		return values
	}
	if value, ok := path.Get(root); ok {
		return value
	}
	return absent
}

func with(object map[string]any, fields []field) map[string]any {
	for _, f := range fields {
		if f.value == absent {
			object = f.path.Without(object)
		} else {
			object = f.path.With(object, f.value)
		}
	}
	return object
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // decoded JSON always encodes
	return string(text)
}

func (s *script) expect(root any, pairs []string) {
	for _, f := range s.fields(pairs) {
		if got, want := asJSON(lookUp(root, f.path)), asJSON(f.value); got != want {
			s.Fatalf("%s is %s, want %s", f.path, got, want)
		}
	}
}

var planSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile(filepath.Join("..", "..", "docs", "plan.schema.json"))
})

// json FILE PATH VALUE... checks a JSON plan against its schema, and then these fields.
func (s *script) json(args []string) {
	var plan any
	s.Check(kjson.Unmarshal([]byte(s.ReadFile(args[0])), &plan))
	schema, err := planSchema()
	s.Check(err)
	s.Check(schema.Validate(plan))
	s.expect(plan, args[1:])
}
