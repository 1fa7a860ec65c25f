package guard

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
)

// typed returns the object of that kind in a stream of manifests.
func typed[T any](t *testing.T, stream []byte, kind string) *T {
	t.Helper()
	for _, u := range decode(t, stream) {
		if u.GetKind() == kind {
			object := new(T)
			check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, object))
			return object
		}
	}
	t.Fatalf("no %s", kind)
	return nil
}

func TestInstallPassesADryRun(t *testing.T) {
	c := newCluster(t)
	c.asGuard()
	stream, err := Install("example.com/belay:v1", nil)
	check(t, err)
	for _, u := range decode(t, stream) {
		if _, err := c.apply(u, metav1.DryRunAll); err != nil {
			t.Errorf("%s: %v", u.GetKind(), err)
		}
	}

	// Pod Security is enforced on Pods, not on their Deployment.
	template := typed[appsv1.Deployment](t, stream, "Deployment").Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name = "trial"
	pods, dryRun := c.typed.CoreV1().Pods(name), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	_, err = pods.Create(t.Context(), pod, dryRun)
	check(t, err)
	pod.Spec.SecurityContext = nil
	_, err = pods.Create(t.Context(), pod, dryRun)
	wantError(t, err, `violates PodSecurity "restricted`)
}

// That these rights suffice is shown by the other tests, whose guards run with them.
func TestInstallGrantsOnlyList(t *testing.T) {
	c := newCluster(t)
	o := c.configMap(c.namespace(), "settings")
	configMaps := kubernetes.NewForConfigOrDie(c.asGuard()).CoreV1().ConfigMaps(o.GetNamespace())
	_, getErr := configMaps.Get(t.Context(), o.GetName(), metav1.GetOptions{})
	for _, err := range []error{getErr, configMaps.Delete(t.Context(), o.GetName(), metav1.DeleteOptions{})} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("got %v, want Forbidden", err)
		}
	}
}

func TestRotationTrustsBothCertificates(t *testing.T) {
	first, err := Install("example.com/belay:v1", nil)
	check(t, err)
	oldSecret := typed[corev1.Secret](t, first, "Secret").Data
	second, err := Install("example.com/belay:v1", oldSecret["tls.crt"])
	check(t, err)

	for _, secret := range []map[string][]byte{oldSecret, typed[corev1.Secret](t, second, "Secret").Data} {
		pair, err := tls.X509KeyPair(secret["tls.crt"], secret["tls.key"])
		check(t, err)
		for _, webhook := range typed[admissionv1.ValidatingWebhookConfiguration](t, second, "ValidatingWebhookConfiguration").Webhooks {
			roots, service := x509.NewCertPool(), webhook.ClientConfig.Service
			roots.AppendCertsFromPEM(webhook.ClientConfig.CABundle)
			_, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: service.Name + "." + service.Namespace + ".svc"})
			check(t, err)
		}
	}
	stamp := func(stream []byte) string {
		return typed[appsv1.Deployment](t, stream, "Deployment").Spec.Template.Annotations["belay.dev/certificate-sha256"]
	}
	if stamp(first) == stamp(second) {
		t.Error("a new certificate would not roll the Pods")
	}
}

func TestFlagValuesStayData(t *testing.T) {
	const image = `{"a":[b]},#*&!'`
	stream, err := Install(image, nil)
	check(t, err)
	if got := typed[appsv1.Deployment](t, stream, "Deployment").Spec.Template.Spec.Containers[0].Image; got != image {
		t.Errorf("image: %q", got)
	}

	const address = `https://127.0.0.1:9443/a: [b], "c"`
	certPEM, keyPEM, err := selfSigned("guard.test")
	check(t, err)
	stream, err = Registration(address, slices.Concat(keyPEM, certPEM))
	check(t, err)
	if n := len(decode(t, stream)); n != 1 {
		t.Errorf("%d objects, want the registration alone", n)
	}
	client := typed[admissionv1.ValidatingWebhookConfiguration](t, stream, "ValidatingWebhookConfiguration").Webhooks[0].ClientConfig
	if *client.URL != address {
		t.Errorf("URL: %q", *client.URL)
	}
	if !bytes.Equal(client.CABundle, certPEM) {
		t.Errorf("the bundle is not the certificate alone:\n%s", client.CABundle)
	}
}

func TestBadFlagValues(t *testing.T) {
	certPEM, keyPEM, err := selfSigned("guard.test")
	check(t, err)
	for _, address := range []string{"", "guard.test:443", "http://guard.test", "https://:443", "https://me@guard.test", "https://guard.test?a=b", "https://guard.test#a", "https://guard.test\n"} {
		_, err := Registration(address, certPEM)
		wantError(t, err, "https://HOST")
	}
	for _, ca := range [][]byte{{}, keyPEM} {
		_, err = Registration("https://guard.test", ca)
		wantError(t, err, "PEM certificates")
		_, err = Install("belay", ca)
		wantError(t, err, "PEM certificates")
	}
	for _, image := range []string{"", "belay\nkind: Secret"} {
		_, err = Install(image, nil)
		wantError(t, err, "without spaces")
	}
}
