package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// definition is the part of a CustomResourceDefinition that says where its objects are served.
type definition struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Plural string `json:"plural"`
			Kind   string `json:"kind"`
		} `json:"names"`
		Versions []struct {
			Name    string `json:"name"`
			Served  bool   `json:"served"`
			Storage bool   `json:"storage"`
		} `json:"versions"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// ofDefinition returns the protected objects of the CRD given as JSON, in all namespaces.
func (f *finder) ofDefinition(ctx context.Context, raw []byte) ([]ref, error) {
	var crd definition
	if err := json.Unmarshal(raw, &crd); err != nil {
		return nil, fmt.Errorf("reading the definition: %w", err)
	}
	// The server deletes no objects with a CRD that it never established.
	if !meta.IsStatusConditionTrue(crd.Status.Conditions, "Established") {
		return nil, nil
	}
	version := crd.listVersion()
	if version == "" {
		return nil, errors.New("it serves no version, so its objects cannot be listed; set served: true on one")
	}
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural}
	return f.list(ctx, kind{resource: resource, name: crd.Spec.Names.Kind}, metav1.NamespaceAll, fields.Everything())
}

// listVersion picks a served version: if possible the stored one, which needs no conversion webhook.
func (d *definition) listVersion() string {
	var name string
	for _, version := range d.Spec.Versions {
		if version.Served && (name == "" || version.Storage) {
			name = version.Name
		}
	}
	return name
}
