package seed

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/discovery"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

var (
	crdResource        = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	apiServiceResource = schema.GroupResource{Group: "apiregistration.k8s.io", Resource: "apiservices"}
)

// entry is an object as etcd holds it. The API server reads JSON of any version that it knows.
type entry struct {
	key   string
	value []byte
}

// resources are those that the server stores.
type resources map[schema.GroupVersionResource]metav1.APIResource

func (i item) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: i.Group, Resource: i.Resource}
}

// servedResources leaves out the groups of aggregated APIs, which are out of reach.
func (s *Seeder) servedResources() (resources, error) {
	_, lists, err := s.discovery.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	served := resources{}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			if slices.Contains(resource.Verbs, "watch") {
				served[version.WithResource(resource.Name)] = resource
			}
		}
	}
	return served, nil
}

// prefix returns the start of a resource's keys in etcd.
func (s *Seeder) prefix(resource schema.GroupResource) string {
	if s.isBuiltin(resource) {
		return "/registry/" + s.server.Storage.ResourcePrefix(resource) + "/"
	}
	return "/registry/" + resource.Group + "/" + resource.Resource + "/"
}

// isBuiltin is false for CRDs and APIServices, which other servers of the chain store. A CRD may
// define another version or resource in a built-in group.
func (s *Seeder) isBuiltin(resource schema.GroupResource) bool {
	_, err := s.server.CRDs.Lister.Get(resource.String())
	return err != nil && resource != crdResource && resource != apiServiceResource
}

// encode refuses only what the API server could not read back, since one such entry fails every list.
func (s *Seeder) encode(item item, served resources) (entry, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(item.Object); err != nil {
		// The decoder's own message quotes the object, which may be a Secret.
		return entry{}, errors.New("it is not an object with an apiVersion and a kind")
	}
	kind, resource := object.GroupVersionKind(), item.groupResource()
	info, ok := served[kind.GroupVersion().WithResource(item.Resource)]
	if resource == crdResource {
		info, ok = metav1.APIResource{Kind: "CustomResourceDefinition"}, kind.Version == "v1"
	}
	if !ok || kind.Group != item.Group || kind.Kind != info.Kind {
		return entry{}, fmt.Errorf("the sandbox does not serve %s %s as %s", object.GetAPIVersion(), kind.Kind, resource)
	}
	if err := fillMetadata(object, info.Namespaced); err != nil {
		return entry{}, err
	}
	value, err := json.Marshal(object.Object)
	if err != nil {
		return entry{}, err
	}
	switch {
	case resource == crdResource:
		value, err = prepareCRD(value)
	case resource == apiServiceResource:
		_, err = runtime.Decode(aggregatorscheme.Codecs.UniversalDecoder(), value)
	case s.isBuiltin(resource):
		_, err = runtime.Decode(legacyscheme.Codecs.UniversalDecoder(), value)
	}
	return entry{key: s.prefix(resource) + path.Join(object.GetNamespace(), object.GetName()), value: value}, err
}

func fillMetadata(object *unstructured.Unstructured, namespaced bool) error {
	if _, _, err := objectmeta.GetObjectMeta(object.Object, false); err != nil {
		return fmt.Errorf("its metadata is malformed: %w", err)
	}
	if !namespaced {
		object.SetNamespace("")
	} else if err := checkSegment("namespace", object.GetNamespace()); err != nil {
		return err
	}
	if err := checkSegment("name", object.GetName()); err != nil {
		return err
	}
	object.SetResourceVersion("")
	if object.GetUID() == "" {
		object.SetUID(uuid.NewUUID())
	}
	if created := object.GetCreationTimestamp(); created.IsZero() {
		object.SetCreationTimestamp(metav1.Now())
	}
	if object.GetGeneration() == 0 {
		object.SetGeneration(1)
	}
	return nil
}

func checkSegment(field, value string) error {
	if value == "" {
		return fmt.Errorf("it has no metadata.%s", field)
	}
	if faults := content.IsPathSegmentName(value); len(faults) > 0 {
		return fmt.Errorf("metadata.%s %s", field, strings.Join(faults, " and "))
	}
	return nil
}
