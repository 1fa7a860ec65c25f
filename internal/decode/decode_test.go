package decode

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

type fields = map[string]*schema.Schema

func structure(f fields) *schema.Schema { return &schema.Schema{Type: schema.Object, Fields: f} }

var widget = structure(fields{
	"apiVersion": text, "kind": text, "metadata": anyMeta, "status": structure(fields{"ready": {Type: schema.Boolean}}),
	"text": text, "strings": stringMap, "bytes": {Type: schema.String, Format: "byte"},
	"bool": {Type: schema.Boolean}, "int": {Type: schema.Integer}, "int32": {Type: schema.Integer, Format: "int32"},
	"number": {Type: schema.Number}, "either": {Type: schema.IntOrString}, "quantity": {Type: schema.Quantity},
	"nullable": {Type: schema.String, Nullable: true}, "free": {Type: schema.Object, Open: true},
	"args": {Type: schema.Array, Items: text}, "set": {Type: schema.Array, Items: text, Set: true},
	"template": structure(fields{"colour": text, "metadata": structure(fields{"name": text})}),
	"ports": {Type: schema.Array, Keys: []string{"port", "protocol"}, Items: structure(fields{
		"port": {Type: schema.Integer}, "protocol": {Type: schema.String, Default: "TCP"}, "name": text,
	})},
	"env": {Type: schema.Array, Keys: []string{"name"}, Items: structure(fields{"name": text, "value": text})},
})

const head = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n"

func read(t testing.TB, input string, s *schema.Schema, o Options) Result {
	t.Helper()
	docs, problems := source.Parse("in.yaml", []byte(input))
	if len(docs) != 1 || len(problems) > 0 {
		t.Fatalf("%q gives %d documents and %+v", input, len(docs), problems)
	}
	return Object(docs[0], s, o)
}

// expect compares with JSON as Kubernetes decodes it, so that an int64 differs from a float64.
func expect(t *testing.T, got map[string]any, wantJSON string) {
	t.Helper()
	var want map[string]any
	if err := kjson.Unmarshal([]byte(wantJSON), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestValues(t *testing.T) {
	for _, test := range []struct{ input, want, warning string }{
		{`strings: {y: a, on: b, 010: c, 1.10: d, null: e}`, `"strings": {"y": "a", "on": "b", "010": "c", "1.10": "d", "null": "e"}`, ""},
		{`args: [no, on, 2024-01-01, 1:30, 1.2.3, 123e4567, =, "true", !!str 1, !!binary aGk=]`,
			`"args": ["no", "on", "2024-01-01", "1:30", "1.2.3", "123e4567", "=", "true", "1", "hi"]`, ""},
		{`bool: yes`, `"bool": true`, ""},
		{`bool: Off`, `"bool": false`, ""},
		{`int: 0644`, `"int": 420`, ""},
		{`int: 0o644`, `"int": 420`, ""},
		{`int: 0x10`, `"int": 16`, ""},
		{`int: 1_000`, `"int": 1000`, ""},
		{`int: 1e3`, `"int": 1000`, ""},
		{`int: !!int "7"`, `"int": 7`, ""},
		{`int: 9007199254740993.0`, `"int": 9007199254740993`, ""},
		{`int: -9223372036854775808`, `"int": -9223372036854775808`, ""},
		{`number: 2.0`, `"number": 2`, ""},
		{`number: 1.10`, `"number": 1.1`, ""},
		{`number: 18446744073709551615`, `"number": 18446744073709551615.0`, "is rounded"},
		{`either: 80`, `"either": 80`, ""},
		{`either: no`, `"either": "no"`, ""},
		{`either: 0.5`, `"either": "0.5"`, ""},
		{`quantity: 2`, `"quantity": "2"`, ""},
		{`quantity: 123456789012.123456789`, `"quantity": "123456789012.123456789"`, ""},
		{`quantity: 1.5Gi`, `"quantity": "1.5Gi"`, ""},
		{"bytes: |\n  aGVs\n  bG8=\n", `"bytes": "aGVsbG8="`, ""},
		{`free: {a: [true, null, 9007199254740993, 0.5, 1e-07, "off", 2024-01-01], b: null}`,
			`"free": {"a": [true, null, 9007199254740993, 0.5, 1e-7, "off", "2024-01-01"], "b": null}`, ""},
		{`free: {a: off}`, `"free": {"a": false}`, "free.a has no schema, so off is read as the boolean false."},
		{`free: {a: 1.10}`, `"free": {"a": 1.1}`, "1.10 is read as the number 1.1."},
		{`free: {a: 010}`, `"free": {"a": 8}`, "010 is read as the number 8."},
		{`text: null`, ``, ""},
		{`nullable: ~`, `"nullable": null`, ""},
		{`strings: {a: }`, `"strings": {"a": ""}`, "strings.a has no value"},
		{`args: [a, null, b]`, `"args": ["a", "b"]`, "args[1] has no value"},
		{`template: {metadata: {creationTimestamp: null}}`, `"template": {"metadata": {}}`, ""},
		{`ports: [{port: 53}, {port: 53, protocol: UDP}]`, `"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]`, ""},
		{`ports: [{port: 53}, {port: 53, protocol: TCP}]`, `"ports": [{"port": 53}, {"port": 53, "protocol": "TCP"}]`, "ports[port=53,protocol=TCP] stands twice"},
		{"env:\n- name: A\n- name: A", `"env": [{"name": "A"}, {"name": "A"}]`, "env[name=A] stands twice, here and at in.yaml:5."},
		{`set: [a, a]`, `"set": ["a", "a"]`, "set[=a] stands twice"},
	} {
		t.Run(test.input, func(t *testing.T) {
			r := read(t, head+test.input, widget, Options{})
			delete(r.Object, "apiVersion")
			delete(r.Object, "kind")
			delete(r.Object, "metadata")
			expect(t, r.Object, "{"+test.want+"}")
			if len(r.Problems) != min(len(test.warning), 1) {
				t.Fatalf("got %+v", r.Problems)
			}
			for _, p := range r.Problems {
				if p.Severity != plan.Warning || !strings.Contains(p.Message, test.warning) {
					t.Errorf("got %+v, want a warning with %q", p, test.warning)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for input, want := range map[string]string{
		`text: true`:                        `4:7: text must be a string, but is the boolean true. Put it in quotes: "true".`,
		`text: 1.10`:                        `4:7: text must be a string, but is the number 1.10. Put it in quotes: "1.10".`,
		`text: .inf`:                        `text must be a string`,
		`text: {a: b}`:                      `text must be a string, but is a map.`,
		`either: false`:                     `must be an integer or a string`,
		`bool: "true"`:                      `Remove the quotes.`,
		`bool: 1`:                           `must be true or false`,
		`int: "3"`:                          `Remove the quotes.`,
		`int: 1.5`:                          `must be an integer`,
		`int: 1:30`:                         `must be an integer`,
		`int: 9223372036854775808`:          `does not fit a 64-bit integer`,
		`int32: 2147483648`:                 `does not fit a 32-bit integer`,
		`number: .nan`:                      `not a finite number`,
		`free: {a: -.inf}`:                  `not a finite number`,
		`free: {a: 9223372036854775809}`:    `would be rounded`,
		`quantity: 512mb`:                   `must be a quantity`,
		`bytes: a!`:                         `not valid base64`,
		`args: a`:                           `must be a list`,
		`strings: [a]`:                      `must be a map`,
		`ports: [{port: "1"}, {port: "2"}]`: `ports[1].port must be an integer`,
		`Text: a`:                           `4:1: Text is not a field of Widget. Did you mean text?`,
		`template: {color: a}`:              `Did you mean colour?`,
		`colour: a`:                         `It belongs under template`,
		`env: [{name: A, args: []}]`:        `env[name=A].args is not a field of Widget. It belongs beside env`,
		`template: {zzzzzz: null}`:          `The fields here are colour, metadata.`,
		`ports: [~, {name: 1, port: 0x50}]`: `4:19: ports[port=80,protocol=TCP].name must be a string`,
	} {
		r := read(t, head+input, widget, Options{})
		if len(r.Problems) == 0 {
			t.Errorf("%s is taken", input)
			continue
		}
		p := r.Problems[len(r.Problems)-1]
		if got := fmt.Sprintf("%s: %s %s", p.Source, p.Message, p.Hint); p.Severity != plan.Error || p.Source.Text != input || !strings.Contains(got, want) {
			t.Errorf("%s: got %s %s, want %s", input, p.Severity, got, want)
		}
	}
}

func TestMetadataIsTypedWithoutASchema(t *testing.T) {
	r := read(t, "apiVersion: a/v1\nkind: A\nmetadata: {name: no, labels: {a: on, b: 1}}\n", nil, Options{})
	expect(t, r.Object, `{"apiVersion": "a/v1", "kind": "A", "metadata": {"name": "no", "labels": {"a": "on", "b": "1"}}}`)
	if len(r.Problems) != 1 || r.Problems[0].Path != "metadata.labels.b" {
		t.Errorf("got %+v", r.Problems)
	}
}

func TestNamespace(t *testing.T) {
	for _, test := range []struct {
		written    string
		namespaced bool
		want       any
	}{{"own", true, "own"}, {`""`, true, "given"}, {"null", true, "given"}, {"own", false, nil}} {
		r := read(t, "{apiVersion: v1, kind: A, metadata: {name: a, namespace: "+test.written+"}}", widget, Options{Namespace: "given", Namespaced: test.namespaced})
		if got := r.Object["metadata"].(map[string]any)["namespace"]; got != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
}

func TestExport(t *testing.T) {
	const export = `{"apiVersion": "v1", "kind": "A", "status": {"ready": true}, "metadata": {
		"name": "a", "uid": "u", "resourceVersion": "7", "generation": 2, "creationTimestamp": "2024-01-01T00:00:00Z",
		"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}, "managedFields": [{"manager": "m", "fieldsV1": {"f:a": {}}}]}}`
	r := read(t, export, widget, Options{StatusSubresource: true})
	expect(t, r.Object, `{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}}`)
	expect(t, r.Export.Whole, export)
	if e := r.Export; e.UID != "u" || e.ResourceVersion != "7" || e.Generation != 2 || len(r.Problems) > 0 {
		t.Errorf("got %+v", r)
	}
	if r := read(t, head+"status: {unknown: 1}", widget, Options{StatusSubresource: true}); len(r.Problems) > 0 || r.Export.Whole != nil {
		t.Errorf("got %+v", r)
	}
	if r := read(t, head+"status: {ready: true}", widget, Options{}); r.Object["status"] == nil {
		t.Error("a status that is no subresource is left out")
	}
}

const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"

func TestStringData(t *testing.T) {
	r := read(t, secret+"data: {a: YQ==, b: YQ==}\nstringData: {b: b, c: no}", nil, Options{})
	expect(t, r.Object, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": "YQ==", "b": "Yg==", "c": "bm8="}}`)
}

func TestProblemsHoldNoSecret(t *testing.T) {
	for _, input := range []string{"data: {a: x31337}", "data: {a: 31337}", "stringData: {a: 31337}", "stringData: a:31337", "stringData: {a:31337}", "other: 31337.0"} {
		r := read(t, secret+input, nil, Options{})
		if all, err := json.Marshal(r.Problems); err != nil || len(r.Problems) != 1 || strings.Contains(string(all), "31337") {
			t.Errorf("%s gives %s, %v", input, all, err)
		}
	}
}

// What kubectl prints of a value must read back as that value, with no warning.
func FuzzPrintedValuesReadBack(f *testing.F) {
	for _, s := range []string{"", "no", "1.10", "0644", "1_0", "1e3", "123e4567", "0x1p-2", "~", "2024-01-01", "1:30", "a\n---\nb", " a\n", "<<", "=", ".5", "._5"} {
		f.Add(s, int64(1<<53+1), 1e-7)
	}
	f.Fuzz(func(t *testing.T, s string, i int64, x float64) {
		data, err := json.Marshal(map[string]any{"text": s, "free": map[string]any{"k" + s: []any{s, i, x}}})
		if err != nil {
			return
		}
		printed, err := yaml.JSONToYAML(data)
		if err != nil {
			return
		}
		if data, err = yaml.YAMLToJSON(printed); err != nil {
			return
		}
		r := read(t, head+string(printed), widget, Options{})
		expect(t, map[string]any{"text": r.Object["text"], "free": r.Object["free"]}, string(data))
		if len(r.Problems) > 0 {
			t.Errorf("%s gives %+v", printed, r.Problems)
		}
	})
}

func BenchmarkParseAndDecode(b *testing.B) {
	const document = `---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: web-%d
  labels:
    app.kubernetes.io/name: web
    app.kubernetes.io/version: v1.2.3
int: 3
text: registry.example.com/shop/web:1.2.3
quantity: 128Mi
args: ["--listen", ":8080"]
ports:
- name: http
  port: 8080
- name: metrics
  port: 9090
env:
- name: MODE
  value: fast
- name: LOG_LEVEL
  value: info
`
	for _, count := range []int{1000, 10000} {
		var input []byte
		for i := range count {
			input = fmt.Appendf(input, document, i)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			b.ReportAllocs()
			for b.Loop() {
				docs, _ := source.Parse("in.yaml", input)
				for _, d := range docs {
					if r := Object(d, widget, Options{}); len(r.Problems) > 0 {
						b.Fatal(r.Problems)
					}
				}
			}
		})
	}
}
