package edit

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/render"
)

var oddPieces = []string{
	" ", "  ", "\t", "\n", "\n", "\r\n", "#", " #", ":", ": ", "-", "- ", "---", "...", "<<", "=", "~", "null", "yes", "n", "0", "010", "1_0", "0x1", "1e3",
	".", ".inf", "2024-01-01", "|", ">", "'", `"`, `\`, "&", "*", "!", "%", "@", "`", "{", "[", ",", "?", "a", "é", "😀",
	"\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd", "\u202e", strings.Repeat("long ", 250),
}

func anyValue(t *rapid.T, depth int) any {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(oddPieces), 0, 5), func(pieces []string) string { return strings.Join(pieces, "") })
	child := rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) })
	switch form := rapid.IntRange(0, 7).Draw(t, "form"); {
	case form <= 1 && depth > 0:
		return rapid.MapOfN(text, child, 0, 3).Draw(t, "map")
	case form == 2 && depth > 0:
		return append([]any{}, rapid.SliceOfN(child, 0, 3).Draw(t, "list")...)
	case form == 3:
		return rapid.OneOf(rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)).Draw(t, "literal")
	}
	return text.Draw(t, "text")
}

func TestPrintedTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var o object.Object
		raw := object.Object{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": object.Object{"name": "one"}, "spec": anyValue(t, 3)}
		if err := json.Unmarshal([]byte(object.JSON(raw)), &o); err != nil {
			t.Fatal(err)
		}
		text := printText(o)
		if r := read(Kind{}, object.RefOf(o), text); !object.Equal(r.content, o) {
			t.Fatalf("%s\nreads as %s, not %s; %+v", text, object.JSON(r.content), object.JSON(o), r.problems)
		}
		if strings.Contains(text, " \n") || strings.Contains(text, "\t\n") || render.Safe(text) != text {
			t.Fatalf("an editor or a terminal would alter %q", text)
		}
	})
}

func TestLayout(t *testing.T) {
	got := printText(object.Object{
		"data":     object.Object{"clean": "a\n  b\n", "untidy": "a \n  b\n", "on": "1.10"},
		"items":    []any{object.Object{"args": []any{"--v=1"}, "name": "app"}},
		"metadata": object.Object{"labels": object.Object{}, "name": "one"}, "kind": "Widget", "apiVersion": "v1",
	})
	want := `apiVersion: v1
kind: Widget
metadata:
  name: one
  labels: {}
data:
  clean: |
    a
      b
  "on": "1.10"
  untidy: "a \n\
    \  b\n"
items:
- name: app
  args:
  - --v=1
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
