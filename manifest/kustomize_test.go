package manifest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/source"
)

func TestKustomizeKeepsSpellingsAndPlaces(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		"base/kustomization.yaml": "resources: [a.yaml]",
		"base/a.yaml":             configMap("a") + "data:\n  date: 2024-01-01\n  010: 1.10\n  mode: slow\n",
		"prod/patch.yaml":         configMap("a") + "data: {mode: fast}\n",
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\npatches: [{path: patch.yaml}]\n" +
			"configMapGenerator: [{name: made, literals: [a=1], options: {disableNameSuffixHash: true}}]",
	})
	set := loads(t, Input{Kustomize: []string{"prod", "./prod"}}, "prod-a base/a.yaml:1", "prod-made prod/kustomization.yaml")
	d := (*source.Doc)(set.Documents[0])
	for key, want := range map[string]string{"date": "2024-01-01 base/a.yaml:6:9", "010": "1.10 base/a.yaml:7:8", "mode": "fast prod/patch.yaml:5:14"} {
		if got := d.Root().Get("data").Get(key).String() + " " + filepath.ToSlash(d.Locate(fieldpath.Of("data", key)).String()); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
	data := d.Root().Get("data")
	mode := slices.IndexFunc(data.Content, func(n source.Node) bool { return n.Value == "mode" })
	if got := filepath.ToSlash(d.Place(&data.Content[mode], fieldpath.Of("data", "mode")).String()); got != "prod/patch.yaml:5:8" {
		t.Errorf("a key is placed at %s", got)
	}
}

func TestKustomizeMisreadsAreReported(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		"a.yaml":             configMap("a") + "spec:\n  date: 2024-01-01\n  serial: 9007199254740993\n  exact: 10000000000\n",
		"kustomization.yaml": `{resources: [a.yaml], patches: [{target: {name: a}, patch: '[{"op": "add", "path": "/b", "value": 1}]'}]}`,
	})
	loads(t, Input{Kustomize: []string{"."}}, "a a.yaml:1", "rewritten a.yaml:6:9", "rewritten a.yaml:7:11")
}

func TestKustomizeRepeatedKey(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		"a.yaml":             configMap("a") + "data:\n  k: a\n  k: b\n",
		"b.yaml":             configMap("b"),
		"patch.yaml":         configMap("b") + "data: {k: a, k: b}\n",
		"kustomization.yaml": "resources: [a.yaml, b.yaml]\npatches: [{path: patch.yaml}]",
	})
	loads(t, Input{Kustomize: []string{"."}}, "a a.yaml:1", "b b.yaml:1", "invalid a.yaml:7:3", "invalid patch.yaml:5:14")
}

func TestKustomizeErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		"plain/a.yaml":               configMap("a"),
		"missing/kustomization.yaml": "resources: [gone.yaml]",
		"broken/kustomization.yaml":  "resources: [a.yaml]",
		"broken/a.yaml":              configMap("a") + "---\n" + configMap("b") + "data: {a: b\n",
		"cycle/kustomization.yaml":   "resources: [a.yaml]",
		"cycle/a.yaml":               configMap("a") + "data: &a {b: *a}\n",
		"literal/kustomization.yaml": "secretGenerator: [{name: a, literals: [a=hunter2, hunter2]}]",
		"patch/kustomization.yaml":   "patches: [{patch: 'stringData: {a: hunter2'}]",
		"target/kustomization.yaml":  "patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: hunter2}}'}]",
	})
	for folder, want := range map[string]string{
		"plain": "-f", "plain/a.yaml": "takes the folder", "nowhere": "cannot read nowhere", "missing": "gone.yaml",
		"broken": "broken/a.yaml:10", "cycle": "cycle/a.yaml:5", "literal": "literal", "patch": "patch", "target": "Secret",
	} {
		if message := fails(t, Input{Kustomize: []string{folder}}, want); strings.Contains(message, "hunter2") {
			t.Errorf("%s shows a Secret: %s", folder, message)
		}
	}
}
