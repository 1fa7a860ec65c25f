// Package openapi builds the API server's OpenAPI documents when they are asked for, with the server's
// own builders. kube-apiserver builds them all before it listens, and publishes a CRD's on a timer.
package openapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"k8s.io/kube-openapi/pkg/handler3"
)

const indexPath = "/openapi/v3"

// Source is a part of /openapi/v3.
type Source interface {
	// Service returns its documents as they are now.
	Service() *handler3.OpenAPIService
	// Has reports whether a path such as apis/apps/v1 is one of them.
	Has(path string) bool
}

// Overlay adds sources to the /openapi/v3 that next serves.
type Overlay struct {
	// Sources must not change once the server runs.
	Sources []Source
}

// Wrap returns next with the sources laid over it.
func (o *Overlay) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == indexPath {
			o.serveIndex(w, r, next)
			return
		}
		if path, ok := strings.CutPrefix(r.URL.Path, indexPath+"/"); ok {
			for _, source := range o.Sources {
				if source.Has(path) {
					source.Service().HandleGroupVersion(w, r)
					return
				}
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (o *Overlay) serveIndex(w http.ResponseWriter, r *http.Request, next http.Handler) {
	parts := []http.HandlerFunc{next.ServeHTTP}
	for _, source := range o.Sources {
		parts = append(parts, source.Service().HandleDiscovery)
	}
	plain := r.Clone(r.Context())
	plain.Method, plain.Header = http.MethodGet, http.Header{}
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, serve := range parts {
		answer := httptest.NewRecorder()
		serve(answer, plain)
		var part handler3.OpenAPIV3Discovery
		if err := json.Unmarshal(answer.Body.Bytes(), &part); err != nil {
			http.Error(w, "cannot list the OpenAPI documents: "+answer.Body.String(), http.StatusInternalServerError)
			return
		}
		maps.Copy(index.Paths, part.Paths)
	}
	data, err := json.Marshal(index)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.ServeContent(w, r, indexPath, time.Now(), bytes.NewReader(data))
}
