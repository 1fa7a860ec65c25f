// Package backup writes objects that are about to be deleted to a file from which apply restores them.
package backup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/ownership"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/internal/source"
)

// Kept is how many backups a folder holds. Writing another removes the oldest.
const Kept = 50

const prefix, whole, partial = "belay-backup-", ".json", ".partial"

// DefaultDir returns the user's folder for backups. It is not the cache folder, which people empty.
func DefaultDir() (string, error) {
	home, err := os.UserHomeDir()
	if state := os.Getenv("XDG_STATE_HOME"); state != "" || err == nil {
		return filepath.Join(cmp.Or(state, filepath.Join(home, ".local", "state")), "belay", "backups"), nil
	}
	return "", err
}

// Write stores the objects durably in a new file of mode 0600, and returns its path.
// Objects that are too many for belay to read from one file go into a folder of files.
// Omitted are those that go too and are not worth keeping.
func Write(dir string, objects []removal.Target, omitted ...removal.Target) (path string, err error) {
	if dir == "" {
		if dir, err = DefaultDir(); err != nil {
			return "", err
		}
	}
	gone := map[string]bool{}
	for _, t := range slices.Concat(objects, omitted) {
		gone[t.UID()] = true
	}
	parts := encode(objects, gone, source.MaxSize/2)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// The backup gets its name once it is whole, so that a crash leaves nothing that looks like one.
	draft, err := os.MkdirTemp(dir, prefix+time.Now().UTC().Format("20060102T150405.000Z")+"-*"+partial)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	result := draft
	for i, part := range parts {
		name := filepath.Join(draft, fmt.Sprintf("%04d%s", i, whole))
		if err := writeDurably(name, part); err != nil {
			return "", err
		}
		if len(parts) == 1 {
			result = name
		}
	}
	path = strings.TrimSuffix(draft, partial) + whole
	if err := os.Rename(result, path); err != nil {
		return "", err
	}
	_ = os.Remove(draft) // so that it does not count as a backup
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // not every system can
		folder.Close()
	}
	rotate(dir, filepath.Base(path))
	return path, nil
}

// encode returns the objects as Lists of about this size at most.
func encode(objects []removal.Target, gone map[string]bool, size int) [][]byte {
	const head, tail = `{"apiVersion": "v1", "kind": "List", "items": [` + "\n", "]}\n"
	var parts [][]byte
	var items bytes.Buffer
	encoder := json.NewEncoder(&items)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	for i, t := range objects {
		_ = encoder.Encode(restorable(t, gone)) // decoded JSON always encodes
		if items.Len() < size && i < len(objects)-1 {
			items.Truncate(items.Len() - 1)
			items.WriteString(",\n")
			continue
		}
		parts = append(parts, slices.Concat([]byte(head), items.Bytes(), []byte(tail)))
		items.Reset()
	}
	return parts
}

func writeDurably(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// rotate removes the oldest backups. The names sort by time, but a clock can be wrong, so the newest is named.
func rotate(dir, newest string) {
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		ending := filepath.Ext(e.Name())
		return !strings.HasPrefix(e.Name(), prefix) || ending != whole && ending != partial || e.Name() == newest
	})
	for _, entry := range entries[:max(len(entries)+1-Kept, 0)] {
		_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // a leftover does no harm
	}
}

// restorable returns the object as a manifest that can be applied once it is gone.
func restorable(t removal.Target, gone map[string]bool) object.Object {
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
		return gone[object.Get[string](reference, "uid")]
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
