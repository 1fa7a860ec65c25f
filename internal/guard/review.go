package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// action is what a reviewed request tries to do.
type action string

const (
	actionDelete action = "delete"
	actionEvict  action = "evict"
	actionLabel  action = "label"
	actionOther  action = "other"
)

func actionOf(request *admissionv1.AdmissionRequest) action {
	switch {
	case request.Operation == admissionv1.Delete:
		return actionDelete
	case request.Operation == admissionv1.Update:
		return actionLabel
	case request.Operation == admissionv1.Create && request.Resource.Resource == "pods" && request.SubResource == "eviction":
		return actionEvict
	}
	return actionOther
}

// judge decides a request. A dry run gets the same verdict as the real thing.
func (f *finder) judge(ctx context.Context, request *admissionv1.AdmissionRequest) verdict {
	switch actionOf(request) {
	case actionDelete:
		return f.judgeDelete(ctx, request)
	case actionEvict:
		return f.judgeEviction(ctx, request)
	case actionLabel:
		return f.judgeLabel(request)
	}
	return allow(requested(request))
}

// judgeDelete goes by oldObject, which the server reviews again if the object changes before it is
// deleted. When a collection is deleted, nothing else in the request has the object's name.
func (f *finder) judgeDelete(ctx context.Context, request *admissionv1.AdmissionRequest) verdict {
	target := requested(request)
	old, err := metadataOf(request.OldObject)
	if err != nil {
		return cannotCheck(target, err)
	}
	target = refTo(target.kind, old)
	if protects(f.selector, old) {
		return isProtected(target)
	}

	var held []ref
	switch target.kind.resource.GroupResource() {
	case schema.GroupResource{Resource: "namespaces"}:
		held, err = f.inNamespace(ctx, target.name)
	case schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}:
		held, err = f.ofDefinition(ctx, request.OldObject.Raw)
	}
	switch {
	case len(held) > 0:
		return holdsProtected(target, held, err == nil)
	case err != nil:
		return cannotCheck(target, err)
	}
	return allow(target)
}

// judgeEviction looks the Pod up: the review of an eviction does not carry it, and no review of a
// delete follows.
func (f *finder) judgeEviction(ctx context.Context, request *admissionv1.AdmissionRequest) verdict {
	pod := requested(request)
	pod.kind.name = "Pod"
	found, err := f.list(ctx, pod.kind, pod.namespace, fields.OneTermEqualSelector("metadata.name", pod.name))
	switch {
	case err != nil:
		return cannotCheck(pod, err).retryable()
	case len(found) > 0:
		return isProtected(pod)
	}
	return allow(pod)
}

// judgeLabel refuses to protect an object whose deletion has begun. It would go all the same, after
// the client was told that it is protected.
func (f *finder) judgeLabel(request *admissionv1.AdmissionRequest) verdict {
	target := requested(request)
	old, oldErr := metadataOf(request.OldObject)
	updated, err := metadataOf(request.Object)
	if err := errors.Join(oldErr, err); err != nil {
		return cannotCheck(target, err)
	}
	added := f.selector.Matches(labels.Set(updated.Labels)) && !f.selector.Matches(labels.Set(old.Labels))
	if added && old.DeletionTimestamp != nil {
		return tooLate(target)
	}
	return allow(target)
}

// requested is the object as the request's URL names it.
func requested(request *admissionv1.AdmissionRequest) ref {
	return ref{
		kind:      kind{resource: schema.GroupVersionResource(request.Resource), name: request.Kind.Kind},
		namespace: request.Namespace,
		name:      request.Name,
	}
}

func metadataOf(object runtime.RawExtension) (*metav1.PartialObjectMetadata, error) {
	if len(object.Raw) == 0 {
		return nil, errors.New("the review does not carry the object")
	}
	var partial metav1.PartialObjectMetadata
	if err := json.Unmarshal(object.Raw, &partial); err != nil {
		return nil, fmt.Errorf("reading the reviewed object: %w", err)
	}
	return &partial, nil
}
