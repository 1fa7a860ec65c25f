package apiserver

import (
	"net/http"
	"reflect"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	listers "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apiserver/pkg/server"

	"github.com/belay-k8s/belay/sandbox/internal/peek"
)

// CRDHandler shows the state of the handler that serves custom resources.
type CRDHandler struct {
	// Lister holds the CRDs that the handler knows.
	Lister listers.CustomResourceDefinitionLister
	// built maps a CRD's uid to what the handler made of it at its first request.
	built *atomic.Value
}

func crdHandlerOf(custom *server.GenericAPIServer) (*CRDHandler, error) {
	handlers, err := peek.Field[map[string]http.Handler](custom.Handler.NonGoRestfulMux, "pathToHandler")
	if err != nil {
		return nil, err
	}
	handler := (*handlers)["/apis"]
	lister, err := peek.Field[listers.CustomResourceDefinitionLister](handler, "crdLister")
	if err != nil {
		return nil, err
	}
	built, err := peek.Field[atomic.Value](handler, "customStorage")
	return &CRDHandler{Lister: *lister, built: built}, err
}

// Current reports whether the next request for the CRD's objects is served by this spec, and not an earlier one.
func (h *CRDHandler) Current(crd *apiextensionsv1.CustomResourceDefinition) (bool, error) {
	entry := reflect.ValueOf(h.built.Load()).MapIndex(reflect.ValueOf(crd.UID))
	if !entry.IsValid() {
		return true, nil
	}
	spec, err := peek.Field[*apiextensionsv1.CustomResourceDefinitionSpec](entry.Interface(), "spec")
	return err == nil && (*spec == &crd.Spec || equality.Semantic.DeepEqual(*spec, &crd.Spec)), err
}
