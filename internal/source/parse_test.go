package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

// outline prints a value with its keys and scalars as they were read.
func outline(n *Node) string {
	if n.IsScalar() {
		return fmt.Sprintf("%q", n.Value)
	}
	parts := make([]string, len(n.Content))
	for i := range n.Content {
		parts[i] = outline(&n.Content[i])
	}
	return fmt.Sprint(parts)
}

func outlines(docs []*Doc) (all []string) {
	for _, d := range docs {
		all = append(all, outline(d.Root()))
	}
	return all
}

func mustParse(t *testing.T, text string) []*Doc {
	t.Helper()
	docs, problems := Parse("in.yaml", []byte(text))
	if len(problems) > 0 {
		t.Fatalf("%s: %s", problems[0].Source, problems[0].Message)
	}
	return docs
}

func TestSpellingsOfOneInput(t *testing.T) {
	const (
		one   = head + "data:\n  k: |\n    é😀/\n"
		clean = one + "---\n" + one
		json  = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"k": "\u00e9\ud83d\ude00\/\n"}}`
	)
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := outlines(mustParse(t, clean))
	for name, text := range map[string]string{
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":           utf16(unicode.LittleEndian),
		"UTF-16BE":           utf16(unicode.BigEndian),
		"joined with marks":  "\ufeff" + one + "\ufeff---\n\ufeff" + one,
		"no last newline":    strings.TrimSuffix(clean, "\n"),
		"empty documents":    "---\n# nothing\n--- # here\n" + one + "---\nnull\n---# or here\n" + one + "---",
		"directive and ends": "%YAML 1.2\n---\n" + one + "...\n" + one + "...\n",
		"JSON values":        json + json,
		"JSON with tabs":     strings.ReplaceAll(json+"\n"+json, ", ", ",\n\t"),
		"JSON last commas":   strings.ReplaceAll(json+json, "}", ",}"),
		"JSON among YAML":    one + "---\n# JSON\n" + json,
		"nested lists":       `{"kind": "List", "items": [` + json + `, {"kind": "List", "items": [` + json + `]}, {"kind": "List"}]}`,
		"alias":              "kind: List\nitems:\n- &a\n  " + strings.ReplaceAll(one, "\n", "\n  ") + "\n- *a\n",
	} {
		t.Run(name, func(t *testing.T) {
			docs := mustParse(t, text)
			if diff := cmp.Diff(want, outlines(docs)); diff != "" {
				t.Fatal(diff)
			}
			if diff := cmp.Diff(want, outlines(mustParse(t, docs[0].File().Text))); diff != "" {
				t.Errorf("parsed again: %s", diff)
			}
		})
	}
}

func TestMergeKeys(t *testing.T) {
	for text, want := range map[string]string{
		`{a: own, <<: {a: x, b: x}}`:   `["a" "own" "b" "x"]`,
		`{<<: [{a: x}, {a: y, b: y}]}`: `["a" "x" "b" "y"]`,
		`{"<<": text, <<: {a: x}}`:     `["<<" "text" "a" "x"]`,
		`{<<: {<<: {a: x}}, b: <<}`:    `["b" "<<" "a" "x"]`,
	} {
		if got := outline(mustParse(t, head+"data: "+text)[0].Root().Get("data")); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestListKinds(t *testing.T) {
	docs := mustParse(t, "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: a}\n"+
		"---\napiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: b}\nitems: [x]\n")
	var got []string
	for _, d := range docs {
		got = append(got, fmt.Sprint(d.Ref().APIVersion, " ", d.Ref(), " ", d.Source()))
	}
	if diff := cmp.Diff([]string{"apps/v1 Deployment a in.yaml:4", "example.com/v1 AllowList b in.yaml:6"}, got); diff != "" {
		t.Error(diff)
	}
}

func aliasBomb(levels int) string {
	text := head + "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	return text
}

func TestRefusals(t *testing.T) {
	for name, test := range map[string]struct{ text, at, says string }{
		"indentation":        {head + "data:\n  a:\n    b: 1\n    c: 2\n   d: 3\n  e: 4\n", "8", "indentation"},
		"tab":                {head + "data:\n\ta: b\n", "5", "tabs"},
		"no-break space":     {head + "data:\n  a:\u00a0b\n  c: d\n", "5", "no-break"},
		"open bracket":       {head + "---\n" + head + "data: {a: b\n", "8", "Close the bracket"},
		"open quote":         {"a: \"b\nc: d\ne: f\n", "1", "Close the bracket or quote"},
		"colon in a value":   {head + "data:\n  a: b: c\n", "5", "in quotes"},
		"unknown alias":      {head + "data:\n  a: b\n  c: *.example\n", "6", "in quotes"},
		"fence":              {"```yaml\n" + head + "```\n", "1", "Markdown"},
		"template":           {head + "data:\n  a: {{ .Values.a }}\n", "5:7", "render it first"},
		"JSON comma":         {"{\n\"a\": \"b\"\n\"c\": 1}", "3:1", "not valid JSON"},
		"JSON comment":       {`{"a": "b", /* c */ "d": 1}`, "1:12", "comment"},
		"comment above JSON": {"// c\n{\n  \"a\": 1\n}", "1", "Remove the comment"},
		"JSON cut short":     {"{\"a\": [\n1", "2:2", "ends too early"},
		"repeated key":       {head + "data:\n  a: 1\n  'a': 2\n", "6:3", "data.a is set twice, here and at in.yaml:5"},
		"repeated in JSON":   {`{"apiVersion":"v1","kind":"A","metadata":{"name":"a","name":"b"}}`, "1:54", "metadata.name is set twice"},
		"repeated in item":   {head + "l:\n- {name: x, a: 1, a: 2}\n", "5:19", "l[name=x].a is set twice"},
		"repeated merge":     {head + "data: {<<: {}, <<: {}}\n", "4:16", "<<: [*a, *b]"},
		"no separator":       {head + head, "4:1", "---"},
		"merge of text":      {head + "data: {<<: a}\n", "4:8", "not a map"},
		"unknown tag":        {head + "data: {a: !vault b}\n", "4:11", "data.a has a YAML tag"},
		"unfit tag":          {head + "data: {a: !!int b}\n", "4:11", "data.a has a YAML tag"},
		"binary not text":    {head + "data: {a: !!binary /w==}\n", "4:11", "data.a has a YAML tag"},
		"alias in itself":    {head + "data: &a {b: *a}\n", "4:14", "inside the value"},
		"alias bomb":         {aliasBomb(30), "1", "aliases expand"},
		"many small bombs":   {strings.Repeat(aliasBomb(5)+"---\n", 3), "11", "aliases expand"},
		"deep":               {head + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "4:204", "200 levels"},
		"Latin-1":            {head + "data: {a: caf\xe9}\n", "4", "UTF-8"},
		"UTF-16 unmarked":    {"a\x00:\x00", "1", "byte order mark"},
		"text":               {"hello\n", "1:1", "not a Kubernetes object"},
		"bare list":          {"- a\n", "1:1", "kind: List"},
		"other YAML":         {"replicas: 3\n", "1:1", "no apiVersion, kind or metadata"},
		"no apiVersion":      {"kind: A\nmetadata: {name: a}\n", "1:1", "apiVersion is missing"},
		"wrong case":         {"apiVersion: v1\nKind: A\nmetadata: {name: a}\n", "2:1", `Write kind in place of "Kind"`},
		"bad apiVersion":     {"apiVersion: a/../v1\nkind: A\nmetadata: {name: a}\n", "1:13", "apps/v1"},
		"no name":            {"apiVersion: v1\nkind: A\nmetadata:\n", "3:1", "metadata.name is missing"},
		"generateName":       {"apiVersion: v1\nkind: A\nmetadata: {generateName: a-}\n", "3:12", "Set metadata.name"},
		"slash in name":      {"apiVersion: v1\nkind: A\nmetadata: {name: a/b}\n", "3:18", "metadata.name may not"},
		"dots for namespace": {"apiVersion: v1\nkind: A\nmetadata: {name: a, namespace: ..}\n", "3:32", "metadata.namespace may not"},
		"misspelt items":     {"kind: List\nItems: []\n", "2:1", "Items is not a field"},
		"kustomization":      {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "1:1", "-k"},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := Parse("in.yaml", []byte(test.text))
			if len(problems) != 1 {
				t.Fatalf("got %+v, want one problem", problems)
			}
			p := problems[0]
			if p.Source.String() != "in.yaml:"+test.at || !strings.Contains(p.Message+p.Hint, test.says) {
				t.Errorf("got %s: %s %s\nwant in.yaml:%s and %q", p.Source, p.Message, p.Hint, test.at, test.says)
			}
		})
	}
}

func TestSizeLimit(t *testing.T) {
	if _, problems := Parse("in.yaml", make([]byte, MaxSize+1)); len(problems) != 1 || !strings.Contains(problems[0].Message, "64 MiB") {
		t.Errorf("got %+v", problems)
	}
}

func TestBrokenDocumentHidesNoOther(t *testing.T) {
	docs, problems := Parse("in.yaml", []byte("a: [\n---\n# Source: chart/templates/b.yaml\n"+head+"b: 'x\n---\n"+head))
	if len(docs) != 1 || docs[0].Source().Line != 9 || docs[0].Source().Template != "" || len(problems) != 2 {
		t.Fatalf("got %d documents and %+v", len(docs), problems)
	}
	if at := problems[1].Source; at.Line != 7 || at.Template != "chart/templates/b.yaml" || at.Text != "b: 'x" {
		t.Errorf("got %#v", at)
	}
}

func TestSyntaxErrorsHoldNoSecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for _, text := range []string{
		secret + "data: {a: hunter2",
		secret + "data: {a: *hunter2}",
		secret + "data: {a: !hunter2 }",
		secret + "data: {a: hunter2, a: hunter2}",
		secret + "data: {a: {{hunter2}}}",
		secret + "---\ndata: {a: hunter2}",
		secret + "---\nhunter2",
		"data: {a: hunter2\n" + secret,
		"{data: {a: hunter2}, apiVersion: v1, kind: secret}",
		`{"kind": "Secret", "data": {"a": "hunter2" "b"}}`,
		`{"kind": "A"} {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": "hunter2"}}`,
		`{"apiVersion": "v1", "kind": "SecretList", "items": [{"data": {"a": "hunter2"}}]}`,
	} {
		_, problems := Parse("in.yaml", []byte(text))
		if len(problems) == 0 {
			t.Errorf("%q is taken", text)
		}
		for _, p := range problems {
			if all := p.Message + p.Hint + p.Path + p.Source.Text; strings.Contains(all, "hunter2") {
				t.Errorf("%q shows %q", text, all)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(head + "data: &a {<<: {b: !!str c}}\nd: [*a]\n---\nkind: List\nitems: []\n")
	f.Add(`{"apiVersion": "v1", "kind": "A", "metadata": {"name": "\u0061"}, "b": [1.5e3, true, null,]} 1"a"`)
	f.Fuzz(func(t *testing.T, text string) {
		docs, problems := Parse("in.yaml", []byte(text))
		for _, p := range problems {
			if p.Message == "" || p.Source == nil {
				t.Fatalf("incomplete problem %+v", p)
			}
		}
		if len(docs) > 0 {
			again, same := Parse("in.yaml", []byte(docs[0].File().Text))
			if diff := cmp.Diff(outlines(docs), outlines(again)) + cmp.Diff(problems, same); diff != "" {
				t.Fatalf("parsed again: %s", diff)
			}
		}
	})
}
