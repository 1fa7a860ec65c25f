package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// packageDir is the test package's folder, read before any test can leave it.
var packageDir, _ = os.Getwd()

// Binary returns the path of belay-sandbox: $BELAY_SANDBOX, or else bin/belay-sandbox, brought up to date.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("BELAY_SANDBOX"); path != "" {
		return path
	}
	path, err := build()
	must(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	module, err := goCommand(packageDir, "env", "GOMOD")
	if err != nil {
		return "", err
	}
	root := filepath.Dir(module)
	path := filepath.Join(root, "bin", "belay-sandbox")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Test packages run at once. The first builds, and go build leaves the file alone for the rest.
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	_, err = goCommand(filepath.Join(root, "sandbox"), "build", "-trimpath", "-ldflags", "-s -w", "-o", path, "./cmd/belay-sandbox")
	return path, err
})

func goCommand(dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(bytes.TrimSpace(output)), nil
}
