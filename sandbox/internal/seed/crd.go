package seed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// prepareCRD makes a CRD that is served at once, and without its conversion webhook.
func prepareCRD(data []byte) ([]byte, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := kubejson.Unmarshal(data, crd); err != nil {
		return nil, err
	}
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	if err := checkServable(crd); err != nil {
		return nil, err
	}
	crd.Status.AcceptedNames = crd.Spec.Names
	// The server delays each create for two seconds after a CRD is established, hence the earlier time.
	// The words are those of its controllers, which then find nothing to write.
	earlier := metav1.NewTime(time.Now().Add(-time.Minute))
	for _, condition := range []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.NamesAccepted, Reason: "NoConflicts", Message: "no conflicts found"},
		{Type: apiextensionsv1.Established, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
	} {
		if !apihelpers.IsCRDConditionTrue(crd, condition.Type) {
			condition.Status, condition.LastTransitionTime = apiextensionsv1.ConditionTrue, earlier
			apihelpers.RemoveCRDCondition(crd, condition.Type)
			crd.Status.Conditions = append(crd.Status.Conditions, condition)
		}
	}
	return json.Marshal(crd)
}

// checkServable asks for what the server's controllers take for granted. It is no full validation.
func checkServable(crd *apiextensionsv1.CustomResourceDefinition) error {
	names := crd.Spec.Names
	if names.Kind == "" || names.Plural == "" || crd.Spec.Group == "" || crd.Name != names.Plural+"."+crd.Spec.Group {
		return errors.New("a CRD needs spec.names.kind, and a name made of spec.names.plural and spec.group")
	}
	if _, err := apihelpers.GetCRDStorageVersion(crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		if version.Name == "" || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			if version.Name != "" && crd.Spec.PreserveUnknownFields {
				continue
			}
			return fmt.Errorf("version %q needs a name and a schema", version.Name)
		}
		var internal apiextensions.JSONSchemaProps
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &internal, nil)
		if err == nil && !crd.Spec.PreserveUnknownFields {
			_, err = structural.NewStructural(&internal)
		}
		if err != nil {
			return fmt.Errorf("the schema of version %q: %w", version.Name, err)
		}
	}
	return nil
}

// crdsInEffect reports what, if anything, keeps the stored CRDs from being served as they are.
func (s *Seeder) crdsInEffect(ctx context.Context) error {
	crds, err := s.server.CRDs.Lister.List(labels.Everything())
	if err != nil {
		return err
	}
	known := revisionsOf(crds)
	if err := s.matchesEtcd(ctx, crdResource, known); err != nil || maps.Equal(known, s.settledCRDs) {
		return err
	}
	served, err := s.servedResources()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if known[crd.Name] != s.settledCRDs[crd.Name] {
			if err := s.crdInEffect(ctx, crd, served); err != nil {
				return fmt.Errorf("CRD %s: %w", crd.Name, err)
			}
		}
	}
	s.settledCRDs = known
	return nil
}

func (s *Seeder) crdInEffect(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, served resources) error {
	if apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) || !crd.DeletionTimestamp.IsZero() {
		return nil // No wait would get it served.
	}
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return errors.New("it is not established")
	}
	if current, err := s.server.CRDs.Current(crd); !current {
		return errors.Join(errors.New("its earlier schema is still served"), err)
	}
	for _, version := range crd.Spec.Versions {
		groupVersion := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}
		resource, listed := served[groupVersion.WithResource(crd.Spec.Names.Plural)]
		upToDate := listed && resource.Kind == crd.Spec.Names.Kind && slices.Equal(resource.ShortNames, crd.Spec.Names.ShortNames)
		if version.Served && !upToDate || !version.Served && listed {
			if s.isShadowed(ctx, groupVersion) {
				continue
			}
			return fmt.Errorf("discovery is behind on version %s", version.Name)
		}
	}
	return nil
}

// isShadowed reports whether a built-in or aggregated API has this group and version, so that no CRD can.
func (s *Seeder) isShadowed(ctx context.Context, version schema.GroupVersion) bool {
	data, err := s.discovery.RESTClient().Get().
		AbsPath("/apis", apiServiceResource.Group, "v1", apiServiceResource.Resource, version.Version+"."+version.Group).DoRaw(ctx)
	var service metav1.PartialObjectMetadata
	// The label is "true" on the APIServices that the server makes for CRDs.
	return err == nil && json.Unmarshal(data, &service) == nil && service.Labels["kube-aggregator.kubernetes.io/automanaged"] != "true"
}
