package testenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const crdTemplate = `{
	"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
	"metadata": {"name": "%[1]s.%[2]s"},
	"spec": {
		"group": %[2]q, "scope": "Namespaced", "names": {"plural": %[1]q, "kind": %[3]q},
		"versions": [{
			"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
			"schema": {"openAPIV3Schema": {"type": "object", "properties": {
				"spec": %[4]s,
				"status": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}}}]}}`

// InstallCRD defines a namespaced kind at v1 in a group of its own, with this schema for its spec and a
// schemaless status subresource. It returns once the kind is served, in discovery and in OpenAPI v3.
func InstallCRD(t testing.TB, kind, specSchemaJSON string) schema.GroupVersionResource {
	t.Helper()
	version := schema.GroupVersion{Group: unique("test") + ".example.com", Version: "v1"}
	resource, _ := meta.UnsafeGuessKindToResource(version.WithKind(kind))
	var crd unstructured.Unstructured
	must(t, crd.UnmarshalJSON(fmt.Appendf(nil, crdTemplate, resource.Resource, resource.Group, kind, specSchemaJSON)))
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	client, discovery := Dynamic(t), typed(t).Discovery()
	_, err := client.Resource(crds).Create(context.Background(), &crd, metav1.CreateOptions{FieldValidation: "Strict"})
	must(t, err)

	eventually(t, kind+" in OpenAPI v3", func(context.Context) error {
		paths, err := discovery.OpenAPIV3().Paths()
		if err == nil && paths["apis/"+version.String()] == nil {
			return errors.New("it is not listed")
		}
		return err
	})
	eventually(t, kind+" in discovery", func(context.Context) error {
		// An error here is about some other group.
		_, lists, _ := discovery.ServerGroupsAndResources()
		if !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == version.String() && len(list.APIResources) > 0
		}) {
			return errors.New("it is not listed")
		}
		return nil
	})
	eventually(t, kind+" to be served", func(ctx context.Context) error {
		_, err := client.Resource(resource).List(ctx, metav1.ListOptions{})
		return err
	})
	return resource
}
