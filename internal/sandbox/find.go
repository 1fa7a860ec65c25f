// Package sandbox finds, starts and talks to belay-sandbox, the control plane that is a program of its own
// so that belay need not link Kubernetes.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const program = "belay-sandbox"

// ErrNotInstalled means that there is no belay-sandbox to run.
var ErrNotInstalled = errors.New(program + " is not installed")

// Find returns the path of belay-sandbox: $BELAY_SANDBOX, or else the one beside this program, or else the one on PATH.
func Find() (string, error) {
	if named := os.Getenv("BELAY_SANDBOX"); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%w where BELAY_SANDBOX points (%w): correct or unset that variable", ErrNotInstalled, err)
		}
		return path, nil
	}
	for _, candidate := range append(besideSelf(), program) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: put it beside belay or on PATH; in a clone of belay, `go -C sandbox install ./cmd/%s` builds it",
		ErrNotInstalled, program)
}

func besideSelf() []string {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	paths := []string{filepath.Join(filepath.Dir(self), program)}
	if target, err := filepath.EvalSymlinks(self); err == nil {
		paths = append(paths, filepath.Join(filepath.Dir(target), program))
	}
	return paths
}
