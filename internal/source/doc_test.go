package source

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

func TestLocate(t *testing.T) {
	docs := mustParse(t, `apiVersion: v1
kind: Service
metadata:
  name: web
  finalizers: [a, b]
spec:
  ports:
  - port: 53
  - port: 53
    protocol: UDP
---
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {a: YQ==, b: Yg==}
stringData: {b: text}
---
{"apiVersion": "v1", "kind": "A",
	"metadata": {"é": "é", "name": "a"}}
`)
	for _, test := range []struct {
		doc, line, column int
		path, text        string
	}{
		{0, 4, 9, "metadata.name", "  name: web"},
		{0, 5, 19, "metadata.finalizers[=b]", "  finalizers: [a, b]"},
		{0, 7, 3, "spec.ports", "  ports:"},
		{0, 8, 11, "spec.ports[port=53,protocol=TCP].port", "  - port: 53"},
		{0, 10, 15, "spec.ports[port=53,protocol=UDP].protocol", "    protocol: UDP"},
		{0, 9, 5, "spec.ports[1].name", "  - port: 53"},
		{0, 7, 3, "spec.ports[2]", "  ports:"},
		{0, 1, 1, "status", "apiVersion: v1"},
		{1, 15, 11, "data.a", ""},
		{1, 16, 17, "data.b", ""},
		{2, 19, 33, "metadata.name", "\t" + `"metadata": {"é": "é", "name": "a"}}`},
	} {
		path, err := fieldpath.Parse(test.path)
		if err != nil {
			t.Fatal(err)
		}
		want := plan.Source{File: "in.yaml", Line: test.line, Column: test.column, Text: test.text}
		if diff := cmp.Diff(want, docs[test.doc].Locate(path)); diff != "" {
			t.Errorf("%s: %s", test.path, diff)
		}
	}
}

func TestLocateClipsLongLines(t *testing.T) {
	filler := strings.Repeat("é", 1000)
	d := mustParse(t, head+"data: {a: first, b: "+filler+", c: middle, d: "+filler+"}\n")[0]
	for key, want := range map[string]string{"a": "first", "c": "middle"} {
		if text := d.Locate(fieldpath.Of("data", key)).Text; !strings.Contains(text, want) || len([]rune(text)) > 170 {
			t.Errorf("%s is shown as %q", key, text)
		}
	}
}

func TestLocateHidesLinesBesideASecret(t *testing.T) {
	for _, text := range []string{
		"kind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: &x {a: hunter2}}\n" +
			"- {apiVersion: v1, kind: Secret, metadata: {name: a}, data: *x}\n",
		head + "data: {kind: Secret, data: {a: hunter2}}\n",
	} {
		if at := mustParse(t, text)[0].Locate(fieldpath.Of("data")); at.Text != "" {
			t.Errorf("shows %q", at.Text)
		}
	}
}

func TestLabels(t *testing.T) {
	d := mustParse(t, "apiVersion: v1\nkind: A\nmetadata: {name: a, labels: {on: no, empty: null}}\n")[0]
	if diff := cmp.Diff(map[string]string{"on": "no", "empty": ""}, d.Labels()); diff != "" {
		t.Error(diff)
	}
}
