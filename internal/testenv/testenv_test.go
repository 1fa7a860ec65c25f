package testenv

import (
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func TestMain(m *testing.M) { Main(m) }

func TestMutatingActsOnlyInItsNamespaceAndItsTest(t *testing.T) {
	inside, outside := Namespace(t), Namespace(t)
	mutated := func(namespace string) bool {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "a"}}
		stored, err := typed(t).CoreV1().ConfigMaps(namespace).Create(t.Context(), object, metav1.CreateOptions{})
		must(t, err)
		return stored.Data["added"] == "yes"
	}
	t.Run("registered", func(t *testing.T) {
		Mutating(t, inside, "configmaps", []string{"CREATE"}, func(_ *admissionv1.AdmissionRequest, object map[string]any) {
			object["data"] = map[string]any{"added": "yes"}
		})
		if in, out := mutated(inside), mutated(outside); !in || out {
			t.Errorf("mutated inside: %t, outside: %t", in, out)
		}
	})
	if mutated(inside) {
		t.Error("the webhook outlived its test")
	}
}

func TestUserHasOnlyItsRights(t *testing.T) {
	namespace := Namespace(t)
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list"}}
	for _, scope := range []string{namespace, ""} {
		core := kubernetes.NewForConfigOrDie(User(t, scope, rule)).CoreV1()
		_, err := core.ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		if _, err := core.Secrets(namespace).List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("scope %q, listing Secrets: %v", scope, err)
		}
		if _, err := core.ConfigMaps("default").List(t.Context(), metav1.ListOptions{}); apierrors.IsForbidden(err) != (scope != "") {
			t.Errorf("scope %q, listing in another namespace: %v", scope, err)
		}
	}
}

func TestOnlyLoopbackClustersAreUsed(t *testing.T) {
	for server, allowed := range map[string]bool{
		"https://127.0.0.1:6443": true, "https://localhost:6443": true, "https://[::1]:6443": true,
		"https://prod.example.com": false, "https://192.0.2.1:6443": false,
	} {
		if err := requireLoopback(server); (err == nil) != allowed {
			t.Errorf("%s: %v", server, err)
		}
	}
}
