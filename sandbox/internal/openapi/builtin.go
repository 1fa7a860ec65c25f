package openapi

import (
	"net/http"
	"sync"

	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// builtin is the documents of the built-in API groups.
type builtin struct {
	paths   map[string]bool
	service func() *handler3.OpenAPIService
}

// Builtin stands in for the OpenAPI installation that kube was configured to skip. It gives kube an
// /openapi/v2 for the aggregator to merge, and returns its part of /openapi/v3.
func Builtin(kube *server.GenericAPIServer, config *server.Config) Source {
	container := kube.Handler.GoRestfulContainer
	documents := routes.OpenAPI{Config: config.OpenAPIConfig, V3Config: config.OpenAPIV3Config}
	v2 := sync.OnceValue(func() http.Handler {
		handler := mux.NewPathRecorderMux("openapi-v2")
		documents.InstallV2(container, handler)
		return handler
	})
	kube.Handler.NonGoRestfulMux.HandleFunc("/openapi/v2", func(w http.ResponseWriter, r *http.Request) { v2().ServeHTTP(w, r) })

	source := builtin{paths: map[string]bool{}, service: sync.OnceValue(func() *handler3.OpenAPIService {
		return documents.InstallV3(container, mux.NewPathRecorderMux("openapi-v3"))
	})}
	for _, service := range container.RegisteredWebServices() {
		source.paths[service.RootPath()[1:]] = true
	}
	return source
}

func (b builtin) Service() *handler3.OpenAPIService { return b.service() }

func (b builtin) Has(path string) bool { return b.paths[path] }

// ShareDefinitions makes the servers of the chain, which all have this configuration, work out the
// definitions of OpenAPI v2 once between them.
func ShareDefinitions(config *common.Config) {
	build := config.GetDefinitions
	definitions := sync.OnceValue(func() map[string]common.OpenAPIDefinition {
		return build(func(name string) spec.Ref {
			name, _ = config.GetDefinitionName(name)
			return spec.MustCreateRef("#/definitions/" + common.EscapeJsonPointer(name))
		})
	})
	config.GetDefinitions = func(common.ReferenceCallback) map[string]common.OpenAPIDefinition { return definitions() }
	go definitions()
}
