package render

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"
)

// JSON writes v as indented JSON. Characters that a terminal would obey are written as \u escapes.
func JSON(w io.Writer, v any) error {
	var raw, safe strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	safe.Grow(raw.Len())
	for _, r := range raw.String() {
		if acts(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}

// YAML returns decoded JSON as block YAML with sorted keys, laid out as kubectl does.
// The text reads back as v, so pass it through Safe on its way to a terminal.
func YAML(v any) string {
	text := marshal(v)
	if !strings.Contains(text, "<<:") {
		return text
	}
	// The library leaves a key "<<" bare, which reads back as a merge. A stand-in that it does quote takes its place.
	standIn := "<< #" + rand.Text()
	return strings.ReplaceAll(marshal(renameKey(v, "<<", standIn)), strings.TrimSpace(marshal(standIn)), `"<<"`)
}

func marshal(v any) string {
	text, _ := yaml.Marshal(v) // decoded JSON always encodes
	return string(text)
}

func renameKey(v any, from, to string) any {
	switch v := v.(type) {
	case map[string]any:
		renamed := make(map[string]any, len(v))
		for key, value := range v {
			if key == from {
				key = to
			}
			renamed[key] = renameKey(value, from, to)
		}
		return renamed
	case []any:
		renamed := make([]any, len(v))
		for i, item := range v {
			renamed[i] = renameKey(item, from, to)
		}
		return renamed
	}
	return v
}
