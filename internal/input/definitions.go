package input

import (
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
)

// definition is one served version of a CRD in the input, which outranks the cluster's.
type definition struct {
	crd      *Item
	resource cluster.Resource
	openAPI  object.Object
}

func definitions(crds []*Item) map[kschema.GroupVersionKind]definition {
	defined := map[kschema.GroupVersionKind]definition{}
	for _, crd := range crds {
		spec := object.Get[object.Object](crd.File, "spec")
		for _, version := range object.Get[[]any](spec, "versions") {
			resource := cluster.Resource{
				GroupVersionKind: kschema.GroupVersionKind{
					Group: object.Get[string](spec, "group"), Version: object.Get[string](version, "name"), Kind: object.Get[string](spec, "names", "kind"),
				},
				Plural:     object.Get[string](spec, "names", "plural"),
				Namespaced: object.Get[string](spec, "scope") == "Namespaced",
				HasStatus:  object.Get[object.Object](version, "subresources", "status") != nil,
			}
			// Of a CRD that stands twice, the first copy is the one that is planned.
			if _, repeat := defined[resource.GroupVersionKind]; !repeat && object.Get[bool](version, "served") && resource.Plural != "" {
				defined[resource.GroupVersionKind] = definition{crd, resource, object.Get[object.Object](version, "schema", "openAPIV3Schema")}
			}
		}
	}
	return defined
}
