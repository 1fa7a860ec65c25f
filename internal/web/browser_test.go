package web

import (
	"cmp"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/testenv"
)

// TestBrowser runs test/page.test.js in Chromium, against each of the two editors.
// BELAY_SCREENSHOTS names a folder for a picture of each state of the page.
func TestBrowser(t *testing.T) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	need(t, err == nil, "Chromium: put chromium on PATH, or set CHROMIUM")
	_, err = exec.LookPath("node")
	need(t, err == nil, "Node.js")
	_, err = os.Stat("node_modules/playwright-core")
	need(t, err == nil, "playwright-core: run npm ci in internal/web")
	// Go's test cache notices only the files that the test itself reads.
	scripts, _ := filepath.Glob("test/*.js")
	for _, script := range scripts {
		if _, err := os.ReadFile(script); err != nil {
			t.Fatal(err)
		}
	}

	for _, editor := range []string{"codemirror", "textarea"} {
		t.Run(editor, func(t *testing.T) {
			s := serve(t, func(s *Server) {
				if editor == "textarea" {
					s.bundle = fstest.MapFS{}
				}
			})
			need(t, editor == "textarea" || s.hasEditor(), "the bundle: run npm run build in internal/web")
			node := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "test/page.test.js")
			node.Env = append(os.Environ(), "CHROMIUM="+chromium, "UI_EDITOR="+editor, "UI_ADDRESS="+s.URL(),
				"UI_NAMESPACE="+s.options.Namespace, "UI_CLUSTER="+proxy(t))
			output, err := node.CombinedOutput()
			t.Logf("%s", output)
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func need(t *testing.T, present bool, what string) {
	t.Helper()
	switch {
	case present:
	case os.Getenv("BELAY_REQUIRE_BROWSER") == "1":
		t.Fatal("the browser test needs " + what)
	default:
		t.Skip("the browser test is skipped; it needs " + what)
	}
}

// proxy returns an address at which the script reaches the cluster without belay, as another writer would.
func proxy(t *testing.T) string {
	t.Helper()
	config := testenv.Config(t)
	target, err := url.Parse(config.Host)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	if forward.Transport, err = rest.TransportFor(config); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(forward)
	t.Cleanup(server.Close)
	return server.URL
}
