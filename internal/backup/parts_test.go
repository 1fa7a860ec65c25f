package backup

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/manifest"
)

func TestABackupTooLargeForOneFileCanBeRead(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	var objects []removal.Target
	for _, name := range names {
		objects = append(objects, removal.Target{Object: object.Object{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": object.Object{"name": name},
			"data": object.Object{"blob": strings.Repeat("x", source.MaxSize/4)},
		}})
	}
	dir := t.TempDir()
	path, err := Write(dir, objects)
	if err != nil {
		t.Fatal(err)
	}
	set, err := manifest.Load(t.Context(), manifest.Input{Files: []string{path}})
	if err != nil || len(set.Problems) > 0 {
		t.Fatalf("reading the backup: %v, %+v", err, set)
	}
	var read []string
	for _, doc := range set.Documents {
		read = append(read, doc.Ref().Name)
	}
	if entries, _ := os.ReadDir(dir); !slices.Equal(read, names) || len(entries) != 1 {
		t.Errorf("read %v from %d entries, want %v from one", read, len(entries), names)
	}
}
