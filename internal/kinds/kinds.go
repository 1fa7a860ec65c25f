// Package kinds is the one table of rules that belay has for particular kinds, each with its reason.
// Everything else is decided by schemas, ownership and the server's answers.
package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// ProtectLabel keeps an object from being deleted while it is "true".
const ProtectLabel = "belay.dev/protect"

// Kinds that the engine refers to by name.
var (
	Namespace  = kind("Namespace")
	Secret     = kind("Secret")
	ConfigMap  = kind("ConfigMap")
	CRD        = kind("CustomResourceDefinition.apiextensions.k8s.io")
	APIService = kind("APIService.apiregistration.k8s.io")
	Autoscaler = kind("HorizontalPodAutoscaler.autoscaling")
)

// Stage orders writes. A stage starts when the one before it is done.
type Stage int

// The stages. A kind with no rule is a Workload.
const (
	Foundation Stage = iota - 3 // other objects cannot exist without it
	Referent                    // other objects refer to it
	Binding                     // it grants a role, which the server wants to see first
	Workload
	Interceptor // it sends requests to something that the earlier stages start
)

// Stages lists the stages in order.
var Stages = []Stage{Foundation, Referent, Binding, Workload, Interceptor}

// Rule is what belay knows of one kind.
type Rule struct {
	Stage Stage
	// Allocated values are handed out by the server. A dry run makes them up, and a repair would lose them.
	Allocated []fieldpath.Path
	// Irreplaceable objects take data with them when they are deleted.
	Irreplaceable bool
	// OrphansOnReplace: the successor adopts the pods, so they need not stop.
	OrphansOnReplace bool
	// RollsPods: a change to spec.template replaces the pods.
	RollsPods bool
	// Derived objects are made by the cluster from others, or are a record of the past.
	// They are not worth a backup, and they do not count as a Namespace's contents.
	Derived bool
	// Log objects are too many to list, and own nothing.
	Log bool
	// DerivedIfOwned is Derived for objects that have a controller, which makes them again.
	DerivedIfOwned bool
	// Builtin names the object of this kind that every namespace is given.
	Builtin string
	// ShapesAdmission: the server consults these objects when it admits others.
	ShapesAdmission bool
	// Refusals are words of the refusals that such an object causes, and that a change to it may lift.
	Refusals []string
	// Policy objects refer to others of their family and may name a kind for parameters.
	Policy bool
	// Webhook objects make the server call out, which a sandbox never does.
	Webhook bool
}

const (
	rbac      = ".rbac.authorization.k8s.io"
	admission = ".admissionregistration.k8s.io"
)

var rules = map[schema.GroupKind]Rule{
	Namespace: {Stage: Foundation, Irreplaceable: true, ShapesAdmission: true, Allocated: paths("spec.finalizers"), Refusals: []string{"violates PodSecurity"}},
	CRD:       {Stage: Foundation, Irreplaceable: true},

	Secret:                                  {Stage: Referent},
	ConfigMap:                               {Stage: Referent, Builtin: "kube-root-ca.crt"},
	kind("ServiceAccount"):                  {Stage: Referent, Builtin: "default"},
	kind("LimitRange"):                      {Stage: Referent, ShapesAdmission: true, Refusals: []string{" usage per ", " ratio per "}},
	kind("ResourceQuota"):                   {Stage: Referent, Refusals: []string{"exceeded quota: ", "failed quota: "}},
	kind("PersistentVolume"):                {Stage: Referent, Irreplaceable: true},
	kind("PriorityClass.scheduling.k8s.io"): {Stage: Referent, ShapesAdmission: true},
	kind("RuntimeClass.node.k8s.io"):        {Stage: Referent, ShapesAdmission: true},
	kind("StorageClass.storage.k8s.io"):     {Stage: Referent, ShapesAdmission: true},
	kind("IngressClass.networking.k8s.io"):  {Stage: Referent, ShapesAdmission: true},
	kind("Role" + rbac):                     {Stage: Referent},
	kind("ClusterRole" + rbac):              {Stage: Referent},

	kind("RoleBinding" + rbac):        {Stage: Binding},
	kind("ClusterRoleBinding" + rbac): {Stage: Binding},
	// A claim binds to a class or a volume.
	kind("PersistentVolumeClaim"): {Stage: Binding, Irreplaceable: true, Allocated: paths("spec.volumeName")},

	kind("Service"): {Allocated: paths("spec.clusterIP spec.clusterIPs spec.ports[*].nodePort spec.healthCheckNodePort")},
	// A Job's selector is made from its uid, and is copied into the labels.
	kind("Job.batch"): {DerivedIfOwned: true, Allocated: paths(`spec.selector
		spec.template.metadata.labels.controller-uid spec.template.metadata.labels["batch.kubernetes.io/controller-uid"]
		metadata.labels.controller-uid metadata.labels["batch.kubernetes.io/controller-uid"]`)},
	kind("Deployment.apps"):  {RollsPods: true},
	kind("StatefulSet.apps"): {RollsPods: true, OrphansOnReplace: true},
	// The server counts a DaemonSet's templates in an annotation.
	kind("DaemonSet.apps"): {RollsPods: true, Allocated: paths(`metadata.annotations["deprecated.daemonset.template.generation"]`)},

	kind("Pod"):                            {DerivedIfOwned: true},
	kind("ReplicaSet.apps"):                {DerivedIfOwned: true},
	kind("ControllerRevision.apps"):        {DerivedIfOwned: true},
	kind("EndpointSlice.discovery.k8s.io"): {DerivedIfOwned: true},
	kind("Event"):                          {Derived: true, Log: true},
	kind("Event.events.k8s.io"):            {Derived: true, Log: true},
	kind("PodMetrics.metrics.k8s.io"):      {Derived: true},
	kind("Lease.coordination.k8s.io"):      {Derived: true},

	kind("ValidatingAdmissionPolicy" + admission):        {Stage: Interceptor, ShapesAdmission: true, Policy: true},
	kind("ValidatingAdmissionPolicyBinding" + admission): {Stage: Interceptor, ShapesAdmission: true, Policy: true},
	kind("MutatingAdmissionPolicy" + admission):          {Stage: Interceptor, ShapesAdmission: true, Policy: true},
	kind("MutatingAdmissionPolicyBinding" + admission):   {Stage: Interceptor, ShapesAdmission: true, Policy: true},
	kind("ValidatingWebhookConfiguration" + admission):   {Stage: Interceptor, Webhook: true},
	kind("MutatingWebhookConfiguration" + admission):     {Stage: Interceptor, Webhook: true},
	APIService: {Stage: Interceptor},
}

// Of returns the rule for a kind, which for most is the zero Rule.
func Of(gk schema.GroupKind) Rule { return rules[gk] }

// IsAllocated reports whether a path is, or lies in, an allocated value.
func (r Rule) IsAllocated(path fieldpath.Path) bool {
	return slices.ContainsFunc(r.Allocated, func(pattern fieldpath.Path) bool {
		return len(path) >= len(pattern) && slices.EqualFunc(pattern, path[:len(pattern)], func(want, got fieldpath.Element) bool {
			return want == fieldpath.Element{} || want.Equals(got)
		})
	})
}

// Restarts reports whether going from one content to the other makes a controller replace the pods.
func (r Rule) Restarts(before, after object.Object) bool {
	return r.RollsPods && !object.Equal(object.Get[any](before, "spec", "template"), object.Get[any](after, "spec", "template")) &&
		object.Get[string](after, "spec", "updateStrategy", "type") != "OnDelete" && !object.Get[bool](after, "spec", "paused")
}

// Mirrored returns the object that the cluster derives this one from without recording an owner,
// or the zero ID: Endpoints mirror the Service of their name.
func Mirrored(ref plan.Ref) object.ID {
	if object.GroupKind(ref) != kind("Endpoints") {
		return object.ID{}
	}
	return object.ID{GroupKind: kind("Service"), Namespace: ref.Namespace, Name: ref.Name}
}

// Protected reports whether the object carries ProtectLabel.
func Protected(o object.Object) bool { return object.Label(o, ProtectLabel) == "true" }

// immutability lists how the server's validation words a refusal to change a field in place.
var immutability = []string{
	"is immutable", "are immutable", ": immutable", "failed rule: self == oldSelf", "may not be updated",
	"cannot be changed", "cannot be modified", "cannot be updated",
	"updates to driverName are forbidden", "may not change once set", "cannot change roleRef", "may not be changed in an update",
	"updates to statefulset spec for fields other than", "pod updates may not change fields other than",
	"pod updates may not add or remove containers", "updates to parameters are forbidden",
	"updates to provisioner are forbidden", "updates to reclaimPolicy are forbidden",
}

// SaysImmutable reports whether the detail of a validation error is a known immutability error.
func SaysImmutable(detail string) bool {
	detail = strings.ToLower(detail)
	return slices.ContainsFunc(immutability, func(words string) bool { return strings.Contains(detail, strings.ToLower(words)) })
}

func kind(name string) schema.GroupKind { return schema.ParseGroupKind(name) }

func paths(list string) []fieldpath.Path {
	parsed, err := fieldpath.ParseList(list)
	if err != nil {
		panic(err)
	}
	return parsed
}
