package source

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func plainValue(t *testing.T, n *yaml.Node) any {
	switch {
	case n.Kind == yaml.MappingNode:
		m := map[string]any{}
		for i := 0; i < len(n.Content); i += 2 {
			m[n.Content[i].Value] = plainValue(t, n.Content[i+1])
		}
		return m
	case n.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range n.Content {
			list = append(list, plainValue(t, item))
		}
		return list
	case n.Tag == jsonLiteral:
		return standardValue(t, n.Value)
	}
	return n.Value
}

func standardValue(t *testing.T, text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatal(err)
	}
	return v
}

func FuzzJSONAgreesWithStandardLibrary(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null, "\"\\\ud83d\ude00", {}], "": {"b,": ":"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, problem := newFile("in.json", []byte(text))
		if problem != nil {
			return
		}
		roots, failure := (&section{file: file}).parseJSON(file.Text)
		if !json.Valid([]byte(file.Text)) {
			return
		}
		if failure != nil || len(roots) != 1 {
			t.Fatalf("got %d values and %v", len(roots), failure)
		}
		if diff := cmp.Diff(standardValue(t, file.Text), plainValue(t, roots[0])); diff != "" {
			t.Fatal(diff)
		}
	})
}
