package render

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/plan"
)

func TestFolders(t *testing.T) {
	was, will := map[string]any{"a": "old"}, map[string]any{"a": "new"}
	role := func(name string) plan.Object {
		return plan.Object{Ref: plan.Ref{APIVersion: "v1", Kind: "Role", Name: name}, Action: plan.Create, After: will}
	}
	p := &plan.Plan{Objects: []plan.Object{
		{Ref: plan.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}, Action: plan.Update, Before: was, After: will},
		{Ref: plan.Ref{APIVersion: "v1", Kind: "Namespace", Name: "shop"}, Action: plan.Delete, Before: was},
		{Ref: plan.Ref{APIVersion: "v1", Kind: "Secret", Name: "same"}, Action: plan.None, After: will},
		{Ref: plan.Ref{APIVersion: "v1", Kind: "Secret", Name: "blocked"}, Action: plan.Update, Before: was},
		role("a:b"), role("A_B"), role("../../up"), role(strings.Repeat("x", 300)),
	}}
	dir := t.TempDir()
	if err := Folders(p, filepath.Join(dir, "live"), filepath.Join(dir, "merged")); err != nil {
		t.Fatal(err)
	}

	got := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got[filepath.Base(path)] += filepath.Base(filepath.Dir(path)) + "=" + string(text) + ";"
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v, %v", path, info, err)
		}
	}
	const created = "live=;merged=a: new\n;"
	want := map[string]string{
		"apps.v1.Deployment.shop.web":          "live=a: old\n;merged=a: new\n;",
		"v1.Namespace..shop":                   "live=a: old\n;merged=;",
		"v1.Role..a_b":                         created,
		"v1.Role..A_B~2":                       created,
		"v1.Role...._.._up":                    created,
		"v1.Role.." + strings.Repeat("x", 231): created,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestYAML(t *testing.T) {
	object := map[string]any{
		"serial": int64(9007199254740993),
		"items":  []any{map[string]any{"b": "on", "a": "1.10"}},
		"text":   "one\ntwo\n",
	}
	want := "items:\n- a: \"1.10\"\n  b: \"on\"\nserial: 9007199254740993\ntext: |\n  one\n  two\n"
	if got := YAML(object); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}

	for _, s := range []string{"<<", "y", "010", "~", "", "2024-01-01", "1:30", "a\r\nb", " a\nb", "\x7f\u0085\u2028", "\ta\n\tb"} {
		object[s] = s
	}
	object["<<"] = map[string]any{"a": "b"}
	text, err := yaml.YAMLToJSON([]byte(YAML(object)))
	if err != nil {
		t.Fatal(err)
	}
	var got map[string]any
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(object, got); diff != "" {
		t.Error(diff)
	}
}
