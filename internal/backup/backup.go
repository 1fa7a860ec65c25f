// Package backup writes objects that are about to be deleted to a file from which apply restores them.
package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/removal"
)

// Kept is how many backups a folder holds. Writing another removes the oldest.
const Kept = 50

const pattern = "belay-backup-*.json"

// DefaultDir returns the user's folder for backups. It is not the cache folder, which people empty.
func DefaultDir() (string, error) {
	home, err := os.UserHomeDir()
	if state := os.Getenv("XDG_STATE_HOME"); state != "" || err == nil {
		return filepath.Join(cmp.Or(state, filepath.Join(home, ".local", "state")), "belay", "backups"), nil
	}
	return "", err
}

// Write stores the objects durably in a new file of mode 0600, and returns its path.
func Write(dir string, objects []removal.Target) (path string, err error) {
	if dir == "" {
		if dir, err = DefaultDir(); err != nil {
			return "", err
		}
	}
	items := make([]any, len(objects))
	for i, t := range objects {
		items[i] = restorable(t, objects)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, fmt.Sprintf("belay-backup-%s-*.json", time.Now().UTC().Format("20060102T150405.000Z")))
	if err != nil {
		return "", err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(object.Object{"apiVersion": "v1", "kind": "List", "items": items}), file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	rotate(dir)
	return file.Name(), nil
}

// rotate removes the oldest backups. The names sort by time.
func rotate(dir string) {
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		ours, _ := filepath.Match(pattern, e.Name())
		return !ours
	})
	for _, entry := range entries[:max(len(entries)-Kept, 0)] {
		_ = os.Remove(filepath.Join(dir, entry.Name())) // a leftover does no harm
	}
}

// restorable returns the object as a manifest that can be applied once it is gone.
func restorable(t removal.Target, all []removal.Target) object.Object {
	o := fieldpath.Of("metadata", "annotations", object.LastApplied).Without(t.Resource.Content(t.Object))

	// What the server allocated may since have gone to another object. What a writer chose is part of the object.
	owners := ownership.Of(t.Object)
	for _, pattern := range kinds.Of(t.Resource.GroupKind()).Allocated {
		for _, path := range pattern.Expand(o) {
			if v, _ := path.Get(o); v != "None" && len(owners) > 0 && !chosen(owners, o, path) {
				o = path.Without(o)
			}
		}
	}

	// The garbage collector would delete again an object whose owner is gone.
	path := fieldpath.Of("metadata", "ownerReferences")
	references := slices.DeleteFunc(slices.Clone(object.Get[[]any](o, "metadata", "ownerReferences")), func(reference any) bool {
		return slices.ContainsFunc(all, func(t removal.Target) bool { return t.UID() == object.Get[string](reference, "uid") })
	})
	if len(references) == 0 {
		return path.Without(o)
	}
	return path.With(o, references)
}

// chosen reports whether a writer owns the value. There is no schema here, so a list item is found among the owners' own keys.
func chosen(owners ownership.Owners, o object.Object, path fieldpath.Path) bool {
	want, _ := path.Get(o)
	found := false
	for _, e := range owners {
		e.Fields.Iterate(func(p smd.Path) {
			owned := fieldpath.Path(p)
			v, _ := owned.Get(o)
			found = found || len(owned) == len(path) && owned[len(owned)-1].Equals(path[len(path)-1]) && object.Equal(v, want)
		})
	}
	return found
}
