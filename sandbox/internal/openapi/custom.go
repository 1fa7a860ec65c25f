package openapi

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	listers "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
)

type definitions = []*apiextensionsv1.CustomResourceDefinition

// custom is the documents of custom resources. It is never behind the CRDs that are served.
type custom struct {
	crds    listers.CustomResourceDefinitionLister
	service *handler3.OpenAPIService

	mu        sync.Mutex
	published map[string]definitions
}

// Custom returns the part of /openapi/v3 that these CRDs define.
func Custom(crds listers.CustomResourceDefinitionLister) Source {
	return &custom{crds: crds, service: handler3.NewOpenAPIService()}
}

func (c *custom) Has(path string) bool { return c.byPath()[path] != nil }

func (c *custom) Service() *handler3.OpenAPIService {
	c.mu.Lock()
	defer c.mu.Unlock()
	current := c.byPath()
	for path := range c.published {
		if current[path] == nil {
			c.service.DeleteGroupVersion(path)
		}
	}
	for path, crds := range current {
		// The lister hands out the same pointer until a CRD changes.
		if !slices.Equal(crds, c.published[path]) {
			c.publish(path, crds)
		}
	}
	c.published = current
	return c.service
}

func (c *custom) byPath() map[string]definitions {
	crds, _ := c.crds.List(labels.Everything()) // A lister reads memory, and cannot fail.
	slices.SortFunc(crds, func(a, b *apiextensionsv1.CustomResourceDefinition) int { return strings.Compare(a.Name, b.Name) })
	paths := map[string]definitions{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if version.Served && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
				path := "apis/" + crd.Spec.Group + "/" + version.Name
				paths[path] = append(paths[path], crd)
			}
		}
	}
	return paths
}

// publish leaves out what cannot be built, as kube-apiserver does.
func (c *custom) publish(path string, crds definitions) {
	version := path[strings.LastIndex(path, "/")+1:]
	var documents []*spec3.OpenAPI
	for _, crd := range crds {
		document, err := builder.BuildOpenAPIV3(crd, version, builder.Options{IncludeSelectableFields: true})
		if err != nil {
			klog.ErrorS(err, "Cannot build OpenAPI", "crd", crd.Name)
			continue
		}
		documents = append(documents, document)
	}
	merged, err := builder.MergeSpecsV3(documents...)
	if err != nil {
		klog.ErrorS(err, "Cannot merge OpenAPI", "path", path)
		return
	}
	c.service.UpdateGroupVersion(path, merged)
}
