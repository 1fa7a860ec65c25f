package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/belay-k8s/belay/internal/cli"
)

func TestCommandLineWithoutACluster(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KUBECONFIG", filepath.Join(dir, "absent"))
	certPEM, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for name, content := range map[string][]byte{"ca.crt": certPEM, "empty.crt": nil} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct{ args, stdout, stderr string }{
		{args: "manifests --image belay:v1", stdout: "image: belay:v1"},
		{args: "manifests --url https://127.0.0.1:9443 --ca-file ca.crt", stdout: "url: https://127.0.0.1:9443"},
		{args: "manifests", stderr: "either --image"},
		{args: "manifests --image belay:v1 --url https://127.0.0.1:9443", stderr: "either --image"},
		{args: "manifests --url https://127.0.0.1:9443", stderr: "needs --ca-file"},
		{args: "manifests --image belay:v1 --ca-file absent.crt", stderr: "absent.crt"},
		{args: "manifests --image belay:v1 --ca-file empty.crt", stderr: "PEM certificates"},
		{args: "manifests --image belay:v1 -n other", stderr: "leave out --namespace"},
		{args: "", stderr: "pass --cert-dir"},
	} {
		var stdout, stderr strings.Builder
		status := cli.Main(strings.Fields("belay guard "+test.args), strings.NewReader(""), &stdout, &stderr)
		if (status == 0) != (test.stderr == "") || !strings.Contains(stdout.String(), test.stdout) || !strings.Contains(stderr.String(), test.stderr) {
			t.Errorf("belay guard %s: status %d\n%s%s", test.args, status, &stdout, &stderr)
		}
	}
}
