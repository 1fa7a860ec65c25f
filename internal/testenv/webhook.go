package testenv

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// reviewer returns a JSON patch, if any, or the reason for a denial.
type reviewer func(*admissionv1.AdmissionRequest) ([]byte, error)

// Mutating registers a webhook for a resource (a plural, in any group) and operations (CREATE, UPDATE)
// in one namespace, until the test ends. mutate edits the object in place, and may be called concurrently.
func Mutating(t testing.TB, namespace, resource string, ops []string, mutate func(*admissionv1.AdmissionRequest, map[string]any)) {
	t.Helper()
	register(t, "Mutating", namespace, resource, ops, func(request *admissionv1.AdmissionRequest) ([]byte, error) {
		var object map[string]any
		if err := kubejson.Unmarshal(request.Object.Raw, &object); err != nil {
			return nil, err
		}
		mutate(request, object)
		mutated, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		patch, err := jsonpatch.CreatePatch(request.Object.Raw, mutated)
		if err != nil || len(patch) == 0 {
			return nil, err
		}
		return json.Marshal(patch)
	})
}

// Validating is Mutating's counterpart: an error from judge denies the request with that message.
func Validating(t testing.TB, namespace, resource string, ops []string, judge func(*admissionv1.AdmissionRequest) error) {
	t.Helper()
	register(t, "Validating", namespace, resource, ops, func(request *admissionv1.AdmissionRequest) ([]byte, error) {
		return nil, judge(request)
	})
}

// register serves the webhook and waits until the API server calls it. The same configuration holds a
// second webhook that denies one labelled ConfigMap, so that a dry run shows whether it is in effect.
func register(t testing.TB, kind, namespace, resource string, ops []string, review reviewer) {
	t.Helper()
	name := unique("hook")
	mux := http.NewServeMux()
	mux.Handle("/review", review)
	mux.Handle("/probe", reviewer(func(*admissionv1.AdmissionRequest) ([]byte, error) { return nil, errors.New("in effect") }))
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)

	probe := webhook(server, "probe", name, "configmaps", []string{"CREATE"})
	probe["objectSelector"] = metav1.LabelSelector{MatchLabels: map[string]string{"testenv-probe": name}}
	hook := webhook(server, "review", name, resource, ops)
	hook["namespaceSelector"] = metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	// A namespace selector lets every cluster-scoped object through, and those belong to other tests.
	hook["matchConditions"] = []any{map[string]any{
		"name": "own", "expression": fmt.Sprintf("has(request.namespace) && request.namespace == %[1]q || has(request.name) && request.name == %[1]q", namespace),
	}}
	configurations := Dynamic(t).Resource(schema.GroupVersionResource{
		Group: "admissionregistration.k8s.io", Version: "v1", Resource: strings.ToLower(kind) + "webhookconfigurations",
	})
	_, err := configurations.Create(context.Background(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind + "WebhookConfiguration",
		"metadata": map[string]any{"name": name}, "webhooks": []any{probe, hook},
	}}, metav1.CreateOptions{})
	must(t, err)
	t.Cleanup(func() {
		must(t, configurations.Delete(context.Background(), name, metav1.DeleteOptions{}))
		awaitProbe(t, name, false)
	})
	awaitProbe(t, name, true)
}

func webhook(server *httptest.Server, path, name, resource string, ops []string) map[string]any {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return map[string]any{
		"name":                    path + "." + name + ".example.com",
		"clientConfig":            map[string]any{"url": server.URL + "/" + path, "caBundle": ca},
		"admissionReviewVersions": []string{"v1"},
		"sideEffects":             "None",
		"timeoutSeconds":          30,
		"rules": []any{map[string]any{
			"apiGroups": []string{"*"}, "apiVersions": []string{"*"}, "resources": []string{resource}, "operations": ops,
		}},
	}
}

func awaitProbe(t testing.TB, name string, inEffect bool) {
	t.Helper()
	configMaps := typed(t).CoreV1().ConfigMaps(metav1.NamespacePublic)
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"testenv-probe": name}}}
	eventually(t, "webhook "+name, func(ctx context.Context) error {
		_, err := configMaps.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case !inEffect:
			return err
		case err == nil:
			return errors.New("it is not called")
		case strings.Contains(err.Error(), "in effect"):
			return nil
		}
		return err
	})
}

func (r reviewer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	patch, err := r(review.Request)
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: err == nil}
	if err != nil {
		response.Result = &metav1.Status{Message: err.Error()}
	} else if patch != nil {
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}
