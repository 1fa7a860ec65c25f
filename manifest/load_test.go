package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func write(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// loads checks an input's objects and then its problems, each with its place.
func loads(t *testing.T, in Input, want ...string) *Set {
	t.Helper()
	set, err := Load(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range set.Documents {
		got = append(got, d.Ref().Name+" "+filepath.ToSlash(d.Source().String()))
	}
	for _, p := range set.Problems {
		got = append(got, string(p.Code)+" "+filepath.ToSlash(p.Source.String()))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	return set
}

func fails(t *testing.T, in Input, want string) string {
	t.Helper()
	_, err := Load(t.Context(), in)
	if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), want) {
		t.Fatalf("%+v: got %v, want an error with %q", in, err, want)
	}
	return err.Error()
}

func TestFilesAndFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		"app/b.yml": configMap("b"), "app/a.yaml": configMap("a"), "app/notes.txt": configMap("n"),
		"app/kustomization.yaml": "resources: []", "app/more/c.json": configMap("c"), "broken.yaml": "a: [",
	})
	loads(t, Input{Files: []string{"app"}}, "a app/a.yaml:1", "b app/b.yml:1", "skipped app/kustomization.yaml")
	loads(t, Input{Files: []string{"app/more/../b.yml", "app"}, Recursive: true},
		"b app/more/../b.yml:1", "a app/a.yaml:1", "c app/more/c.json:1", "skipped app/kustomization.yaml")
	loads(t, Input{Files: []string{"-", "app/notes.txt", "-"}, Stdin: strings.NewReader(configMap("s"))}, "s <stdin>:1", "n app/notes.txt:1")
	loads(t, Input{Files: []string{"broken.yaml"}}, "invalid broken.yaml:1")
	if message := fails(t, Input{Files: []string{"gone.yaml", "lost"}}, "cannot read gone.yaml"); !strings.Contains(message, "lost") {
		t.Errorf("%q names one file alone", message)
	}
}

func TestEmptyInput(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{"empty.yaml": "# nothing\n---\n", "deep/er/a.yaml": configMap("a"), "k/kustomization.yaml": ""})
	fails(t, Input{}, "no input")
	fails(t, Input{Files: []string{"empty.yaml"}}, "no objects in empty.yaml")
	fails(t, Input{Files: []string{"-"}, Stdin: strings.NewReader("")}, "no objects in standard input")
	fails(t, Input{Files: []string{"deep"}}, "-R")
	fails(t, Input{Files: []string{"k"}}, "-k k")
	loads(t, Input{Files: []string{"deep/er", "-"}, Stdin: strings.NewReader("")}, "a deep/er/a.yaml:1", "skipped <stdin>")
}

func TestCancelWhileReadingStdin(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	defer w.Close()
	go func() {
		fmt.Fprint(w, "# returns once Load is reading")
		cancel()
	}()
	if _, err := Load(ctx, Input{Files: []string{"-"}, Stdin: r}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/a.yaml?token=hunter2":
			fmt.Fprint(w, configMap("a"))
		case "/page":
			fmt.Fprint(w, "<!DOCTYPE html><p>hello")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	withUser := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	loads(t, Input{Files: []string{withUser + "/a.yaml?token=hunter2"}}, "a "+server.URL+"/a.yaml:1")
	fails(t, Input{Files: []string{withUser + "/b.yaml?token=hunter2"}}, server.URL+"/b.yaml: the server answered 404")
	fails(t, Input{Files: []string{server.URL + "/page"}}, "web page")
}
