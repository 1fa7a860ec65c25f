package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
)

// openAPIIndex maps each group version's path to the address of its document, which holds a hash of the content.
func (r *Reader) openAPIIndex(ctx context.Context) (map[string]string, error) {
	a, err := r.do(ctx, func() *rest.Request { return r.rest.Get().AbsPath("/openapi/v3") })
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("it does not serve OpenAPI v3, as every supported Kubernetes does: %w", err)
	}
	if err != nil {
		return nil, err
	}
	document, err := a.object()
	index := map[string]string{}
	for path, entry := range object.Get[object.Object](document, "paths") {
		index[path] = object.Get[string](entry, "serverRelativeURL")
	}
	return index, err
}

func groupPath(res Resource) string {
	if res.Group == "" {
		return "api/" + res.Version
	}
	return "apis/" + res.APIVersion()
}

// Schema returns a resource's schema, or nil if the server publishes none, as an aggregated API may not.
func (r *Reader) Schema(ctx context.Context, c *Catalog, res Resource) (*schema.Kind, error) {
	address := c.openAPI[groupPath(res)]
	// A new CRD is in discovery a moment before it is in OpenAPI.
	for pause := 25 * time.Millisecond; ; pause *= 2 {
		kind, err := r.schemaAt(ctx, address, res)
		if kind != nil || err != nil || pause > time.Second {
			return kind, err
		}
		if err := Sleep(ctx, pause); err != nil {
			return nil, err
		}
		index, err := r.openAPIIndex(ctx)
		if err != nil {
			return nil, err
		}
		address = index[groupPath(res)]
	}
}

func (r *Reader) schemaAt(ctx context.Context, address string, res Resource) (*schema.Kind, error) {
	if address == "" {
		return nil, nil
	}
	key, hashed := address+" "+res.Kind, strings.Contains(address, "hash=")
	if kind := r.schemas.load(key); kind != nil {
		return kind, nil
	}
	document, err, _ := r.schemas.fetches.Do(address, func() (any, error) {
		path, hash, _ := strings.Cut(address, "?hash=")
		a, err := r.do(ctx, func() *rest.Request { return r.rest.Get().AbsPath(path).Param("hash", hash) })
		if err != nil {
			return nil, err
		}
		return schema.ParseDocument(a.body)
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", res, err)
	}
	kind := document.(*schema.Document).Kind(res.Group, res.Version, res.Kind)
	if kind != nil && hashed {
		r.schemas.store(key, kind)
	}
	return kind, nil
}

// HonoursDryRun reports whether kube-apiserver itself serves the resource.
// An aggregated API may ignore dryRun and write for real.
func HonoursDryRun(res Resource, kind *schema.Kind) bool {
	return kind != nil && kind.Custom || scheme.Scheme.IsGroupRegistered(res.Group) ||
		res.Group == "apiextensions.k8s.io" || res.Group == "apiregistration.k8s.io"
}

// schemaStore keeps schemas in memory and on disk, under the server's hash of their document.
// An entry can therefore not be stale, and any failure of the disk only costs a download.
type schemaStore struct {
	dir     string
	kinds   sync.Map
	fetches singleflight.Group
	sweep   sync.Once
}

func (s *schemaStore) file(key string) string {
	const format = "1"
	sum := sha256.Sum256([]byte(format + key))
	return filepath.Join(s.dir, "schemas", hex.EncodeToString(sum[:16]))
}

func (s *schemaStore) load(key string) *schema.Kind {
	if kind, ok := s.kinds.Load(key); ok {
		return kind.(*schema.Kind)
	}
	if s.dir == "" {
		return nil
	}
	data, _ := os.ReadFile(s.file(key))
	if len(data) < sha256.Size {
		return nil
	}
	if sum := sha256.Sum256(data[sha256.Size:]); !bytes.Equal(sum[:], data[:sha256.Size]) {
		return nil
	}
	kind, err := schema.Unmarshal(data[sha256.Size:])
	if err != nil {
		return nil
	}
	s.kinds.Store(key, kind)
	return kind
}

func (s *schemaStore) store(key string, kind *schema.Kind) {
	s.kinds.Store(key, kind)
	data, err := kind.Marshal()
	dir := filepath.Dir(s.file(key))
	if s.dir == "" || err != nil || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	// The checksum makes a torn write harmless.
	sum := sha256.Sum256(data)
	_ = os.WriteFile(s.file(key), append(sum[:], data...), 0o600)
	s.sweep.Do(func() {
		const keepFor = 30 * 24 * time.Hour
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	})
}
