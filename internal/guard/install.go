package guard

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	policy "k8s.io/client-go/applyconfigurations/policy/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/yaml"
)

const (
	// name is that of every installed object, the Namespace included.
	name = "belay-guard"

	containerPort = 9443
	portName      = "https"
	certMount     = "/etc/belay-guard"
	// drainDelay keeps a stopping Pod serving until the API servers have dropped its endpoint.
	drainDelay = 5 * time.Second
)

// Install returns, as YAML, all that runs the guard in a cluster from the given image, with a new
// certificate and its private key. The registration also trusts the certificates in caPEM, unless
// that is nil, so that Pods which still serve an earlier one keep working during the rollout.
func Install(image string, caPEM []byte) ([]byte, error) {
	if image == "" || strings.ContainsFunc(image, unicode.IsSpace) {
		return nil, fmt.Errorf("the image %q must be a reference without spaces, such as example.com/belay:v1", image)
	}
	certPEM, keyPEM, err := selfSigned(name + "." + name + ".svc")
	if err != nil {
		return nil, fmt.Errorf("making a certificate: %w", err)
	}
	client := admissionv1.WebhookClientConfig{
		Service:  &admissionv1.ServiceReference{Namespace: name, Name: name, Port: new(int32(443))},
		CABundle: certPEM,
	}
	if caPEM != nil {
		earlier, err := certificatesIn(caPEM)
		if err != nil {
			return nil, err
		}
		client.CABundle = slices.Concat(certPEM, earlier)
	}
	return marshal(
		core.Namespace(name).WithLabels(appLabels()).
			WithLabels(map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}),
		core.ServiceAccount(name, name).WithLabels(appLabels()),
		// Any kind may be protected, those installed later too. Unlike get, list opens no
		// subresource such as nodes/proxy or pods/exec.
		rbac.ClusterRole(name).WithLabels(appLabels()).
			WithRules(rbac.PolicyRule().WithAPIGroups("*").WithResources("*").WithVerbs("list")),
		rbac.ClusterRoleBinding(name).WithLabels(appLabels()).
			WithRoleRef(rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(name)).
			WithSubjects(rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(name).WithName(name)),
		core.Secret(name, name).WithLabels(appLabels()).WithType(corev1.SecretTypeTLS).
			WithData(map[string][]byte{corev1.TLSCertKey: certPEM, corev1.TLSPrivateKeyKey: keyPEM}),
		core.Service(name, name).WithLabels(appLabels()).WithSpec(core.ServiceSpec().WithSelector(appLabels()).
			WithPorts(core.ServicePort().WithName(portName).WithPort(443).WithTargetPort(intstr.FromString(portName)))),
		deployment(image, certPEM),
		// AlwaysAllow: Pods that do not come up must not hold a drain.
		policy.PodDisruptionBudget(name, name).WithLabels(appLabels()).WithSpec(policy.PodDisruptionBudgetSpec().
			WithSelector(appSelector()).WithMaxUnavailable(intstr.FromInt32(1)).
			WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow)),
		registration(client, outsideOwnNamespace()),
	)
}

func deployment(image string, certPEM []byte) *apps.DeploymentApplyConfiguration {
	pod := core.PodSpec().
		WithServiceAccountName(name).
		WithNodeSelector(map[string]string{corev1.LabelOSStable: "linux"}).
		WithTerminationGracePeriodSeconds(int64(*seconds(drainDelay + contentsTimeout + 5*time.Second))).
		WithSecurityContext(core.PodSecurityContext().WithRunAsNonRoot(true).
			WithSeccompProfile(core.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithTopologySpreadConstraints(core.TopologySpreadConstraint().WithMaxSkew(1).WithTopologyKey(corev1.LabelHostname).
			WithWhenUnsatisfiable(corev1.ScheduleAnyway).WithLabelSelector(appSelector())).
		WithContainers(container(image)).
		WithVolumes(core.Volume().WithName("tls").WithSecret(core.SecretVolumeSource().WithSecretName(name)))
	// A new certificate rolls the Pods, which is sooner than the kubelet would refresh their volume.
	annotations := map[string]string{"belay.dev/certificate-sha256": fmt.Sprintf("%x", sha256.Sum256(certPEM))}
	return apps.Deployment(name, name).WithLabels(appLabels()).WithSpec(apps.DeploymentSpec().
		WithReplicas(2).
		WithSelector(appSelector()).
		WithTemplate(core.PodTemplateSpec().WithLabels(appLabels()).WithAnnotations(annotations).WithSpec(pod)))
}

func container(image string) *core.ContainerApplyConfiguration {
	probe := func(path string) *core.ProbeApplyConfiguration {
		return core.Probe().WithTimeoutSeconds(5).WithHTTPGet(
			core.HTTPGetAction().WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromString(portName)).WithPath(path))
	}
	return core.Container().WithName("guard").WithImage(image).
		WithArgs("guard", fmt.Sprintf("--listen=:%d", containerPort), "--cert-dir="+certMount).
		WithPorts(core.ContainerPort().WithName(portName).WithContainerPort(containerPort)).
		WithReadinessProbe(probe("/readyz").WithPeriodSeconds(5)).
		WithLivenessProbe(probe("/healthz")).
		WithLifecycle(core.Lifecycle().WithPreStop(
			core.LifecycleHandler().WithSleep(core.SleepAction().WithSeconds(int64(*seconds(drainDelay)))))).
		WithResources(core.ResourceRequirements().
			WithRequests(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")}).
			WithLimits(corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")})).
		WithSecurityContext(core.SecurityContext().WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true).
			WithCapabilities(core.Capabilities().WithDrop("ALL"))).
		WithVolumeMounts(core.VolumeMount().WithName("tls").WithMountPath(certMount).WithReadOnly(true))
}

func appLabels() map[string]string { return map[string]string{"app.kubernetes.io/name": name} }

func appSelector() *meta.LabelSelectorApplyConfiguration {
	return meta.LabelSelector().WithMatchLabels(appLabels())
}

func marshal(objects ...any) ([]byte, error) {
	documents := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		if documents[i], err = yaml.Marshal(object); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}
