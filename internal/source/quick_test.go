package source

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const plainStyle = `a: b c # comment
"é": 'it''s'
list:
- x
-
- - "y\n"
  - k: [1, {l: 'm'}, []]
    n:
# comment
    o: one
      - two

      three
text: |
  one

    # two
stripped: |-
    three
folded: "one
  two"
last:
  - {}
`

// agreesWithLibrary checks each section that the quick reader takes, and counts them.
func agreesWithLibrary(t interface{ Fatalf(string, ...any) }, text string) (taken int) {
	file, problem := newFile("in.yaml", []byte(text))
	if problem != nil {
		return 0
	}
	for _, s := range split(file) {
		got, ok := s.readQuickly()
		if !ok {
			continue
		}
		taken++
		roots, err := parseYAML(s.text)
		if err != nil || len(roots) != 1 {
			t.Fatalf("%q is taken, but the library gives %d documents and %v", s.text, len(roots), err)
		}
		library := tree{reader: &reader{section: &section{file: file, text: s.text, line: s.line}}}
		if want, _ := library.build(roots[0]); !reflect.DeepEqual(want, got) || len(library.problems) > 0 || library.confidential != s.confidential {
			t.Fatalf("%q: %v %s", s.text, library.problems, cmp.Diff(want, got))
		}
	}
	return taken
}

func TestQuickTakesThePlainStyle(t *testing.T) {
	if agreesWithLibrary(t, plainStyle) != 1 {
		t.Error("it is left to the library")
	}
}

// Random bytes seldom make YAML, so this builds lines from the pieces that matter.
func TestQuickAgreesOnGeneratedLines(t *testing.T) {
	starts := []string{"", "", "", " ", "  ", "  ", "    ", "- ", "  - ", "-", "- - "}
	keys := []string{"", "", "a: ", "b: ", "c:", "d:", "e: ", "'f': ", `"g":`, "é h: ", "-i: ", "<<: ", "j:k: ", "stringData: "}
	values := []string{
		"", "", "", "", "x", "x", "y z", " ", "|", "|-", "|+", ">", "#", " # c: d", "'", `"`, `\`, "''", `"\t"`, ":", ": ", "-", "?", ",",
		"[", "]", "{", "}", "[x, -y]", "{k: v}", "[]", "&", "*", "!", "%", "---", "...", "\u00a0",
	}
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for range rapid.IntRange(1, 6).Draw(t, "lines") {
			for _, pieces := range [][]string{starts, keys, values, values} {
				text.WriteString(rapid.SampledFrom(pieces).Draw(t, "piece"))
			}
			text.WriteString("\n")
			agreesWithLibrary(t, text.String())
			agreesWithLibrary(t, "top:\n"+text.String())
			agreesWithLibrary(t, "top: |\n  text\n"+text.String())
		}
	})
}

func FuzzQuickAgreesWithLibrary(f *testing.F) {
	f.Add(plainStyle)
	f.Add("a: {b: [c, 'd']}\ne:\n- f: |\n    g\n")
	f.Fuzz(func(t *testing.T, text string) { agreesWithLibrary(t, text) })
}
