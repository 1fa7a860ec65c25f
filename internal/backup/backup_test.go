package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/removal"
)

func write(t *testing.T, dir string) string {
	t.Helper()
	path, err := Write(dir, []removal.Target{{Object: object.Object{"apiVersion": "v1", "kind": "Secret", "metadata": object.Object{"name": "key"}}}})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestABackupIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	file := write(t, "")
	for path, want := range map[string]os.FileMode{file: 0o600, filepath.Join(os.Getenv("XDG_STATE_HOME"), "belay", "backups"): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
}

func TestRotationSparesTheNewBackupAndOtherFiles(t *testing.T) {
	dir := t.TempDir()
	// These are dated in the future, as a wrong clock would leave them.
	name := func(i int) string { return filepath.Join(dir, fmt.Sprintf("belay-backup-2999%03d.json", i)) }
	files := []string{filepath.Join(dir, "a-manifest.json")}
	for i := range Kept + 1 {
		files = append(files, name(i))
	}
	for _, file := range files {
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range append(files, write(t, dir)) {
		if _, err := os.Stat(file); (err != nil) != (file == name(0) || file == name(1)) {
			t.Errorf("%s: %v", file, err)
		}
	}
}
