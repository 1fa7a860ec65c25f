//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
)

// editScript is an editor that runs the next of its sed programs each time, and fails when they are used up.
// It prints a line once it has the file, at which point the test plays the other writer.
const editScript = `dir=$1; echo >>"$dir/count"; n=$(($(wc -l <"$dir/count")))
[ -e "$dir/$n" ] && sed -f "$dir/$n" "$2" >"$dir/out" && cat "$dir/out" >"$2" && echo opened`

// editOutput calls a function when the editor prints its line. The editor counts as open until that returns.
type editOutput struct {
	text      strings.Builder
	meanwhile func()
}

func (o *editOutput) Write(p []byte) (int, error) {
	if o.meanwhile != nil {
		o.meanwhile()
		o.meanwhile = nil
	}
	return o.text.Write(p)
}

func editSetUp(t *testing.T, resource, kind, field string) (api dynamic.ResourceInterface, flags []string) {
	t.Helper()
	namespace := testenv.Namespace(t)
	api = testenv.Dynamic(t).Resource(schema.GroupVersionResource{Version: "v1", Resource: resource}).Namespace(namespace)
	o := object.Object{"apiVersion": "v1", "kind": kind, "metadata": object.Object{"name": "one"}, field: object.Object{"mode": "slow", "run": "#!/bin/sh\n# note\n"}}
	if _, err := api.Create(t.Context(), &unstructured.Unstructured{Object: o}, metav1.CreateOptions{FieldManager: "creator"}); err != nil {
		t.Fatal(err)
	}
	return api, []string{"--kubeconfig", testenv.Kubeconfig(t), "--cache-dir", "", "-n", namespace}
}

func editWith(t *testing.T, programs []string) (temp string) {
	t.Helper()
	dir := t.TempDir()
	temp = filepath.Join(dir, "a $(name); with spaces")
	files := map[string]string{"my editor": editScript}
	for i, program := range programs {
		files[fmt.Sprint(i+1)] = program + "\n"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir(temp, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBE_EDITOR", fmt.Sprintf(`sh "%s/my editor" '%s'`, dir, dir))
	t.Setenv("TMPDIR", temp)
	return temp
}

func TestEdit(t *testing.T) {
	const mine, typo = "s/mode: slow/mode: mine/", "s/mode: slow/mode: [mine/"
	for _, c := range []struct {
		name     string
		programs []string
		rival    bool
		// kept is in the file that is left behind. If it is empty, none is, and the command succeeds.
		stored, says, kept string
	}{
		{"a change", []string{mine}, false, "mine", "saved", ""},
		{"no change", []string{""}, false, "slow", "cancelled", ""},
		{"an empty file", []string{"d"}, false, "slow", "cancelled", ""},
		{"a typo that is mended", []string{typo, `s/\[mine$/mine/`}, false, "mine", "saved", ""},
		{"a typo that is left", []string{typo, ""}, false, "slow", "configmap-one.yaml:", "mode: [mine"},
		{"an editor that fails", []string{typo}, false, "slow", "the editor failed", "mode: [mine"},
		{"a conflict that is left", []string{mine, ""}, true, "theirs", "data.mode was changed by rival", "mode: mine"},
		{"a conflict with no choice", []string{mine, "s/# note/# other/", ""}, true, "theirs", "theirs: theirs", "# other"},
		{"mine", []string{mine, "s/keep 1:/& mine/"}, true, "mine", "saved", ""},
		{"a choice that is changed", []string{mine, "s/keep 1:/& theirs/; s/^data:/dtaa:/", "s/keep 1: theirs/keep 1: mine/; s/^dtaa:/data:/"}, true, "mine", "saved", ""},
		{"theirs", []string{mine, "s/keep 1:/& theirs/"}, true, "theirs", "unchanged", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			api, flags := editSetUp(t, "configmaps", "ConfigMap", "data")
			temp := editWith(t, c.programs)
			var out editOutput
			if c.rival {
				out.meanwhile = func() { editPatch(t, api, `{"data": {"mode": "theirs"}}`) }
			}
			status := Main(append([]string{"belay", "edit", "cm", "one"}, flags...), strings.NewReader(""), &out, &out)
			if (status == 0) != (c.kept == "") || !strings.Contains(out.text.String(), c.says) {
				t.Errorf("status %d, and it says:\n%s", status, &out.text)
			}
			live, err := api.Get(t.Context(), "one", metav1.GetOptions{})
			if want := (object.Object{"mode": c.stored, "run": "#!/bin/sh\n# note\n"}); err != nil || !object.Equal(live.Object["data"], want) {
				t.Errorf("stored: %v, %v", live, err)
			}
			left, _ := os.ReadDir(temp)
			if c.kept == "" {
				if len(left) > 0 {
					t.Errorf("%v is left behind", left)
				}
				return
			}
			_, path, _ := strings.Cut(strings.TrimSpace(out.text.String()), "Your text is in ")
			text, _ := os.ReadFile(path)
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(string(text), c.kept) || strings.Contains(string(text), "#belay") {
				t.Errorf("%s: %v, %v:\n%s", path, info, err, text)
			}
		})
	}
}

func editPatch(t *testing.T, api dynamic.ResourceInterface, patch string) {
	if _, err := api.Patch(t.Context(), "one", types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "rival"}); err != nil {
		t.Error(err)
	}
}

func TestEditAndBlameShowSecretsOnRequest(t *testing.T) {
	for _, show := range []bool{false, true} {
		api, flags := editSetUp(t, "secrets", "Secret", "stringData")
		flags = append(flags, "secret/one", fmt.Sprint("--show-secrets=", show))
		editWith(t, []string{"s/mode: slow/mode: swordfish/", ""})
		edit := editOutput{meanwhile: func() { editPatch(t, api, `{"stringData": {"mode": "hunter2"}}`) }}
		Main(append([]string{"belay", "edit"}, flags...), strings.NewReader(""), &edit, &edit)
		var blame strings.Builder
		Main(append([]string{"belay", "blame"}, flags...), strings.NewReader(""), &blame, &blame)

		for out, always := range map[string]string{edit.text.String(): `data\.mode was changed`, blame.String(): `rival +\d+s │   mode: `} {
			if !regexp.MustCompile(always).MatchString(out) || regexp.MustCompile(`hunter2|swordfish|slow`).MatchString(out) != show {
				t.Errorf("with --show-secrets=%v:\n%s", show, out)
			}
		}
	}
}
