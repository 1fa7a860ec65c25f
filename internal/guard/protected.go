// Package guard is an admission webhook that keeps labelled objects from being deleted by any
// client, and the manifests that install it.
package guard

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/belay-k8s/belay/internal/kinds"
)

// protectedSelector defines which objects are protected, for the registration, for lists and for
// reviews alike. Kubernetes copies a Service's labels to its Endpoints and EndpointSlices; those
// copies are left out, because traffic goes to dead Pods if their controllers cannot delete them.
func protectedSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{
		MatchLabels: map[string]string{kinds.ProtectLabel: "true"},
		MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key:      "endpoints.kubernetes.io/managed-by",
			Operator: metav1.LabelSelectorOpNotIn,
			Values:   []string{"endpoint-controller"},
		}, {
			Key:      "endpointslice.kubernetes.io/managed-by",
			Operator: metav1.LabelSelectorOpNotIn,
			Values:   []string{"endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"},
		}},
	}
}

// protects reports whether the guard defends an object. One that is already terminating cannot be
// brought back, and refusing the kubelet's last delete of a Pod would only leave it stuck.
func protects(selector labels.Selector, object metav1.Object) bool {
	return selector.Matches(labels.Set(object.GetLabels())) && object.GetDeletionTimestamp() == nil
}

// kind is a type of object, as the API addresses it and as people call it.
type kind struct {
	resource schema.GroupVersionResource
	name     string
}

// ref names an object in a message.
type ref struct {
	kind            kind
	namespace, name string
	uid             types.UID
}

func refTo(k kind, object metav1.Object) ref {
	return ref{kind: k, namespace: object.GetNamespace(), name: object.GetName(), uid: object.GetUID()}
}

func (r ref) String() string {
	if r.namespace == "" {
		return r.kind.name + " " + printable(r.name)
	}
	return r.kind.name + " " + r.namespace + "/" + printable(r.name)
}

// liftCommand is the shell command that removes the object's protection.
func (r ref) liftCommand() string {
	words := []string{"kubectl", "label", fmt.Sprintf("%s/%s", r.kind.resource.GroupResource(), printable(r.name))}
	if r.namespace != "" {
		words = append(words, "-n", r.namespace)
	}
	return shellquote.Join(append(words, kinds.ProtectLabel+"-")...)
}

// printable escapes control characters, which the names of RBAC objects may hold.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
