package render

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type view func(io.Writer, *plan.Plan, Options) error

func draw(t interface{ Fatal(...any) }, v view, p *plan.Plan, o Options) string {
	var b strings.Builder
	if err := v(&b, p, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func asJSON(w io.Writer, p *plan.Plan, _ Options) error { return JSON(w, p) }

func load[T any](t *testing.T, name string) *T {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if text, err = yaml.YAMLToJSON(text); err != nil {
		t.Fatal(err)
	}
	v := new(T)
	if err := json.Unmarshal(text, v); err != nil {
		t.Fatal(err)
	}
	return v
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it (-want +got):\n%s", path, diff)
	}
}

func TestGolden(t *testing.T) {
	for _, c := range []struct {
		plan, name string
		view       view
		options    Options
	}{
		{"upgrade", "text", Text, Options{}},
		{"upgrade", "full", Text, Options{Full: true}},
		{"upgrade", "narrow-hidden", Text, Options{HideServer: true, Width: 80}},
		{"upgrade", "markdown", Markdown, Options{}},
		{"upgrade", "unified", Unified, Options{}},
		{"blocked", "text", Text, Options{}},
		{"blocked", "markdown", Markdown, Options{}},
		{"blocked", "problems", Problems, Options{}},
		{"delete", "text", Text, Options{}},
		{"delete", "full", Text, Options{Full: true}},
		{"delete", "unified", Unified, Options{}},
	} {
		t.Run(c.plan+"/"+c.name, func(t *testing.T) {
			p := load[plan.Plan](t, c.plan)
			golden(t, c.plan+"."+c.name, draw(t, c.view, p, c.options))
			if diff := cmp.Diff(load[plan.Plan](t, c.plan), p); diff != "" {
				t.Errorf("drawing altered the plan:\n%s", diff)
			}
		})
	}
}

func TestReport(t *testing.T) {
	write := func(r *plan.Report) string {
		var b strings.Builder
		if err := Report(&b, r, Options{}); err != nil {
			t.Fatal(err)
		}
		return b.String()
	}
	r := load[plan.Report](t, "report")
	golden(t, "report.text", write(r))
	if got, want := write(&plan.Report{Results: r.Results[:2]}), "Done: 1 created, 1 unchanged.\n"; got != want {
		t.Errorf("a run that went well reads %q, want %q", got, want)
	}
}

func TestNothingToSay(t *testing.T) {
	p := &plan.Plan{Objects: []plan.Object{{Action: plan.None, CheckedBy: plan.ByComparison}}}
	if got, want := draw(t, Text, p, Options{}), "No changes: 1 unchanged.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := draw(t, Problems, p, Options{}) + draw(t, Unified, p, Options{}); got != "" {
		t.Errorf("got %q, want nothing", got)
	}
}

func TestSchemaCheckIsSaidOnce(t *testing.T) {
	p := &plan.Plan{}
	for _, name := range []string{"a", "b", "c"} {
		p.Objects = append(p.Objects, plan.Object{
			Ref: plan.Ref{Kind: "Service", Name: name}, Action: plan.Create, CheckedBy: plan.BySchema,
			Problems: []plan.Problem{{Severity: plan.Warning, Code: plan.CodeUnchecked, Message: "Checked by schema alone."}},
		})
	}
	if got := draw(t, Text, p, Options{}); strings.Count(got, "by schema") != 1 || !strings.Contains(got, "on all 3 objects") {
		t.Errorf("want one warning for all:\n%s", got)
	}
}

func TestSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join("..", "..", "docs", "plan.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(v)
	}
	for _, name := range []string{"upgrade", "blocked", "delete"} {
		if err := validate(draw(t, asJSON, load[plan.Plan](t, name), Options{})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	text := draw(t, asJSON, load[plan.Plan](t, "blocked"), Options{})
	for _, c := range []struct {
		old, next string
		valid     bool
	}{
		{`"action"`, `"added": 1, "action"`, true},
		{`"code": "conflict"`, `"code": "added"`, true},
		{`"action": "update"`, `"action": "patch"`, false},
		{`"cause"`, `"reason"`, false},
		{`"formatVersion": 1`, `"formatVersion": 2`, false},
	} {
		if err := validate(strings.Replace(text, c.old, c.next, 1)); (err == nil) != c.valid {
			t.Errorf("with %s: got %v, want valid = %t", c.next, err, c.valid)
		}
	}
}
