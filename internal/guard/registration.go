package guard

import (
	"fmt"
	"net/url"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/belay-k8s/belay/internal/kinds"
)

const (
	// contentsTimeout is for Namespaces and CRDs; a Namespace takes a list of every kind.
	contentsTimeout = 20 * time.Second
	// objectTimeout is short because a guard that hangs delays every eviction by that much.
	objectTimeout = 5 * time.Second
)

// Registration returns, as YAML, the webhook configuration for a guard that the API server reaches
// at address. caPEM holds the certificates that vouch for it; nothing else in it is copied.
func Registration(address string, caPEM []byte) ([]byte, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("the URL %q must have the form https://HOST[:PORT][/PATH], with no user, query or fragment", address)
	}
	bundle, err := certificatesIn(caPEM)
	if err != nil {
		return nil, err
	}
	return marshal(registration(admissionv1.WebhookClientConfig{URL: &address, CABundle: bundle}, nil))
}

// certificatesIn leaves out any private key, since a registration is not secret.
func certificatesIn(pem []byte) ([]byte, error) {
	certificates, err := cert.ParseCertsPEM(pem)
	if err != nil {
		return nil, fmt.Errorf("the CA file must hold PEM certificates: %w", err)
	}
	return cert.EncodeCertificates(certificates...)
}

// registration is scoped so that a dead guard blocks only deletes of protected objects, Namespaces
// and CRDs, and nothing outside the selected namespaces. A nil selector selects them all.
func registration(client admissionv1.WebhookClientConfig, namespaces *metav1.LabelSelector) *admissionv1.ValidatingWebhookConfiguration {
	webhooks := []admissionv1.ValidatingWebhook{{
		Name:           "objects.guard.belay.dev",
		Rules:          []admissionv1.RuleWithOperations{rule(admissionv1.Delete, "*", "*")},
		ObjectSelector: protectedSelector(),
		// A drain that evicted a protected Pod past a dead guard waits for the kubelet's delete.
		MatchConditions: []admissionv1.MatchCondition{{Name: "not-terminating", Expression: "!" + terminating}},
		FailurePolicy:   new(admissionv1.Fail),
		TimeoutSeconds:  seconds(objectTimeout),
	}, {
		Name: "contents.guard.belay.dev",
		Rules: []admissionv1.RuleWithOperations{
			rule(admissionv1.Delete, "", "namespaces"),
			rule(admissionv1.Delete, "apiextensions.k8s.io", "customresourcedefinitions"),
		},
		FailurePolicy:  new(admissionv1.Fail),
		TimeoutSeconds: seconds(contentsTimeout),
	}, {
		// No selector can see the labels of the Pod behind an eviction, so failing closed would
		// stop every drain.
		Name:           "evictions.guard.belay.dev",
		Rules:          []admissionv1.RuleWithOperations{rule(admissionv1.Create, "", "pods/eviction")},
		FailurePolicy:  new(admissionv1.Ignore),
		TimeoutSeconds: seconds(objectTimeout),
	}, {
		// The conditions pass on only those updates that the guard refuses, so it is in the way of no other.
		Name:           "labels.guard.belay.dev",
		Rules:          []admissionv1.RuleWithOperations{rule(admissionv1.Update, "*", "*/*")},
		ObjectSelector: protectedSelector(),
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "terminating", Expression: terminating},
			{Name: "label-is-new", Expression: "!" + labelled},
		},
		FailurePolicy:  new(admissionv1.Fail),
		TimeoutSeconds: seconds(objectTimeout),
	}}
	for i := range webhooks {
		webhooks[i].ClientConfig = client
		webhooks[i].NamespaceSelector = namespaces
		webhooks[i].SideEffects = new(admissionv1.SideEffectClassNone)
		webhooks[i].AdmissionReviewVersions = []string{"v1"}
	}
	return &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: appLabels()},
		Webhooks:   webhooks,
	}
}

// CEL conditions on the stored object.
const (
	terminating = "has(oldObject.metadata.deletionTimestamp)"
	labelled    = "(has(oldObject.metadata.labels) && '" + kinds.ProtectLabel + "' in oldObject.metadata.labels" +
		" && oldObject.metadata.labels['" + kinds.ProtectLabel + "'] == 'true')"
)

func rule(operation admissionv1.OperationType, group, resource string) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{operation},
		Rule: admissionv1.Rule{
			APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource},
			Scope: new(admissionv1.AllScopes),
		},
	}
}

// outsideOwnNamespace keeps a dead guard out of the way of its own repair or removal.
func outsideOwnNamespace() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{name},
	}}}
}

func seconds(d time.Duration) *int32 { return new(int32(d / time.Second)) }
